"""`views.h5`: all that training needs from a capture."""

from dataclasses import dataclass, replace
from pathlib import Path

import h5py
import numpy as np

from gddne.repro.capture.full_size import FullSizeView
from gddne.runtime.errors import GddneError, check_version
from gddne.runtime.files import atomic
from gddne.runtime.model.cameras import Rig

FORMAT_VERSION = 2
MAX_BYTES = 8 << 30  # 32,000 views of 256 pixels


@dataclass(frozen=True)
class Views:
    """Views of one object, all at one scale and with the turntable's axis in one place."""

    name: str
    rgba: np.ndarray  # uint8 (N, H, W, 4), straight alpha
    azimuth: np.ndarray  # (N,) degrees; the turntable may have turned either way
    elevation: np.ndarray  # (N,) degrees, as stated
    full_size: tuple[FullSizeView, ...] = ()  # version 1 has none
    rig: Rig | None = None  # if cameras could be fitted

    def __len__(self) -> int:
        return len(self.rgba)

    @property
    def poses(self) -> np.ndarray:
        """(N, 2): azimuth and elevation."""
        return np.stack([self.azimuth, self.elevation], 1)

    def take(self, which: np.ndarray) -> Views:
        """The views that a mask or an array of indices picks."""
        picks = np.arange(len(self))[which]
        return replace(
            self,
            rgba=self.rgba[picks],
            azimuth=self.azimuth[picks],
            elevation=self.elevation[picks],
            full_size=tuple(self.full_size[pick] for pick in picks if self.full_size),
        )


def write_views(path: Path, views: Views) -> None:
    with atomic(path, durable=True) as partial, h5py.File(partial, "w") as file:
        file.attrs["name"], file.attrs["format_version"] = views.name, FORMAT_VERSION
        for name in ("rgba", "azimuth", "elevation"):
            file[name] = getattr(views, name)
        for name, pictures in zip(FullSizeView._fields, zip(*views.full_size)):
            stored = file.create_dataset(f"full_size/{name}", len(views), h5py.vlen_dtype("u1"))
            for index, picture in enumerate(pictures):
                stored[index] = np.frombuffer(picture, np.uint8)
        if views.rig:
            file["cameras"] = views.rig.table()


def _full_size(file: h5py.File) -> tuple[FullSizeView, ...]:
    if "full_size" not in file:
        return ()
    columns = [file["full_size"][name] for name in FullSizeView._fields]
    if any(len(column) != len(file["rgba"]) for column in columns):
        raise ValueError("it needs one full-size picture for each view")
    return tuple(FullSizeView(*map(bytes, row)) for row in zip(*columns))


def read_views(path: Path) -> Views:
    remedy = "Make it with `repro capture`."
    if not path.is_file():
        raise GddneError(path, "there is no such file", remedy)
    try:
        with h5py.File(path, "r") as file:
            check_version(path, file.attrs["format_version"], FORMAT_VERSION)
            rgba, name = file["rgba"], file.attrs["name"]
            if rgba.nbytes > MAX_BYTES:
                raise GddneError(path, f"it holds over {MAX_BYTES >> 30} GB", "Use fewer views.")
            if rgba.dtype != np.uint8 or rgba.ndim != 4 or rgba.shape[3] != 4 or not rgba.size:
                raise ValueError(f"rgba is {rgba.dtype} {rgba.shape}, not uint8 (N, H, W, 4)")
            if not file["azimuth"].shape == file["elevation"].shape == rgba.shape[:1]:
                raise ValueError("it needs one azimuth and one elevation for each view")
            azimuth, elevation = (file[key][:].astype(float) for key in ("azimuth", "elevation"))
            if not (np.isfinite(azimuth).all() and (np.abs(elevation) <= 90).all()):
                raise ValueError("an angle is out of range")
            name = name.decode() if isinstance(name, bytes) else str(name)
            rig = Rig.from_table(file["cameras"][:]) if "cameras" in file else None
            return Views(name, rgba[:], azimuth % 360, elevation, _full_size(file), rig)
    except (OSError, KeyError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        raise GddneError(path, f"it is not a capture's views ({error})", remedy) from None
