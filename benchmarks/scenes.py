"""Scenes a second, as a share of the rate of JPEG-encoding alone on the same cores.

    python benchmarks/scenes.py MODELS BACKGROUNDS DISTRACTORS [--paper-scale | --layouts]

Each rate is of a whole command: its start, its bank of views, and its labels on disk.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import cv2
from harness import RENDER, measure

from gddne.runtime.parallel import threaded


def jpegs_a_second(folder: Path, quality: int) -> float:
    images = [cv2.imread(str(path)) for path in sorted(folder.glob("images/train/*.jpg"))[:50]]
    settings, began = [cv2.IMWRITE_JPEG_QUALITY, quality], time.perf_counter()

    def encode(_: int) -> int:
        return len([cv2.imencode(".jpg", image, settings) for image in images])

    return sum(threaded(encode, range(100))) / (time.perf_counter() - began)


def quickest(command: list[object], places: list[Path]) -> float:
    times = []
    for place in places:
        began = time.perf_counter()
        subprocess.run([*map(str, command), "--out", place], check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    return min(times)


def milliseconds_an_object(scenes: list[object], *options: object) -> float:
    """With COCO labels. A short job's time is taken off, so the bank does not count."""
    found = []
    for count in (300, 1300):
        with tempfile.TemporaryDirectory() as place:
            seconds = measure(*scenes, *options, "--count", count, "--out", place).seconds
            files = Path(place).glob("annotations/*.json")
            found.append((seconds, sum(file.read_text().count('"bbox"') for file in files)))
    return 1000 * (found[1][0] - found[0][0]) / (found[1][1] - found[0][1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("models", "backgrounds", "distractors"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--paper-scale", action="store_true", help="22,000 and 220,000 scenes")
    parser.add_argument("--layouts", action="store_true", help="a shelf's target is 1x")
    args = parser.parse_args()
    one = sorted(args.models.glob("*.int8.onnx"))[0].with_suffix("").with_suffix(".onnx")
    scenes = [*RENDER, "scenes", "--backgrounds", args.backgrounds]
    if args.layouts:
        usual = milliseconds_an_object(scenes, one, "--views", 200)
        for layout in (["table"], ["shelf", "--objects", 150], ["pile"]):
            own = milliseconds_an_object(scenes, one, "--views", 200, "--layout", *layout)
            print(f"{layout[0]}: {own:.2f} ms, {own / usual:.2f}x the default's")
        return
    if args.paper_scale:
        jobs = [("paper", count, [args.models], 0.25) for count in (22_000, 220_000)]
    else:
        jobs = [("paste", 30_000, [one, "--distractors", args.distractors], 0.25)]
        jobs += [("default", 10_000, [one], 0.08)]
        with tempfile.TemporaryDirectory() as place:
            places = [Path(place, str(turn)) for turn in range(3)]
            print(f"--help: {quickest([*scenes, '--help'], places):.2f} s (target 0.2)")
            print(f"ten scenes: {quickest([*scenes, one, '--count', 10], places):.2f} s (target 2)")
    for style, count, more, target in jobs:
        with tempfile.TemporaryDirectory() as place:
            found = measure(*scenes, *more, "--style", style, "--count", count, "--out", place)
            floor, rate = jpegs_a_second(Path(place), 92), count / found.seconds
        print(
            f"{style}, {count} scenes: {rate:.0f} a second, {rate / floor:.1%} of JPEG's"
            f" {floor:.0f} (target {target:.0%}), {found.megabytes:.0f} MB. Composing alone: "
            + next(line for line in found.output.splitlines() if line.startswith("Made")),
            flush=True,
        )


if __name__ == "__main__":
    main()
