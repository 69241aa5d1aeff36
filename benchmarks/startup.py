"""CPU-seconds of a ten-scene job among very many photos and labels: a first run, and a second.

    python benchmarks/startup.py CUTOUTS BACKGROUNDS WORK

CUTOUTS is one class's folder. The large inputs are made from these two, and kept in WORK.
"""

import argparse
import json
import os
import resource
import shutil
import time
from pathlib import Path

import cv2
import numpy as np
from harness import RENDER, measure

from gddne.runtime.files import find_files, write_file
from gddne.runtime.images import IMAGE_SUFFIXES, read_image, write_image

PHOTOS, LABELS_EACH, SIZE = 20_000, 5, (640, 480)
JOBS = ("backgrounds", "coco", "yolo")


def make_inputs(name: str, backgrounds: Path, work: Path) -> None:
    """Distinct mosaics of real photos: bare, and with outlines of 20 corners in two formats."""
    sources = [cv2.resize(read_image(p), SIZE) for p in find_files(backgrounds, IMAGE_SUFFIXES)]
    rng, images, annotations = np.random.default_rng(0), [], []
    ring = np.column_stack([f(np.arange(20) * np.pi / 10) for f in (np.cos, np.sin)])
    for number in range(PHOTOS):
        picks = rng.integers((len(sources), 480, 360), size=(16, 3))
        tiles = [sources[n][y : y + 120, x : x + 160] for n, x, y in picks]
        photo = work / f"backgrounds/{number}.jpg"
        write_image(photo, np.vstack([np.hstack(tiles[row::4]) for row in range(4)]))
        for job in JOBS[1:]:
            (work / job / "images").mkdir(parents=True, exist_ok=True)
            (work / job / "images" / photo.name).hardlink_to(photo)
        images.append({"id": number, "file_name": photo.name, "width": 640, "height": 480})
        rows = []
        for x, y in rng.integers(40, 440, (LABELS_EACH, 2)).tolist():
            outline = (30 * ring + (x, y)).round(2).ravel().tolist()
            label = {"bbox": [x - 30, y - 30, 60, 60], "segmentation": [outline], "iscrowd": 0}
            annotations.append(label | {"image_id": number, "category_id": 1})
            rows.append(f"0 {x / 640:.6f} {y / 480:.6f} {60 / 640} {60 / 480}\n")
        write_file(work / f"yolo/labels/{number}.txt", "".join(rows))
    coco = {"images": images, "categories": [{"id": 1, "name": name}], "annotations": annotations}
    write_file(work / "coco/instances.json", json.dumps(coco))
    time.sleep(2)  # a file that has only just been written is not cached


def cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("cutouts", "backgrounds", "work"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    args = parser.parse_args()
    if not (args.work / "coco/instances.json").exists():
        make_inputs(args.cutouts.name, args.backgrounds, args.work)
    os.environ["GDDNE_CACHE"] = str(args.work / "cache")
    print("| photos | first run | second run | memory |\n|---|---|---|---|")
    for job in args.jobs:
        shutil.rmtree(args.work / "cache", ignore_errors=True)
        seconds = []
        for _ in range(2):
            shutil.rmtree(args.work / "out", ignore_errors=True)
            began, options = cpu_seconds(), ["--backgrounds", job, "--count", 10, "--out", "out"]
            found = measure(*RENDER, "scenes", args.cutouts, *options, cwd=args.work)
            seconds.append(f"{cpu_seconds() - began:.1f} s")
        print(f"| {job} | {' | '.join(seconds)} | {found.megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
