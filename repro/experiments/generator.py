"""The experiments of the GDDNE paper, section III."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from gddne.export.stage import export_onnx
from gddne.repro.capture.views import Views, read_views
from gddne.repro.evaluate.baselines import Baselines, on_black
from gddne.repro.evaluate.measures import rmse
from gddne.repro.evaluate.predictor import draw, open_predictor
from gddne.repro.evaluate.stage import KEYS, groups_of, score_views, summarise
from gddne.repro.experiments.figures import Rows, curves, strips
from gddne.repro.experiments.study import Study
from gddne.runtime.errors import GddneError
from gddne.runtime.files import digest, read_json
from gddne.runtime.images import premultiply, read_image
from gddne.runtime.jobs.folder import RECORD
from gddne.runtime.jobs.preview import PREVIEW
from gddne.runtime.jobs.scenes import render_scenes
from gddne.runtime.jobs.settings import Job, Output
from gddne.runtime.labels.paper import read_paper
from gddne.runtime.model.poses import rings_of
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import make_style
from gddne.runtime.transform import COMBINATIONS, apply_transform, transforms_in_turn

TESTED_RINGS = (0, 30, 60)
KEYS_A_RING = (30, 15, 8, 4)
VIEW_COUNTS = (180, 360, 540, 720, 1080, 1230)
SHOWN = 7


def _combination(kinds: tuple[str, ...]) -> str:
    return " + ".join(kinds) or "none"


def _tested(views: Views) -> dict[float, np.ndarray]:
    """The rings at the paper's three heights, or all of them if the capture has none of those."""
    rings = rings_of(views.poses)
    return {
        height: ring for height, ring in rings.items() if round(height) in TESTED_RINGS
    } or rings


def _small_views(study: Study, path: Path) -> Views:
    """Without the full-size ones, so that the net alone is scored, as in the paper."""
    return replace(read_views(study.views(path)), full_size=())


def _errors(study: Study, path: Path, recipe: str, keys: int, most: int | None) -> Rows:
    """Each tested view's RMSE, under the model and, if it was not a key, under the baselines."""
    run = study.run(path, recipe, keys)

    def work() -> Rows:
        views, predictor = _small_views(study, path), open_predictor(run, study.settings.device)
        is_key = groups_of(views, np.array(predictor.card.keys)) == KEYS
        heights = {i: h for h, ring in _tested(views).items() for i in ring.tolist()}
        kept = np.union1d(list(heights), np.flatnonzero(is_key))
        return [
            {"ring": heights[kept[each.index]], "azimuth": views.azimuth[kept[each.index]]}
            | {method: scores["rmse"] for method, scores in each.scores.items()}
            for each in score_views(predictor, views.take(kept), most)
            if kept[each.index] in heights
        ]

    return study.remember(f"{run.name} {most}", work)


def similarity(study: Study) -> Rows:
    rows = []
    pictures: dict[str, dict[Path, np.ndarray]] = {}
    for path in study.captures:
        views = _small_views(study, path)
        for recipe in study.settings.recipes:
            run = study.run(path, recipe)
            predictor = open_predictor(run, study.settings.device)
            keys = views.take(groups_of(views, np.array(predictor.card.keys)) == KEYS)
            report = study.remember(run.name, lambda: summarise(list(score_views(predictor, keys))))  # noqa: B023
            means = {name.upper(): report[KEYS]["model"][name] for name in ("hs", "rmse", "cc")}
            rows.append({"object": views.name, "recipe": Path(recipe).stem, **means})
            shown = keys.take(np.array([len(keys) // 3]))
            pictures.setdefault("real", {})[path] = on_black(shown.rgba[0])
            pictures.setdefault(Path(recipe).stem, {})[path] = draw(predictor, shown.poses)[0]
    return study.report(
        rows, strips([(name, list(row.values())) for name, row in pictures.items()])
    )


def key_views(study: Study) -> Rows:
    rows, pictures = [], []
    for path in study.captures:
        views = read_views(study.views(path))
        rings = _tested(views)
        counts = [count for count in KEYS_A_RING if count < min(map(len, rings.values()))]
        if not counts:
            raise GddneError(path, "it has no views to test between 4 keys", "Film more of them.")
        for count in counts:
            errors: dict[str, Rows] = {}
            for recipe in study.settings.recipes:
                most = study.settings.scaled(10**6, 200)
                held = [e for e in _errors(study, path, recipe, count, most) if "nearest" in e]
                errors[Path(recipe).stem] = [e | {"rmse": e["model"]} for e in held]
            errors |= {
                name: [e | {"rmse": e[name]} for e in held] for name in ("cross_fade", "nearest")
            }
            for method, found in errors.items():
                for ring in sorted({e["ring"] for e in found}):
                    mean = float(np.mean([e["rmse"] for e in found if e["ring"] == ring]))
                    row = {"object": views.name, "keys a ring": count, "elevation": ring}
                    rows.append(row | {"method": method.replace("_", "-"), "RMSE": mean})
            if path == study.captures[0]:
                pictures += _between_two_keys(study, path, views, count)
    study.save(strips(pictures), f"{study.name}-images")
    return study.report(rows, curves(rows, "keys a ring", "RMSE", "method", "elevation"))


def _between_two_keys(
    study: Study, path: Path, views: Views, count: int
) -> list[tuple[str, list[np.ndarray]]]:
    """Fig. 5, for the middle ring: from one key view to the next."""
    rings = list(_tested(views).values())
    ring = rings[len(rings) // 2]
    shown = views.take(ring[np.linspace(0, len(ring) / count, SHOWN).round().astype(int)])
    rows = [(f"real, {count} keys", list(map(on_black, shown.rgba)))]
    for recipe in study.settings.recipes:
        predictor = open_predictor(study.run(path, recipe, count), study.settings.device)
        rows.append((Path(recipe).stem, draw(predictor, shown.poses)))
    baselines = Baselines(views.take(groups_of(views, np.array(predictor.card.keys)) == KEYS))
    return [*rows, ("cross-fade", [baselines.cross_fade(*pose) for pose in shown.poses])]


def view_count(study: Study) -> Rows:
    rows = []
    for path in study.captures:
        for recipe in study.settings.recipes:
            errors = sorted(_errors(study, path, recipe, 30, None), key=lambda e: e["azimuth"])
            for ring in sorted({e["ring"] for e in errors}):
                dense = np.array([e["model"] for e in errors if e["ring"] == ring])
                for count in [n for n in VIEW_COUNTS if n <= len(dense)] or [len(dense)]:
                    picks = (np.arange(count) * len(dense) / count).round().astype(int)
                    row = {
                        "object": study.label(path),
                        "recipe": Path(recipe).stem,
                        "elevation": ring,
                    }
                    rows.append(row | {"views": count, "RMSE": float(dense[picks].mean())})
    return study.report(rows, curves(rows, "views", "RMSE", "elevation", "recipe"))


def transforms(study: Study) -> Rows:
    """Beside each error stands that of ignoring t, which a net that learned it must beat."""
    rows, pictures, cycle = [], [], len(COMBINATIONS)
    for path in study.captures:
        views = read_views(study.views(path))
        predictor = open_predictor(
            study.run(path, study.settings.recipes[0]), study.settings.device
        )
        if not predictor.card.learned_transforms:
            raise GddneError("--recipes", "the first does not learn transforms", "Put paper first.")
        keys = views.take(groups_of(views, np.array(predictor.card.keys)) == KEYS)
        sample = keys.take(np.random.default_rng(0).integers(len(keys), size=16))
        plain = predictor.outputs(sample.poses).rgb.transpose(0, 2, 3, 1).clip(0, 1)
        for number, kinds in enumerate(COMBINATIONS):
            t = transforms_in_turn(number + cycle * np.arange(len(sample)), study.settings.seed)
            drawn = predictor.outputs(sample.poses, t).rgb.transpose(0, 2, 3, 1).clip(0, 1)
            exact = [
                apply_transform(premultiply(v), each)[..., :3] / 255
                for v, each in zip(sample.rgba, t)
            ]
            means = [float(np.mean(list(map(rmse, images, exact)))) for images in (drawn, plain)]
            row = {"object": views.name, "transforms": _combination(kinds)}
            rows.append(row | {"RMSE": means[0], "RMSE ignoring t": means[1]})
            if path == study.captures[0]:
                pairs = [image for pair in zip(exact[:4], drawn) for image in pair]
                pictures.append(
                    (_combination(kinds).replace("+ ", "+\n") + "\n(exact, learned)", pairs)
                )
    return study.report(rows, strips(pictures))


def scenes(study: Study) -> Rows:
    settings, models = study.settings, []
    scene_settings = SceneSettings(seed=settings.seed, backgrounds=study.need("backgrounds"), val=0)
    for path in study.captures:
        run = study.run(path, settings.recipes[-1])
        models.append(run / "model.onnx")
        if not models[-1].exists():
            export_onnx(run, models[-1])
    count = settings.scaled(1000 * len(COMBINATIONS), 1100) * len(models)
    out = (
        study.out / f"scenes-{digest(*map(str, models), str(count), str(settings.backgrounds))[:8]}"
    )
    render_scenes(models, out, scene_settings, make_style("paper"), Job(count), Output(("paper",)))
    classes = read_json(out / RECORD)["settings"]["classes"]
    found = Counter(
        ((int(image.stem) - 1) % len(COMBINATIONS), image.classes[label.category])
        for image in read_paper(out / "annotations/paper_train.csv")
        for label in image.labels
    )
    rows = [
        {"transforms": _combination(kinds)} | {name: found[number, name] for name in classes}
        for number, kinds in enumerate(COMBINATIONS)
    ]
    figure = strips([("", [read_image(out / PREVIEW) / 255])])
    figure.set_size_inches(14, 7)
    return study.report(rows, figure)
