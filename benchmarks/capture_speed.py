"""Wall time and peak memory of `repro capture` with cut-outs, from the interpreter's start.

    python benchmarks/capture_speed.py FOLDER... [--runs 3]

The target is that on a 1080p ring the default takes at most 3 times as long as `--matting colour`,
in under 2 GB. SAM's weights should be on the machine already.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

COMMAND = "from gddne.repro.capture.command import capture_command; capture_command()"


def measure(folder: Path, flags: list[str]) -> tuple[float, float]:
    """Seconds, and megabytes at the peak."""
    with tempfile.TemporaryDirectory() as out:
        outputs = ["--out", f"{out}/views.h5", "--cutouts", f"{out}/{folder.name}"]
        command = [sys.executable, "-c", COMMAND, str(folder), *outputs, *flags]
        start = time.perf_counter()
        _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{folder}: capture failed")
    return seconds, usage.ru_maxrss / 1024  # Linux's unit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=1, help="of which the median is shown")
    parser.add_argument("--ring-frames", help="passed on to capture")
    args = parser.parse_args()
    flags = ["--ring-frames", args.ring_frames] if args.ring_frames else []
    print("| capture | default | colour | ratio |\n|---|---|---|---|")
    for folder in args.folders:
        cells, times = [], []
        for matting in ("auto", "colour"):
            runs = [measure(folder, [*flags, "--matting", matting]) for _ in range(args.runs)]
            seconds, megabytes = zip(*runs)
            times.append(median(seconds))
            cells.append(f"{times[-1]:.1f} s, {max(megabytes):.0f} MB")
        print(f"| {folder} | {' | '.join(cells)} | {times[0] / times[1]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
