"""How a detector trained on our scenes does on real photos, and what each ingredient is worth.

    python benchmarks/detector.py CAPTURES BACKGROUNDS REAL WORK --judge "python judge.py"

The judge takes a COCO file, its images, --seed and --real, and prints for each real folder a line
of AP50 by class, then "mAP50 x  mAP50-95 y". REAL holds images/ and instances.json.
Whatever WORK already holds is not done again.
"""

import argparse
import json
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
from harness import RENDER, REPRO, measure

from gddne.runtime.cutout_names import is_companion, pose_of
from gddne.runtime.files import write_file

MIXED_IN = 10
SETS = {
    "default": "models-180",
    "real-mixed": "models-180 --real-train few",
    "real-alone": "",
    "cutouts-180": "cutouts-180",
    "models-36": "models-36",
    "cutouts-36": "cutouts-36",
    "no-distractors": "models-180 --distractor-count 0",
    "no-occlusion": "models-180 --occlusion 0 --truncation 0",
    "no-relight": "models-180 --relight 0",
    "no-light": "models-180 --relight 0 --exposure 0 --contrast 0 --colour 0 --gamma 0",
    "no-remix": "models-180 --remix 0",
    "no-blending": "models-180 --shadows 0 --edges soft --blur 0 --noise 0 --jpeg 95",
}


def prepare(capture: Path, work: Path, iterations: int) -> None:
    """Cut-outs and a model, from all 30 views of each ring and from 6."""
    name, views = capture.name, work / capture.name / "views.h5"
    if not views.exists():
        cutouts = work / "cutouts-180" / name
        measure(*REPRO, "capture", capture, "--out", views, "--cutouts", cutouts)
    (work / "cutouts-36" / name).mkdir(parents=True, exist_ok=True)
    for path in (work / "cutouts-180" / name).rglob("*.png"):
        if not is_companion(path) and round(pose_of(path)[0]) % 60 == 0:
            for file in path.parent.glob(f"{path.stem}.*"):
                shutil.copy(file, work / "cutouts-36" / name)

    for keys in (30, 6):
        if (out := work / f"models-{6 * keys}" / f"{name}.onnx").exists():
            continue
        run, options = work / name / f"run{keys}", ["--keys", keys, "--iterations", iterations]
        measure(*REPRO, "train", views, "--out", run, "--solver", "fast", *options)
        print(measure(*REPRO, "export", "--onnx", run, "--out", out).output.splitlines()[0])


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


def score(name: str, seed: int, args: argparse.Namespace) -> str:
    """The seed decides both the scenes and the judge's training."""
    work, result = args.work, args.work / "results" / f"{name}-{seed}.txt"
    if not result.exists():
        dataset = work / "few/instances.json", work / "few/images"
        if SETS[name]:
            out = work / "sets" / result.stem
            options = ["--backgrounds", args.backgrounds, "--count", args.count, "--seed", seed]
            options += ["--distractors", args.distractors] if args.distractors else []
            measure(*RENDER, "scenes", *SETS[name].split(), *options, "--out", out, cwd=work)
            dataset = out / "annotations/instances_train.json", out / "images/train"
        reals = ["--real", args.real, work / "rest"]
        output = measure(*shlex.split(args.judge), *dataset, "--seed", seed, *reals).output
        write_file(result, output)
    classes, overall, _, rest = result.read_text().splitlines()[-4:]
    by_class = np.array(classes.split()[1::2], float)
    halves = [round(float(half.mean()), 1) for half in np.array_split(by_class, 2)]
    return f"{name} | seed {seed} | {overall} | halves {halves} | the rest: {rest}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("captures", "backgrounds", "real", "work"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--judge", required=True)
    parser.add_argument("--distractors", type=lambda path: Path(path).resolve())
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--iterations", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    if not (args.work / "rest/instances.json").exists():
        split_real(args.real, args.work)
    with ThreadPoolExecutor(args.jobs) as pool:
        captures = args.captures.iterdir()
        list(pool.map(lambda each: prepare(each, args.work, args.iterations), captures))
        for line in pool.map(lambda run: score(*run, args), product(args.sets, args.seeds)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
