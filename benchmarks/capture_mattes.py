"""Mean IoU of capture's mattes against true ones, with default settings.

    python benchmarks/capture_mattes.py PHOTOS TRUTH [--unposed] [--objects cat duck]

PHOTOS holds a capture folder for each object. TRUTH has the same paths as PNG files: RGBA, or white
on black. Frames that capture leaves out count too, and so do those of a capture that it refuses.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.stage import capture
from gddne.runtime.errors import GddneError
from gddne.runtime.files import entries, find_files
from gddne.runtime.images import read_image


def iou(matte: Path, truth: Path) -> float:
    if not matte.exists():
        return 0.0
    found, true = (read_image(path, alpha=True)[..., -1] > 127 for path in (matte, truth))
    return float((found & true).sum() / (found | true).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("truth", type=Path)
    parser.add_argument("--unposed", action="store_true")
    parser.add_argument("--objects", nargs="+")
    args = parser.parse_args()
    print("| object | mean IoU | worst frame | left out |\n|---|---|---|---|")
    means = []
    for name in args.objects or [path.name for path in entries(args.photos)]:
        with tempfile.TemporaryDirectory() as scratch:
            out, mattes, truth = Path(scratch, "views.h5"), Path(scratch, "m"), args.truth / name
            settings = CaptureSettings(unposed=args.unposed)
            try:
                left_out = str(
                    len(capture(args.photos / name, out, settings, None, mattes).left_out)
                )
            except GddneError as error:
                left_out = f"refused: {error.cause}"
            ious = [iou(mattes / p.relative_to(truth), p) for p in find_files(truth, {".png"})]
        means.append(np.mean(ious))
        print(f"| {name} | {means[-1]:.3f} | {min(ious):.3f} | {left_out} |", flush=True)
    print(f"| all | {np.mean(means):.3f} | | |")


if __name__ == "__main__":
    main()
