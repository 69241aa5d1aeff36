"""Real Caffe's training speed, and how soon we reach the key-view error that it has in the end.

    python benchmarks/against_caffe.py VIEWS.h5 WORK --caffe PREFIX [--minutes 10]

Caffe trains the paper's net and solver with t = 0, its schedule scaled to the time.
"""

import argparse
from pathlib import Path

import torch
from harness import REPRO, measure
from training_speed import ours, steps_a_second

from gddne.repro.evaluate.stage import KEYS, evaluate

BATCH = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("views", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--caffe", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=10)
    args, keys = parser.parse_known_args()

    def caffe(iterations: int) -> float:
        out = args.work / f"caffe-{iterations}"
        options = ["--no-transforms", "--batch", BATCH, "--iterations", iterations, *keys]
        measure(*REPRO, "export", "--caffe", args.views, "--out", out, *options, "--samples", 1024)
        program = args.caffe.absolute() / "bin/caffe"
        return measure(program, "train", "-solver", "solver.prototxt", cwd=out).seconds

    iterations = round(args.minutes * 60 * 20 / (caffe(22) - caffe(2)))
    seconds = caffe(iterations)
    theirs = evaluate(args.work / f"caffe-{iterations}", args.views)[KEYS]["model"]["rmse"]
    rate, our_rate = (
        iterations / seconds,
        steps_a_second(ours("fast", BATCH, torch.device("cpu")), 5),
    )
    print(f"Caffe: {BATCH * rate:.1f} images a second; key RMSE {theirs:.4f} after {seconds:.0f} s")
    print(f"fast: {BATCH * our_rate:.1f} images a second, {our_rate / rate:.1f}x (target 4x, bf16)")
    options = ["--out", args.work / "fast", "--solver", "fast", "--iterations", 0, *keys]
    taken = measure(*REPRO, "train", args.views, *options).seconds
    error = evaluate(args.work / "fast", args.views)[KEYS]["model"]["rmse"]
    print(
        f"its fitted start: {error:.4f} after {taken:.0f} s, {taken / seconds:.2f}x (target 0.1x)"
    )


if __name__ == "__main__":
    main()
