"""What a model carries besides its weights: all that the renderer and `repro eval` need."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from gddne.runtime.errors import GddneError, check_version
from gddne.runtime.model.poses import PoseRange

FORMAT_VERSION = 2
METADATA_KEY, TEXTURE_KEY = "gddne", "gddne.texture"
PRECISIONS = ("fp32", "fp16", "int8")


@dataclass(frozen=True)
class Card:
    name: str  # the class
    pixels: int
    learned_transforms: bool
    fill: float  # the share of the image's side that the capture's frame takes
    covered: tuple[PoseRange, ...]
    keys: tuple[tuple[float, float], ...]  # poses of its key views, the real ones it was trained on
    weights: str = ""  # a digest of the float weights, which a model's variants share
    precision: str = "fp32"
    photo_pixels: int = 0  # the side of the photos that it carries, if it draws depth

    def saved(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **asdict(self)}

    @classmethod
    def restore(cls, saved: Any, path: Path) -> Self:
        try:
            check_version(path, saved["format_version"], FORMAT_VERSION)
            card = cls(
                str(saved["name"]),
                int(saved["pixels"]),
                bool(saved["learned_transforms"]),
                float(saved["fill"]),
                tuple(PoseRange(*map(float, pose_range)) for pose_range in saved["covered"]),
                tuple((float(azimuth), float(elevation)) for azimuth, elevation in saved["keys"]),
                str(saved["weights"]),
                str(saved["precision"]),
                int(saved.get("photo_pixels", 0)),
            )
            if not (card.covered and 0 < card.fill <= 1 and card.precision in PRECISIONS):
                raise ValueError("a value is out of range")
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            cause = f"its metadata is damaged ({error!r})"
            raise GddneError(path, cause, "Export or train it again.") from None
        return card


def variant_path(model: Path, precision: str) -> Path:
    return model if precision == "fp32" else model.with_suffix(f".{precision}.onnx")
