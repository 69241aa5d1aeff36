"""How far the azimuths that capture finds in videos are from the true ones, with no flags.

    python benchmarks/capture_angles.py VIDEOS TRUTH [--objects cat duck]

VIDEOS/<object>/el15.mp4 is a ring, and TRUTH/<object>/el15.csv lists its frames' true azimuths.
One offset and one direction are free for each object.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.stage import capture
from gddne.repro.capture.views import read_views
from gddne.runtime.errors import GddneError
from gddne.runtime.files import entries


def wrapped(degrees: np.ndarray) -> np.ndarray:
    return (degrees + 180) % 360 - 180


def centre(degrees: np.ndarray) -> float:
    return float(np.angle(np.exp(1j * np.radians(degrees)).mean(), deg=True))


def errors(videos: Path, truth: Path, heights: str | None) -> tuple[float, float, int]:
    """The worst error within a ring, the widest gap between rings' offsets, and frames left out."""
    settings = CaptureSettings.from_flags({"rings": heights})
    with tempfile.TemporaryDirectory() as scratch:
        captured = capture(videos, Path(scratch, "views.h5"), settings)
        found = read_views(Path(scratch, "views.h5")).azimuth
    rings = np.array([Path(name).parent.name for name in captured.frames])
    tables = {ring: np.loadtxt(truth / f"{ring}.csv") for ring in set(rings)}
    numbers = [int(Path(name).stem.removeprefix("frame")) for name in captured.frames]
    true = np.array([tables[ring][number] for ring, number in zip(rings, numbers)])
    results = []
    for direction in (1, -1):
        misses = [(direction * found - true)[rings == ring] for ring in tables]
        offsets = np.array([centre(miss) for miss in misses])
        within = max(abs(wrapped(miss - offset)).max() for miss, offset in zip(misses, offsets))
        results.append((within, abs(wrapped(offsets[:, None] - offsets)).max()))
    return *min(results), len(captured.left_out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    parser.add_argument("truth", type=Path)
    parser.add_argument("--objects", nargs="+")
    parser.add_argument("--rings", help="state these camera heights instead of the true ones")
    args = parser.parse_args()
    print("| object | within a ring | between rings | left out |\n|---|---|---|---|")
    for name in args.objects or [path.name for path in entries(args.videos)]:
        try:
            within, between, left_out = errors(args.videos / name, args.truth / name, args.rings)
            print(f"| {name} | {within:.2f} | {between:.2f} | {left_out} |", flush=True)
        except GddneError as error:
            print(f"| {name} | refused: {error.cause} | | |", flush=True)


if __name__ == "__main__":
    main()
