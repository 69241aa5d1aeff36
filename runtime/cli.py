"""The `gddne-render` command line. The work is imported when it runs, so that --help is instant."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import click

from gddne.runtime.commands import Commands
from gddne.runtime.help import SectionOption, ShortHelpCommand
from gddne.runtime.jobs.settings import Job, Output, ViewSettings
from gddne.runtime.model.settings import ModelSettings
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import STYLES, Style, make_style
from gddne.runtime.settings import PATH, options

USUAL_FOR_SCENES = (
    *("out", "backgrounds", "classes", "real_val", "real_train", "count", "format"),
    *("style", "layout", "size", "scale", "objects", "elevation"),
)


@click.group(cls=Commands)
@click.version_option(package_name="gddne")
def main() -> None:
    """Generate views and labelled scenes from exported models or cut-outs."""


def style_options(command: Callable[..., Any]) -> Callable[..., Any]:
    option = partial(click.option, cls=SectionOption, section=Style.section)
    text = "A named set of these settings. The defaults shown are the default style's."
    named = option("--style", type=click.Choice(list(STYLES)), help=text)
    text = "A YAML file of these settings. Flags override it."
    saved = option("--settings", type=PATH, help=text)
    return named(saved(options(Style)(command)))


def style_from(flags: Mapping[str, Any]) -> Style:
    return make_style(flags["style"], flags["settings"], **Style.given(flags))


@main.command()
@click.argument("model", type=PATH)
@click.option("--out", type=PATH, required=True, help="The folder to make, finish or extend.")
@options(Job)
@options(ViewSettings)
def views(model: Path, out: Path, **flags: Any) -> None:
    """Draw a model's object in evenly spread poses, and list them in views.csv.

    \b
    gddne-render views cup.onnx --count 1000 --out cup-views
    """
    settings, job = ViewSettings.from_flags(flags), Job.from_flags(flags)
    from gddne.runtime.jobs.views import render_views

    render_views(model, out, settings, job)


@main.command(cls=ShortHelpCommand, usual=(*USUAL_FOR_SCENES, "distractors", "workers", "seed"))
@click.argument("sources", metavar="SOURCE...", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, help="The dataset to make, finish or extend.")
@options(SceneSettings)
@options(Job)
@options(Output)
@style_options
def scenes(sources: tuple[Path, ...], out: Path, **flags: Any) -> None:
    """Compose labelled scenes.

    A SOURCE is a model, a folder of one class's RGBA cut-outs, or a folder of those.

    \b
    gddne-render scenes cup.onnx can.onnx --backgrounds rooms --count 5000 --out data
    gddne-render scenes cutouts --backgrounds rooms --format coco,yolo --scale 0.05-0.2 --out data
    """
    job, output = Job.from_flags(flags), Output.from_flags(flags)
    settings, style = SceneSettings.from_flags(flags), style_from(flags)
    from gddne.runtime.jobs.scenes import render_scenes

    render_scenes(sources, out, settings, style, job, output)


@main.command()
@click.argument("model", type=PATH)
@click.option("--check", is_flag=True, help="Also compare a few views with the CPU's, and time it.")
@options(ModelSettings, skip=("seed",))
def info(model: Path, check: bool, **flags: Any) -> None:
    """Say what a model is, and which variant and provider would run it here."""
    from gddne.runtime.model.info import describe

    for name, fact in describe(model, ModelSettings.from_flags(flags), check).items():
        click.echo(f"{name}: {fact}")
