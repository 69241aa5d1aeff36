"""Wall time and peak memory of `repro capture` with cut-outs, from the interpreter's start.

python benchmarks/capture_speed.py FOLDER... [--runs 3]
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

COMMAND = "from gddne.repro.capture.command import capture_command; capture_command()"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--ring-frames", help="passed on to capture")
    args = parser.parse_args()
    print("| capture | seconds | CPU seconds | peak MB |\n|---|---|---|---|")
    for folder in args.folders * args.runs:
        with tempfile.TemporaryDirectory() as out:
            flags = [str(folder), "--out", f"{out}/views.h5", "--cutouts", f"{out}/cutouts"]
            flags += ["--ring-frames", args.ring_frames] if args.ring_frames else []
            start = time.perf_counter()
            child = os.posix_spawn(
                sys.executable, [sys.executable, "-c", COMMAND, *flags], os.environ
            )
            _, status, usage = os.wait4(child, 0)
            seconds = time.perf_counter() - start
        if status:
            sys.exit(f"{folder}: capture failed")
        cpu, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024  # Linux's unit
        print(f"| {folder} | {seconds:.1f} | {cpu:.1f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
