"""Running the commands as a user would, and measuring them."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

REPRO = [sys.executable, "-c", "from gddne.repro.cli import main; main()"]
RENDER = [sys.executable, "-c", "from gddne.runtime.cli import main; main()"]


class Measured(NamedTuple):
    seconds: float
    megabytes: float  # the peak of all its processes' resident memory, summed
    output: str


def measure(*command: object, cwd: object = None) -> Measured:
    with tempfile.TemporaryFile("w+") as log:
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log, cwd=cwd)
        while True:
            try:
                code = process.wait(0.5)
                break
            except psutil.TimeoutExpired:
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(each.memory_info().rss for each in family))
        seconds = time.perf_counter() - began
        log.seek(0)
        output = log.read()
    if code:
        raise subprocess.SubprocessError(f"{command} failed:\n{output[-2000:]}")
    return Measured(seconds, peak / 2**20, output)
