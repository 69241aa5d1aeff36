"""The fast recipe's error on unseen views, over a cross-fade's and over the paper recipe's.

    python benchmarks/generator.py WORK VIEWS.h5... --keys 30 [--hold-out-rings 7,22] [--minutes 5]

With --paper, the paper's net and solver get the time that the fast recipe took, with t = 0 and no
margin, at each batch size named, on its scaled schedule or, with a "c", at a constant rate.
"""

import argparse
import json
import re
from pathlib import Path

from harness import REPRO, measure

from gddne.prototxt.solver import packaged


def paper_solver(work: Path, constant: bool) -> Path | str:
    if not constant:
        return "paper"
    (work / "paper.prototxt").write_text(packaged("paper").read_text())
    text = packaged("paper_solver").read_text().replace('"step"', '"fixed"')
    (work / "constant.prototxt").write_text(text)
    return work / "constant.prototxt"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("views", type=Path, nargs="+")
    parser.add_argument("--paper", nargs="+", default=[], help="such as 8 8c 16 32")
    args, training = parser.parse_known_args()
    for views in args.views:
        run, model = args.work / views.stem, args.work / f"{views.stem}.onnx"
        trained = measure(*REPRO, "train", views, "--out", run, "--solver", "fast", *training)
        int8 = re.findall(
            r"[\d.]+ dB", measure(*REPRO, "export", "--onnx", run, "--out", model).output
        )

        def report(source: Path, views: Path = views) -> dict:
            output = measure(*REPRO, "eval", source, views, "--json").output
            return json.loads(output[output.index("{") :])

        fast = report(model)
        keys = fast.pop("key_views")["model"]
        print(f"{views.stem}: {trained.seconds:.0f} s, {trained.megabytes:.0f} MB,", end="")
        print(f" key RMSE {keys['rmse']:.4f}, int8 {int8[0]}")
        for group, rows in fast.items():
            ours, fade = rows["model"], rows["cross_fade"]
            ratios = [f"{ours[key] / fade[key]:.2f}x" for key in ("rmse", "rmse_in_mask")]
            print(f"  {group}: {ours['rmse']:.4f}, {ratios[0]} the cross-fade's", end="")
            print(f" ({ratios[1]} in the mask), IoU {ours['matte_iou']:.3f}", flush=True)
            if net := rows.get("net"):
                full_size = ours["full_size_rmse"] / fade["full_size_rmse"]
                print(f"    the net alone {net['rmse'] / fade['rmse']:.2f}x;", end="")
                print(f" at full size {full_size:.2f}x, detail {ours['detail']:.2f}", flush=True)
        for kind in args.paper:
            out, solver = (
                run.with_name(f"{views.stem}-{kind}"),
                paper_solver(args.work, "c" in kind),
            )
            options = ["--solver", solver, "--no-transforms", "--batch", kind.rstrip("c")]
            options += [*training, "--minutes", round(trained.seconds / 60, 2)]
            seconds = measure(*REPRO, "train", views, "--out", out, *options).seconds
            theirs, ours = (r["held_out_azimuths"]["model"]["rmse"] for r in (report(out), fast))
            print(
                f"  paper {kind}, {seconds:.0f} s: {theirs:.4f}; ours is {ours / theirs:.2f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()
