"""What `repro build --camera` costs, how right its labels are, and what a detector gains.

    python benchmarks/camera.py CAPTURES BACKGROUNDS REAL WORK --judge "python judge.py"

REAL holds images/ and instances.json. Its first half by name is the camera's footage, without the
labels, and the judge scores on the second half. detector.py says what a judge takes and prints.
`repro check` scores each dataset that is judged, so that the two rankings can be compared.
A build's time leaves out the captures and the training. Whatever WORK holds is not done again.
"""

import argparse
import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from harness import REPRO, measure
from scipy.optimize import linear_sum_assignment

from gddne.repro.detect.boxes import boxes_of, pairwise_iou
from gddne.repro.project.record import LastBuild
from gddne.runtime.files import write_file
from gddne.runtime.labels.coco import read_coco, write_coco
from gddne.runtime.labels.label import ImageLabels
from gddne.runtime.photos.varied import evenly

CORRECTED = 10
MANY_PHOTOS, CLIP_SECONDS, CLIP_RATE = 800, 600, 30
JUDGED = "plain", "paper-style", "camera", "corrected", "no-backgrounds"
# The last three hold the photos that the judge scores on.
RUNS = *JUDGED, "no-products", "all-frames", "many-photos", "clip"


def split_real(real: Path, work: Path) -> dict[str, list[ImageLabels]]:
    """Write each part's photos, and return the true labels of each run's frames."""
    every = sorted(read_coco(real / "instances.json"), key=lambda each: each.file_name)
    first, second = every[: len(every) // 2], every[len(every) // 2 :]
    parts = {"first": first, "every": every, "second": second, "few": evenly(first, CORRECTED)}
    for name, photos in parts.items():
        (work / name / "images").mkdir(parents=True, exist_ok=True)
        for file in (each.file_name for each in photos):
            shutil.copyfile(real / "images" / file, work / name / "images" / file)
        if name in ("second", "few"):
            write_coco(work / name / "instances.json", photos, every[0].classes)
    rest = [each for each in first if each not in parts["few"]]
    return {"camera": first, "no-backgrounds": first, "corrected": rest, "all-frames": every}


def zooming(photos: Path, count: int) -> Iterator[np.ndarray]:
    """That many frames, which close in on each photo in turn."""
    files = sorted(photos.iterdir())
    for image in (cv2.imread(str(file)) for file in files):
        size = image.shape[1::-1]
        for zoom in np.linspace(1, 1.3, count // len(files)):
            warp = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), 0, zoom)
            yield cv2.warpAffine(image, warp, size)


def long_footage(run: str, work: Path) -> Path:
    photos, folder = work / "every/images", work / run
    folder.mkdir(exist_ok=True)
    if run == "many-photos":
        for number, frame in enumerate(zooming(photos, MANY_PHOTOS)):
            cv2.imwrite(str(folder / f"{number:04}.jpg"), frame)
        return folder
    size, codec = next(zooming(photos, MANY_PHOTOS)).shape[1::-1], cv2.VideoWriter.fourcc(*"mp4v")
    writer = cv2.VideoWriter(str(folder / "clip.mp4"), codec, CLIP_RATE, size)
    for frame in zooming(photos, CLIP_SECONDS * CLIP_RATE):
        writer.write(frame)
    writer.release()
    return folder


def label_quality(found: list[ImageLabels], truth: list[ImageLabels]) -> str:
    """A true box makes at most one label right, at an IoU of 0.5."""
    right = 0
    for ours, true in zip(found, truth, strict=True):
        for name in ours.classes:
            boxes = (
                boxes_of(x for x in each.labels if each.classes[x.category] == name)
                for each in (ours, true)
            )
            hits = pairwise_iou(*boxes) >= 0.5
            right += hits[linear_sum_assignment(hits, maximize=True)].sum()
    made = sum(len(each.labels) for each in found)
    objects = sum(not label.crowd for each in truth for label in each.labels)
    return f"{right} of {made} labels right, on {objects} objects"


def build(run: str, truth: list[ImageLabels] | None, args: argparse.Namespace) -> str:
    rooms, frames = ["--backgrounds", args.backgrounds], ["--camera", args.work / "first"]
    options = {
        "plain": rooms,
        "paper-style": [*rooms, "--style", "paper"],
        "camera": rooms + frames,
        "corrected": [*rooms, *frames, "--real-train", args.work / "few"],
        "no-backgrounds": frames,
        "no-products": ["--camera", args.backgrounds],
        "all-frames": [*rooms, "--camera", args.work / "every"],
    }.get(run) or [*rooms, "--camera", long_footage(run, args.work)]
    project = args.work / "project"
    took = measure(*REPRO, "build", args.captures, "--out", project, "--count", 2000, *options)
    last = LastBuild.of(project)
    lines = [last.dataset, f"{took.seconds:.0f} s, {took.megabytes:.0f} MB"]
    if last.camera:
        found = read_coco(project / last.camera / "frames/instances.json")
        lines.append(f"{sum(bool(each.labels) for each in found)} of {len(found)} frames labelled")
        lines += [label_quality(found, truth)] if truth else []
    return " | ".join(lines)


def judge(dataset: Path, seed: int, args: argparse.Namespace) -> str:
    files = dataset / "annotations/instances_train.json", dataset / "images/train"
    took = measure(*shlex.split(args.judge), *files, "--seed", seed, "--real", args.work / "second")
    return " | ".join([f"{took.seconds:.0f} s", *took.output.splitlines()[-2:]])


def check(dataset: Path, args: argparse.Namespace) -> str:
    took = measure(*REPRO, "check", dataset, "--real", args.work / "second", "--json")
    return f"{took.seconds:.0f} s | mAP50 {re.findall(r'"map50": ([\d.]+)', took.output)[0]}"


def kept(path: Path, work_out: Callable[..., str], *arguments: object) -> str:
    if not path.exists():
        write_file(path, work_out(*arguments))
    print(f"{path.stem}: {path.read_text()}", flush=True)
    return path.read_text()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("captures", "backgrounds", "real", "work"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--judge")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=RUNS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1])
    args = parser.parse_args()
    truths, results = split_real(args.real, args.work), args.work / "results"
    for run in dict.fromkeys(["plain", *args.runs]):  # the first one captures and trains
        built = kept(results / f"{run}.txt", build, run, truths.get(run), args)
        dataset = args.work / "project" / built.partition(" ")[0]
        if run in args.runs and run in JUDGED:
            kept(results / f"{run}-check.txt", check, dataset, args)
            for seed in args.seeds if args.judge else ():
                kept(results / f"{run}-{seed}.txt", judge, dataset, seed, args)


if __name__ == "__main__":
    main()
