"""How a detector trained on our scenes does on real photos, and what each ingredient is worth.

    python benchmarks/detector.py CAPTURES BACKGROUNDS REAL WORK --judge "python judge.py"

The judge takes a COCO file, its images, --seed and --real, and prints for each real folder a line
of AP50 by class, then "mAP50 x  mAP50-95 y". REAL holds images/ and instances.json.
"""

import argparse
import json
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from harness import RENDER, REPRO, measure

from gddne.runtime.cutout_names import is_companion, pose_of

MIXED_IN = 10
WITHOUT = {
    "distractors": "--distractor-count 0",
    "occlusion and truncation": "--occlusion 0 --truncation 0",
    "light": "--exposure 0 --contrast 0 --colour 0 --gamma 0",
    "shadows and mixed edges": "--shadows 0 --edges soft",
    "camera": "--blur 0 --noise 0 --jpeg 95",
}


def prepare(capture: Path, work: Path, iterations: int) -> None:
    """Cut-outs and a model, from all 30 views of each ring and from 6."""
    name, views = capture.name, work / capture.name / "views.h5"
    measure(*REPRO, "capture", capture, "--out", views, "--cutouts", work / "cutouts-180" / name)
    (work / "cutouts-36" / name).mkdir(parents=True, exist_ok=True)
    for path in (work / "cutouts-180" / name).rglob("*.png"):
        if not is_companion(path) and round(pose_of(path)[0]) % 60 == 0:
            for file in path.parent.glob(f"{path.stem}.*"):
                shutil.copy(file, work / "cutouts-36" / name)

    def model(keys: int) -> None:
        run, options = work / name / f"run{keys}", ["--keys", keys, "--iterations", iterations]
        measure(*REPRO, "train", views, "--out", run, "--solver", "fast", *options)
        out = work / f"models-{6 * keys}" / f"{name}.onnx"
        print(measure(*REPRO, "export", "--onnx", run, "--out", out).output.splitlines()[0])

    with ThreadPoolExecutor() as pool:
        list(pool.map(model, (30, 6)))


def split_real(real: Path, work: Path) -> None:
    """Evenly spaced photos to mix in, and the rest to test on."""
    coco = json.loads((real / "instances.json").read_text())
    few = coco["images"][:: len(coco["images"]) // MIXED_IN][:MIXED_IN]
    for name, images in (("few", few), ("rest", [x for x in coco["images"] if x not in few])):
        (work / name / "images").mkdir(parents=True, exist_ok=True)
        for image in images:
            shutil.copyfile(
                real / "images" / image["file_name"], work / name / "images" / image["file_name"]
            )
        ids = {image["id"] for image in images}
        kept = [each for each in coco["annotations"] if each["image_id"] in ids]
        (work / name / "instances.json").write_text(
            json.dumps(coco | {"images": images, "annotations": kept})
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("captures", "backgrounds", "real", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--judge", required=True)
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--iterations", type=int, default=300)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    work = args.work
    split_real(args.real, work)
    with ThreadPoolExecutor(args.jobs) as pool:
        list(pool.map(lambda each: prepare(each, work, args.iterations), args.captures.iterdir()))

    sets = {
        "default, models of 180 views": ["models-180"],
        "with real photos": ["models-180", "--real-train", work / "few"],
        "cut-outs, 180 views": ["cutouts-180"],
        "models of 36 views": ["models-36"],
        "cut-outs, 36 views": ["cutouts-36"],
        **{f"no {name}": ["models-180", *flags.split()] for name, flags in WITHOUT.items()},
    }

    def render(name: str) -> tuple[str, Path, Path]:
        (source, *flags), out = sets[name], work / "sets" / name
        options = ["--backgrounds", args.backgrounds, "--count", args.count, "--workers", 2]
        measure(*RENDER, "scenes", work / source, *options, *flags, "--out", out, "--device", "cpu")
        return name, out / "annotations/instances_train.json", out / "images/train"

    def judge(task: tuple[str, Path, Path, int]) -> None:
        name, labels, images, seed = task
        reals = ["--real", args.real, work / "rest"]
        lines = measure(*shlex.split(args.judge), labels, images, "--seed", seed, *reals).output
        words = lines.splitlines()[-4:]
        by_class = np.array(words[0].split()[1::2], float)
        halves = [round(float(half.mean()), 1) for half in np.array_split(by_class, 2)]
        print(
            f"{name} | seed {seed} | {words[1]} | halves {halves} | the rest: {words[3]}",
            flush=True,
        )

    with ThreadPoolExecutor(args.jobs) as pool:
        made = list(pool.map(render, sets))
        made.insert(2, ("real photos alone", work / "few/instances.json", work / "few/images"))
        list(pool.map(judge, [(*each, seed) for each in made for seed in range(3)]))


if __name__ == "__main__":
    main()
