"""The generator's default path against the float model, and `views` against real Caffe.

python benchmarks/inference.py MODEL.onnx [--caffe PREFIX]
"""

import argparse
import re
import tempfile
from dataclasses import replace
from pathlib import Path

from harness import RENDER, measure

from gddne.prototxt.schema import to_text
from gddne.prototxt.solver import read_recipe
from gddne.runtime.model.choose import open_model
from gddne.runtime.model.info import views_a_second
from gddne.runtime.model.settings import ModelSettings


def caffe_forward(prefix: Path, folder: Path, batch: int = 16) -> float:
    """Images a second, by `caffe time` on the paper's net."""
    net = replace(read_recipe("paper")[1].deployed(), batch=batch)
    (folder / "net.prototxt").write_text(to_text(net.message()))
    log = measure(prefix / "bin/caffe", "time", "-model", folder / "net.prototxt", "-iterations", 8)
    return 1000 * batch / float(re.findall(r"Average Forward pass: ([\d.]+)", log.output)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--caffe", type=Path)
    parser.add_argument("--count", type=int, default=4000)
    args = parser.parse_args()
    exact, tuned = (
        views_a_second(open_model(args.model, ModelSettings("cpu", precision)), 3)
        for precision in ("fp32", "auto")
    )
    print(
        f"float {exact:.0f} a second, default {tuned:.0f}: {tuned / exact:.2f}x (target 3.5x, VNNI)"
    )
    with tempfile.TemporaryDirectory() as place:
        caffe = caffe_forward(args.caffe, Path(place)) if args.caffe else None
        for kind in ("png", "jpg"):
            options = ["--count", args.count, "--format", kind, "--out", Path(place, kind)]
            rate = (
                args.count
                / measure(*RENDER, "views", args.model, *options, "--device", "cpu").seconds
            )
            versus = f": {rate / caffe:.1f}x Caffe's {caffe:.0f} (target 10x)" if caffe else ""
            print(f"views to disk as {kind}, start included, {rate:.0f} a second{versus}")


if __name__ == "__main__":
    main()
