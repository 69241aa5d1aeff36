"""The `repro` command line. Each stage is imported when it runs, so that --help is instant."""

import json
from pathlib import Path
from typing import Any

import click

from gddne.repro.capture.command import capture_command
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.experiments.settings import NAMES, ExperimentSettings
from gddne.repro.train.settings import CAFFE_SAMPLES, TrainSettings
from gddne.runtime.cli import USUAL_FOR_SCENES, style_from, style_options
from gddne.runtime.commands import Commands
from gddne.runtime.errors import GddneError
from gddne.runtime.help import ShortHelpCommand
from gddne.runtime.jobs.settings import Job, Output
from gddne.runtime.model.settings import DEVICES
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style
from gddne.runtime.settings import PATH, flag, options


@click.group(cls=Commands)
@click.version_option(package_name="gddne")
def main() -> None:
    """From turntable footage to a labelled dataset. Start with `repro demo`."""


@main.command()
@click.option("--out", type=PATH, default="demo", show_default=True, help="Where everything goes.")
@click.option("--device", type=DEVICES, default="auto", help="Where the network runs.")
def demo(out: Path, device: str) -> None:
    """Run the whole pipeline on two built-in products. It needs no input and no download."""
    from gddne.repro.demo import stage

    stage.demo(out, device)


@main.command(
    cls=ShortHelpCommand,
    usual=(*USUAL_FOR_SCENES, "camera", "source", "matting", "pixels", "minutes"),
)
@click.argument("captures", type=PATH)
@click.option("--out", type=PATH, required=True, help="Where captures, models and datasets go.")
@click.option(
    "--camera",
    type=PATH,
    help="Unlabelled photos or clips from the real place. The products in them are found, and the"
    " scenes are matched to them. --backgrounds is then optional.",
)
@click.option(
    "--source",
    type=click.Choice(["auto", "model", "cutouts"]),
    default="auto",
    help="What is pasted: a trained model's views, or the cut-outs, which skips training. The"
    " default, auto, takes the model unless no shape is found for it.",
)
@options(SceneSettings)
@options(Job, skip=("shard",))
@options(Output, format=("coco", "yolo"))
@style_options
@options(CaptureSettings)
@options(TrainSettings, skip=("seed", "device", "weights", "snapshot"), solver="fast")
def build(captures: Path, out: Path, source: str, camera: Path | None, **flags: Any) -> None:
    """From footage to a dataset. CAPTURES has one sub-folder for each class.

    Run it again after adding or re-shooting a product: only that one is redone, and the new
    dataset is written beside the old. --minutes and --iterations are for each capture.

    \b
    repro build captures --camera desk.mp4 --out project
    repro build captures --backgrounds rooms --out project --source cutouts
    repro build captures --backgrounds rooms --out project --count 5000 --real-val photos
    """
    scenes, style = SceneSettings.from_flags(flags), style_from(flags)
    capture, job = CaptureSettings.from_flags(flags), Job.from_flags(flags)
    train = TrainSettings.from_flags(flags | {"seed": None})  # new scenes need no new models
    from gddne.repro import build as stage

    chosen = {name for name, value in flags.items() if value is not None}
    chosen.update(Style.from_file(flags["settings"], also=("style",)) if flags["settings"] else ())
    output = Output.from_flags(flags)
    recipe = stage.Recipe(scenes, source, capture, train, style, job, output, camera, chosen)
    stage.build(captures, out, recipe)


@main.command()
@click.argument("project", type=PATH)
@click.argument("footage", metavar="FOLDER|VIDEO", type=PATH)
@click.option("--out", type=PATH, required=True, help="A new folder for the frames and labels.")
@click.option(
    "--real-train",
    type=PATH,
    help="Corrected photos to learn from too.  [default: the last build's]",
)
@click.option("--device", type=DEVICES, default="auto", help="Where the probe runs.")
def label(project: Path, footage: Path, out: Path, **flags: Any) -> None:
    """Find a project's products in photos or clips, for you to correct in CVAT or Label Studio.

    It also picks the ten frames that are most worth correcting. Give those to `repro build` as
    --real-train when they are right.

    \b
    repro label project desk.mp4 --out labels
    """
    settings = SceneSettings.from_flags(flags)
    from gddne.repro.camera.prelabel import label_footage

    label_footage(project, footage, out, settings)


@main.command()
@click.argument("dataset", type=PATH)
@click.option(
    "--real",
    type=PATH,
    help="Real photos, best with labels.  [default: the dataset's real validation photos]",
)
@click.option("--out", type=PATH, help="The page to write.  [default: DATASET/check.html]")
@click.option("--json", "as_json", is_flag=True, help="Print the numbers as JSON.")
@click.option("--device", type=DEVICES, default="auto", help="Where the probe runs.")
def check(dataset: Path, real: Path | None, out: Path | None, as_json: bool, device: str) -> None:
    """Write one web page that sets a dataset beside real photos, and says what to change.

    With labelled photos, it trains a small detector on the dataset and scores it on them.

    \b
    repro check project/dataset --real photos
    """
    from gddne.repro.check.stage import check_dataset, summary

    report = check_dataset(dataset, real, out, device)
    click.echo(json.dumps(report, indent=2) if as_json else summary(report))


@main.command()
@click.argument("project", type=PATH)
@click.option("--datasets", is_flag=True, help="Remove all datasets but the last build's, too.")
@click.option("--yes", is_flag=True, help="Remove without asking.")
def clean(project: Path, datasets: bool, yes: bool) -> None:
    """Free the space of the captures, runs and snapshots that later builds replaced.

    It lists them first, and then asks. A capture's folder that holds a file of yours is left whole.
    """
    from gddne.repro.project.clean import clean_project, find_superseded

    found = find_superseded(project, datasets)
    for each in found:
        click.echo(f"{each.size_bytes / 1e6:7.1f} MB  {each.path}: {each.reason}")
    if not found:
        click.echo("Nothing is superseded.")
    elif yes or click.confirm("Remove these?", abort=True):
        clean_project(project, found)
        click.echo("They are removed.")


main.add_command(capture_command)


@main.command()
@click.argument("views", type=PATH)
@click.option("--out", type=PATH, required=True, help="The run folder.")
@options(TrainSettings)
def train(views: Path, out: Path, **flags: Any) -> None:
    """Train a generator on a capture's views.

    The default is the paper's recipe, which takes days. Ctrl-C saves, and the same command resumes.

    \b
    repro train views.h5 --out run --solver fast
    repro train views.h5 --out run --minutes 60 --keys 30
    """
    settings = TrainSettings.from_flags(flags)
    from gddne.repro.train import stage

    stage.train(views, out, settings)


@main.command("eval")
@click.argument("model", type=PATH)
@click.argument("views", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@click.option("--device", type=DEVICES, default="auto", help="Where a run's net is evaluated.")
def evaluate(model: Path, views: Path, as_json: bool, device: str) -> None:
    """Score a run or an ONNX file on key and held-out views, beside two baselines."""
    from gddne.repro.evaluate import stage

    report = stage.evaluate(model, views, device)
    click.echo(json.dumps(report, indent=2) if as_json else stage.table(report))


@main.command()
@click.argument("run", type=PATH)
@click.option("--onnx", is_flag=True, help="Write NAME.onnx and its variants from RUN.")
@click.option(
    "--caffe", is_flag=True, help="Write a folder for `caffe train`; RUN may be a views.h5."
)
@click.option("--out", type=PATH, required=True, help="NAME.onnx, or the folder for Caffe.")
@click.option("--views", type=PATH, help="With --onnx: the capture, if RUN has no run.json.")
@click.option(
    "--samples",
    type=click.IntRange(1, 10**7),
    help=f"With --caffe: the sample's size.  [default: {CAFFE_SAMPLES}]",
)
@options(TrainSettings, skip=("minutes", "weights", "snapshot", "device"))
def export(run: Path, onnx: bool, caffe: bool, out: Path, **flags: Any) -> None:
    """Export a run for the renderer, or a training job for real Caffe.

    The training options describe the job for Caffe. With --onnx and --views, --keys,
    --hold-out-rings and --no-transforms say how a run without run.json was trained.

    \b
    repro export --onnx run --out cup.onnx
    repro export --caffe views.h5 --out caffe-run --iterations 1000
    """
    if onnx == caffe:
        raise GddneError("repro export", "it needs one format", "Pass --onnx or --caffe.")
    settings, views = TrainSettings.from_flags(flags), flags["views"]
    if caffe:
        used, where = flags.keys() - {"views"}, "with --caffe"
    elif views and not ((run.parent if run.is_file() else run) / "run.json").exists():
        used, where = {"views", "keys", "hold_out_rings", "no_transforms"}, "with --onnx"
    else:
        used, where = set(), "with --onnx on a run that has a run.json, or without --views"
    for name in (name for name in flags if flags[name] is not None and name not in used):
        raise GddneError(flag(name), f"it has no effect {where}", "Leave it out.")
    if caffe:
        from gddne.repro.train.caffe_folder import export_caffe

        export_caffe(run, out, settings, flags["samples"] or CAFFE_SAMPLES)
    else:
        from gddne.export.stage import export_onnx
        from gddne.repro.train.plan import describe_foreign

        export_onnx(run, out, describe_foreign(run, views, settings) if views else None)


@main.command(epilog="\b\n" + "\n".join(f"{name:19}{what}" for name, what in NAMES.items()))
@click.argument("name", metavar="NAME", type=click.Choice(list(NAMES)))
@click.argument("captures", metavar="CAPTURE...", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, default="experiments", show_default=True, help="For the results.")
@options(ExperimentSettings)
def experiment(name: str, captures: tuple[Path, ...], out: Path, **flags: Any) -> None:
    """Repeat an experiment of either paper, and write its table and its figure.

    A CAPTURE is a capture folder; or a views.h5, for the first five experiments; or a folder of
    cut-outs, for the last three.

    \b
    repro experiment similarity captures/* --budget 5
    repro experiment backgrounds captures/mug --backgrounds rooms --images rooms --real photos
    """
    settings = ExperimentSettings.from_flags(flags)
    from gddne.repro.experiments.stage import run_experiment

    run_experiment(name, captures, out, settings)
