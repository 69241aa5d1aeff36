"""What a finished run shows of itself: two pictures, its errors, and whether it is fit to use."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from gddne.prototxt.run import Trained
from gddne.repro.capture.views import Views
from gddne.repro.evaluate.baselines import on_black
from gddne.repro.evaluate.predictor import Predictor, TorchPredictor, draw
from gddne.repro.evaluate.stage import KEYS, Report, Scored, score_views, summarise, table
from gddne.runtime.console import say
from gddne.runtime.files import atomic, read_text, write_file
from gddne.runtime.images import write_image
from gddne.runtime.model.poses import sample_poses

LOSS_CURVE, VIEWS_SHEET, VERDICT = "loss.png", "views.png", ".poor"
SAMPLE, ACROSS = 32, 8  # views scored in each group, and shown in each row
POOR_RMSE_IN_MASK, POOR_IOU = 0.12, 0.9


def report_run(out: Path, trained: Trained, views: Views, losses: np.ndarray, device: str) -> None:
    predictor = TorchPredictor(trained, device)
    scored = list(score_views(predictor, views, SAMPLE))
    report = summarise(scored)
    _plot_losses(out / LOSS_CURVE, losses)
    if fault := too_poor(report):
        write_file(out / VERDICT, fault)
    write_image(out / VIEWS_SHEET, _sheet(predictor, views, scored))
    say(table(report, f"At most {SAMPLE} views a group"))
    if list(report) == [KEYS]:
        say("It was trained on every view, so no unseen one is scored.")
    say(f"Real views above generated ones: {out / VIEWS_SHEET}")
    warn_if_poor(out)


def warn_if_poor(run: Path) -> None:
    if (run / VERDICT).exists():
        remedy = "Train for longer, or with --solver fast."
        say(f"The model of {run} is too poor to use: {read_text(run / VERDICT)}. {remedy}")


def too_poor(report: Report) -> str | None:
    keys = report[KEYS]["model"]
    if keys["rmse_in_mask"] > POOR_RMSE_IN_MASK or keys["matte_iou"] < POOR_IOU:
        return "it cannot redraw the views that it was trained on"
    for methods in report.values():
        if "nearest" in methods and methods["model"]["rmse"] > methods["nearest"]["rmse"]:
            return "on unseen views it is worse than showing the nearest key view"
    return None


def _plot_losses(path: Path, losses: np.ndarray) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    block = max(1, len(losses) // 500)
    means = losses[: len(losses) // block * block].reshape(-1, block).mean(1)
    axes.plot(block * np.arange(1, len(means) + 1), means)
    axes.set(xlabel="iteration", ylabel="loss", yscale="log" if means.any() else "linear")
    with atomic(path) as partial:
        figure.savefig(partial)


def _sheet(predictor: Predictor, views: Views, scored: list[Scored]) -> np.ndarray:
    """For each group, real views above generated ones; last, poses from all over the model."""
    rows = []
    for group in dict.fromkeys(each.group for each in scored):
        members = np.array([each.index for each in scored if each.group == group])
        shown = views.take(members[np.linspace(0, len(members) - 1, ACROSS).astype(int)])
        rows += [list(map(on_black, shown.rgba)), draw(predictor, shown.poses)]
    rows.append(draw(predictor, sample_poses(predictor.card.covered, np.arange(ACROSS), seed=0)))
    sheet = np.vstack([np.hstack(row) for row in rows])
    return ((sheet[..., :3] + 0.5 * (1 - sheet[..., 3:])).clip(0, 1) * 255).astype(np.uint8)
