"""How much to make, how to write it and who does the work."""

from dataclasses import dataclass

import click

from gddne.runtime.errors import GddneError
from gddne.runtime.model.settings import ModelSettings
from gddne.runtime.settings import Settings, Several, setting

FORMATS = ("coco", "yolo", "yolo-seg", "yolo-obb", "crops", "voc", "labelme", "paper", "webdataset")
PLANES = ("depth", "normals")


@dataclass(frozen=True)
class Job(Settings):
    """None of these changes what any one image looks like."""

    section = "Amount and workers"

    count: int = setting(
        1000, click.IntRange(1, 10**8), "How many images. A larger count extends a dataset."
    )
    workers: int | None = setting(
        None, click.IntRange(1, 1024), "How many at once; one for each usable core if unset."
    )
    shard: tuple[int, int] | None = setting(
        None,
        Several(click.IntRange(0), "/", 2),
        "I/N: do part I of N, for a job array; I runs from 0 to N-1, or from 1 to N. Afterwards"
        " the same command without --shard fills any gap and merges the labels.",
    )
    cluster: str | None = setting(
        None, click.STRING, "A Dask scheduler's address. Its workers must see the same files."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shard and not self.shard[0] <= self.shard[1] > 0:
            raise GddneError(
                "--shard", "there is no part {} of {}".format(*self.shard), "Pass I/N."
            )


@dataclass(frozen=True)
class Output(Settings):
    """The formats in which a dataset's labels are written."""

    section = "Formats"

    format: tuple[str, ...] = setting(
        ("coco",), Several(click.Choice(FORMATS)), f"Any of {', '.join(FORMATS)}."
    )
    masks: str = setting("polygons", click.Choice(["polygons", "rle"]), "How COCO stores masks.")

    def __post_init__(self) -> None:
        super().__post_init__()
        # Both would write labels/, and Ultralytics trains a detector from segments as well.
        names = set(self.format) - ({"yolo"} if "yolo-seg" in self.format else set())
        object.__setattr__(self, "format", tuple(name for name in FORMATS if name in names))


@dataclass(frozen=True)
class ViewSettings(ModelSettings):
    """How a model's own images are drawn and saved."""

    format: str = setting("png", click.Choice(["png", "jpg"]), "RGBA PNG, or JPEG on black.")
    transforms: bool = setting(
        False, click.BOOL, "Apply the paper's 22 combinations in turn, within the paper's margin."
    )
    size: int | None = setting(
        None,
        click.IntRange(8, 4096),
        "Pixels a side, with detail from the model's photos. If unset, the net's own images.",
    )
    planes: tuple[str, ...] | None = setting(
        None, Several(click.Choice(PLANES)), "Also write each view's depth, its normals, or both."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.planes and self.transforms:
            raise GddneError("--planes", "it cannot go with --transforms", "Pass one of them.")
