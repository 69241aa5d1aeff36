"""Scenes from inputs far larger than usual, and in every format, against the usual job.

    python benchmarks/large.py CUTOUTS BACKGROUNDS WORK [--jobs NAME...]

CUTOUTS is one class's folder. The large inputs are made from these two, and kept in WORK.
"""

import argparse
import shutil
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
from harness import RENDER, measure

from gddne.runtime.files import find_files, write_file
from gddne.runtime.images import IMAGE_SUFFIXES, encode_image, read_image

JOBS = {
    "usual": "",
    "ten-times-the-scenes": "--count 10000",
    "12-megapixel-backgrounds": "--backgrounds photos",
    "1920x1080": "--size 1920x1080",
    "50-objects": "--objects 50 --scale 0.06-0.25",
    "100-classes": "classes",
    "coco-rle": "--masks rle",
    **{name: f"--format {name}" for name in ("yolo", "yolo-seg", "voc", "paper", "webdataset")},
}


def make_inputs(cutouts: Path, backgrounds: Path, work: Path) -> None:
    """1,000 photos of 12 megapixels with a phone's grain, and 100 classes."""
    grain, photos = np.random.default_rng(0).integers(0, 12, (3000, 4000, 3), np.uint8), []
    for path in find_files(backgrounds, IMAGE_SUFFIXES)[:20]:
        large = cv2.resize(read_image(path), (4000, 3000))
        photos.append(encode_image(cv2.add(large, grain), ".jpg"))
    for number, photo in zip(range(1000), cycle(photos)):  # the tail makes each one distinct
        write_file(work / f"photos/{number}.jpg", photo + bytes(number))
    for number in range(99):
        shutil.copytree(cutouts, work / f"classes/class{number}", dirs_exist_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("cutouts", "backgrounds", "work"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    args = parser.parse_args()
    if not (args.work / "classes/class98").exists():
        make_inputs(args.cutouts, args.backgrounds, args.work)
    usual = [*RENDER, "scenes", args.cutouts, "--backgrounds", args.backgrounds, "--count", 1000]
    first = 0.0
    for name in args.jobs:
        shutil.rmtree(args.work / "out", ignore_errors=True)
        found = measure(*usual, *JOBS[name].split(), "--out", "out", cwd=args.work)
        first = first or found.seconds
        ratio = found.seconds / first
        print(f"{name}: {found.seconds:.1f} s, {ratio:.1f}x, {found.megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
