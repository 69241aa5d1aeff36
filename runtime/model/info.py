"""`gddne-render info`: what a model is, and how it runs on this machine."""

import time
from pathlib import Path

import numpy as np

from gddne.runtime.model.cameras import Camera
from gddne.runtime.model.card import PRECISIONS, variant_path
from gddne.runtime.model.choose import against_cpu, open_model
from gddne.runtime.model.generator import Generator
from gddne.runtime.model.poses import sample_poses
from gddne.runtime.model.settings import ModelSettings
from gddne.runtime.parallel import default_workers, threaded


def views_a_second(generator: Generator, seconds: float = 2.0) -> float:
    """The speed of the network alone, with every core at work."""
    poses = sample_poses(generator.card.covered, np.arange(generator.batch), seed=0)
    generator.outputs(poses)
    began, workers = time.perf_counter(), default_workers()

    def work(_: int) -> int:
        done = 0
        while not done or time.perf_counter() - began < seconds:
            done += len(generator.outputs(poses).rgb)
        return done

    return sum(threaded(work, range(workers), workers)) / (time.perf_counter() - began)


def _depth_fact(generator: Generator) -> str:
    if not (texture := generator.texture):
        return "none, so its views are not relit and have only the net's detail"
    heights = np.unique(texture.poses[:, 1])
    cameras = texture.rig.cameras(np.column_stack([heights * 0, heights]))
    found = (f"{Camera(*each).elevation:z.0f} ({h:g} stated)" for each, h in zip(cameras, heights))
    photos = f"{len(texture.photos)} photos of {generator.card.photo_pixels} pixels"
    return f"coloured from {photos}, at measured elevations {', '.join(found)}"


def describe(model: Path, settings: ModelSettings, check: bool = False) -> dict[str, str]:
    """What a model is and how it runs here. `check` also compares it with the CPU, and times it."""
    generator = open_model(model, settings)
    card = generator.card
    spans = {(p.elevation_from, p.elevation_to) for p in card.covered}
    rings = sorted(low for low, high in spans if low == high)
    arcs = (p for p in card.covered if p.elevation_from == p.elevation_to)
    degrees = sum(arc.azimuth_to - arc.azimuth_from for arc in arcs) / len(rings)
    facts = {
        "class": card.name,
        "image": f"{card.pixels} x {card.pixels}",
        "trained on": f"{len(card.keys)} views",
        "elevations": ", ".join(f"{ring:g}" for ring in rings)
        + ", and between" * (len(spans) > len(rings)),
        "azimuths": f"{degrees:.0f} degrees of each ring, on average",
        "depth": _depth_fact(generator),
        "transforms": "learned" if card.learned_transforms else "applied by the renderer",
        "variants": ", ".join(p for p in PRECISIONS if variant_path(model, p).is_file()),
        "runs": f"{generator.path.name} ({card.precision}) on {generator.provider}",
    }
    if check:
        found = against_cpu(generator, model)
        facts[f"against {model.name} on the CPU"] = f"{found}: {'good' if found.good else 'WRONG'}"
        facts["rate"] = f"{views_a_second(generator):,.0f} views a second"
    return facts
