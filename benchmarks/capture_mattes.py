"""IoU of capture's mattes against true ones, and how many frames it keeps.

    python benchmarks/capture_mattes.py PHOTOS TRUTH [--unposed] [--objects cat duck]

PHOTOS holds a capture folder for each object. TRUTH has the same paths as PNG files: RGBA, or white
on black. The mean counts the frames that capture leaves out, and those of a refused capture.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.stage import capture
from gddne.runtime.errors import GddneError
from gddne.runtime.files import entries, find_files
from gddne.runtime.images import read_mask


def iou(matte: Path, truth: Path) -> float:
    if not matte.exists():
        return 0.0
    found, true = (read_mask(path) > 127 for path in (matte, truth))
    return float((found & true).sum() / (found | true).sum())


def measure(
    photos: Path, truth: Path, settings: CaptureSettings
) -> tuple[list[float], list[float]]:
    """The IoU of every frame, and of those that are kept."""
    names = {path.relative_to(truth) for path in find_files(truth, {".png"})}
    with tempfile.TemporaryDirectory() as scratch:
        out, mattes = Path(scratch, "views.h5"), Path(scratch, "mattes")
        try:
            left_out = capture(photos, out, settings, None, mattes).left_out
            kept = names - {Path(name).with_suffix(".png") for name in left_out}
        except GddneError as error:
            print(f"refused: {error}")
            kept = set()
        ious = {name: iou(mattes / name, truth / name) for name in names}
    return list(ious.values()), [ious[name] for name in kept]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("truth", type=Path)
    parser.add_argument("--unposed", action="store_true")
    parser.add_argument("--matting", default="auto")
    parser.add_argument("--objects", nargs="+")
    args = parser.parse_args()
    settings = CaptureSettings(unposed=args.unposed, matting=args.matting)
    print("| object | mean IoU | worst kept frame | kept |\n|---|---|---|---|")
    means = []
    for name in args.objects or [path.name for path in entries(args.truth)]:
        every, kept = measure(args.photos / name, args.truth / name, settings)
        means.append(np.mean(every))
        cells = f"{means[-1]:.4f} | {min(kept, default=np.nan):.3f} | {len(kept)} of {len(every)}"
        print(f"| {name} | {cells} |", flush=True)
    print(f"| all | {np.mean(means):.4f} | | |")


if __name__ == "__main__":
    main()
