"""`repro eval`: a model against real views, beside the baselines."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

import numpy as np

from gddne.repro.capture.views import Views, read_views
from gddne.repro.evaluate.baselines import Baselines, real_view
from gddne.repro.evaluate.measures import correlation, detail, histogram_similarity, rmse
from gddne.repro.evaluate.predictor import Predictor, draw, draw_textured, open_predictor
from gddne.runtime.console import progress
from gddne.runtime.errors import GddneError
from gddne.runtime.images import resized
from gddne.runtime.model.outputs import iou
from gddne.runtime.model.poses import RING_TOLERANCE, azimuth_apart
from gddne.runtime.parallel import threaded

KEYS, AZIMUTHS, ELEVATIONS = "key_views", "held_out_azimuths", "held_out_elevations"
MEASURES = ("hs", "rmse", "cc", "rmse_in_mask", "matte_iou")
FULL_SIZE_MEASURES = ("full_size_rmse", "detail")  # of a model with photos; 1 is a photo's detail
TITLES = {"net": "its net alone", "nearest": "nearest key view", "cross_fade": "cross-fade"}

# group -> "model", "net", "nearest" or "cross_fade" -> measure -> its mean over the group's views
Report = dict[str, dict[str, dict[str, float]]]


@dataclass(frozen=True)
class Scored:
    """One real view, and how each method did on it."""

    index: int
    group: str
    scores: dict[str, dict[str, float]]


def measure(generated: np.ndarray, real: np.ndarray) -> dict[str, float]:
    """Of two float premultiplied RGBA views."""
    mask = real[..., 3] > 0.5
    first, second = (np.ascontiguousarray(view[..., :3]) for view in (generated, real))
    values = [each(first, second) for each in (histogram_similarity, rmse, correlation)]
    values += [rmse(first[mask], second[mask]), iou(generated[..., 3] > 0.5, mask)]
    return dict(zip(MEASURES, values))


def groups_of(views: Views, keys: np.ndarray) -> np.ndarray:
    """Which of KEYS, AZIMUTHS and ELEVATIONS each view is, for a model trained on these poses."""
    rise = np.abs(views.elevation[:, None] - keys[:, 1])
    is_key = ((rise < 1e-3) & (azimuth_apart(views.azimuth[:, None], keys[:, 0]) < 1e-3)).any(1)
    return np.select([is_key, rise.min(1) <= RING_TOLERANCE], [KEYS, AZIMUTHS], ELEVATIONS)


def score_views(predictor: Predictor, views: Views, most: int | None = None) -> Iterator[Scored]:
    """Every view in turn, or at most `most` spread over each group."""
    groups = groups_of(views, np.array(predictor.card.keys))
    keys, poses = views.take(groups == KEYS), views.poses
    full_side = predictor.card.photo_pixels if views.full_size else 0

    def with_baselines(index: int, drawn: dict[str, np.ndarray], side: int | None) -> dict:
        if groups[index] == KEYS:
            return drawn
        baselines, pose = Baselines(keys, side), poses[index]
        return drawn | {
            "nearest": baselines.nearest(*pose),
            "cross_fade": baselines.cross_fade(*pose),
        }

    def score(task: tuple[int, np.ndarray, np.ndarray | None]) -> Scored:
        index, own, textured = task
        drawn, real = {"model": own}, real_view(views, index, None)
        if textured is not None:
            drawn = {"model": resized(textured, own.shape[:2]), "net": own}
        scores = {k: measure(v, real) for k, v in with_baselines(index, drawn, None).items()}
        if textured is not None:
            drawn = {"model": textured, "net": resized(own, textured.shape[:2])}
            real = real_view(views, index, full_side)
            for method, view in with_baselines(index, drawn, full_side).items():
                found = rmse(view[..., :3], real[..., :3]), detail(view) / max(detail(real), 1e-6)
                scores[method] |= zip(FULL_SIZE_MEASURES, found)
        return Scored(index, str(groups[index]), scores)

    for group in (KEYS, AZIMUTHS, ELEVATIONS):
        members = np.flatnonzero(groups == group)
        if most and len(members) > most:
            members = np.sort(np.random.default_rng(0).choice(members, most, replace=False))
        for start in progress(range(0, len(members), 8), "scoring"):
            batch = members[start : start + 8]
            textured = draw_textured(predictor, poses[batch]) if full_side else repeat(None)
            yield from threaded(score, zip(batch.tolist(), draw(predictor, poses[batch]), textured))


def summarise(scored: list[Scored]) -> Report:
    report: Report = {}
    for group in dict.fromkeys(each.group for each in scored):
        rows = [each.scores for each in scored if each.group == group]
        report[group] = {
            method: {"views": len(rows)}
            | {
                name: float(np.mean([row[method][name] for row in rows]))
                for name in rows[0][method]
            }
            for method in rows[0]
        }
    return report


def evaluate(model: Path, views_path: Path, device: str = "auto") -> Report:
    """Score a run, a snapshot or an ONNX file on the capture that it learned from."""
    views, predictor = read_views(Path(views_path)), open_predictor(Path(model), device)
    card = predictor.card
    if views.rgba.shape[1:3] != (card.pixels,) * 2 or KEYS not in groups_of(
        views, np.array(card.keys)
    ):
        cause = f"it lacks the {card.pixels}-pixel key views that {model} was trained on"
        raise GddneError(views_path, cause, "Pass the views that it was trained on.")
    return summarise(list(score_views(predictor, views)))


def table(report: Report, title: str = "") -> str:
    lines = [f"{title:34}{'HS':>8}{'RMSE':>9}{'CC':>9}{'in mask':>9}{'IoU':>8}"]
    if has_photos := any("net" in methods for methods in report.values()):
        lines[0] += f"{'full size':>11}{'detail':>8}"
    for group, methods in report.items():
        lines.append(
            f"{group.replace('held_', 'held-').replace('_', ' ')} ({methods['model']['views']})"
        )
        for method, row in methods.items():
            numbers = "{hs:8.1%}{rmse:9.4f}{cc:9.4f}{rmse_in_mask:9.4f}{matte_iou:8.3f}"
            numbers += "{full_size_rmse:11.4f}{detail:8.2f}" * has_photos
            lines.append(f"  {TITLES.get(method, method):32}" + numbers.format(**row))
    return "\n".join(lines)
