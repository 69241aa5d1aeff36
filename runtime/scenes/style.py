"""How scenes look. A style is a named set of these settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from gddne.runtime.errors import GddneError
from gddne.runtime.settings import Number, PerName, Settings, Several, Span, setting

MAX_SIDE, MAX_THINGS, MAX_TINT = 8192, 500, 16
SHARE = Number(0, 1)
COUNTS = Span(click.IntRange(0, MAX_THINGS))
FILLS = ("unaltered", "white", "black", "uniform", "noise")
LAYOUTS: dict[str, dict[str, Any]] = {  # each with the settings that suit it
    "scatter": {},
    "table": {"objects": (3, 18), "distractor_count": (2, 12), "any_way_up": 0.25, "stretch": 0},
    "shelf": {"objects": (100, 200), "distractor_count": (0, 30), "scale": (0.04, 0.3)}
    | {"occlusion": 0.75, "made_distractors": False, "stretch": 0}
    | {"edges": ("soft", "feathered")},
    "pile": {"objects": (20, 60), "distractor_count": (0, 4), "scale": (0.08, 0.52)}
    | {"occlusion": 0.7, "made_distractors": False, "stretch": 0},
}
BLENDING = "Blending with the shot (the green-screen slides)"  # a section of the help


def _blend_source(default: str, text: str) -> Any:
    choices = f"{', '.join(FILLS)}, or a folder of photos or textures"
    return setting(default, click.STRING, f"{text} {choices}.", BLENDING)


def _blend_weight(default: float, image: str) -> Any:
    return setting(default, SHARE, f"The new {image}'s share; the shot has the rest.", BLENDING)


@dataclass(frozen=True)
class Style(Settings):
    """How scenes look. `make_style` starts from a named set of these."""

    section = "Style"

    layout: tuple[str, ...] = setting(
        ("scatter",),
        Several(click.Choice(list(LAYOUTS)), name="|".join(LAYOUTS)),
        "How things are arranged. Of several, each scene gets one at random.",
    )
    size: tuple[int, int] = setting(
        (640, 480), Several(click.IntRange(32, MAX_SIDE), "x", 2), "Width and height of a scene."
    )
    scale: tuple[float, float] = setting(
        (0.14, 0.52),
        Span(Number(0.01, 2)),
        "Size of an object, as a share of the scene's shorter side. Match it to your camera:"
        " no setting matters more.",
    )
    objects: tuple[int, int] = setting(
        (12, 18), COUNTS, "Objects in a scene. One that finds no room is left out."
    )
    distractor_count: tuple[int, int] = setting((12, 20), COUNTS, "Unlabelled things in a scene.")
    distractor_size: tuple[float, float] = setting(
        (0.25, 0.85),
        Span(Number(0.01, 1)),
        "A distractor's size, over an object's. A detector's false hits are mostly small.",
    )
    made_distractors: bool = setting(True, click.BOOL, "Also make distractors, needing no input.")
    remix: float = setting(
        0.8, SHARE, "Share of backgrounds made of four photos, turned and recoloured."
    )
    empty: float = setting(0.02, SHARE, "Share of scenes that have no object.")
    class_weights: dict[str, float] | None = setting(
        None, PerName(Number(0, 1e6)), "How often each class appears; unnamed ones have 1."
    )
    real_sizes: dict[str, float] | None = setting(
        None,
        PerName(Number(0, min_open=True)),
        "Each class's longest side, in any one unit. Sizes in a scene then keep their ratios,"
        " and --scale is that of the largest.",
    )
    elevation: tuple[float, float] | None = setting(
        None, Span(Number(-90, 90)), "Use only views from these camera heights, in degrees."
    )
    azimuth: tuple[float, float] | None = setting(
        None, Span(Number(-360, 720)), "Use only views from these sides, in degrees: -45-45."
    )
    tilt: tuple[float, float] | None = setting(
        None,
        Span(Number(5, 90)),
        "Degrees by which a table's camera looks down; 90 is a conveyor. If unset, as filmed.",
    )
    front: dict[str, float] | None = setting(
        None,
        PerName(Number(-360, 360)),
        "The azimuth that shows each class's front; if unset, its widest printed face.",
    )
    rotation: tuple[float, float] = setting(
        (-35, 35), Span(Number(-180, 180)), "Rotation in the image plane, in degrees."
    )
    any_way_up: float = setting(
        0, SHARE, "Share of things that get any rotation instead. On a table they lie down."
    )
    stretch: float = setting(0.12, Number(0, 1), "Largest change of an object's aspect ratio.")
    mirror: bool = setting(False, click.BOOL, "Flip half the objects. It reverses print.")
    paper_transforms: bool = setting(
        False, click.BOOL, "Apply the 22 combinations of the paper's six transforms in turn."
    )
    occlusion: float = setting(0.6, Number(0, 0.95), "Largest share of an object that is hidden.")
    truncation: float = setting(0.3, Number(0, 0.95), "Largest share of it outside the frame.")
    boxes: str = setting(
        "visible",
        click.Choice(["visible", "whole"]),
        "Whether a box holds an object's visible pixels, or its hidden ones too.",
    )
    edges: tuple[str, ...] = setting(
        ("hard", "soft", "feathered", "blurred"),
        Several(click.Choice(["hard", "soft", "feathered", "blurred"])),
        "Ways to blend an object's edge; each object gets one at random.",
    )
    exposure: float = setting(0.6, Number(0, 4), "Largest change of an object's light, in stops.")
    colour: float = setting(
        0.15, Number(0, 1), "Largest colour cast; saturation varies twice that."
    )
    tints: dict[str, tuple[float, ...]] | None = setting(
        None,
        PerName(Several(Number(0, MAX_TINT), ":", 3)),
        "Each class's gains in red, green and blue, from its capture's light to the scenes':"
        " cup=0.8:0.9:0.7.",
    )
    relight: float = setting(0.5, SHARE, "Share of a model's views that get new lamps.")
    contrast: float = setting(0.8, Number(0, 4), "Largest rise in an object's contrast, in stops.")
    gamma: float = setting(0.25, Number(0, 2), "Largest change of a scene's gamma, as a logarithm.")
    shadows: float = setting(0.5, SHARE, "How often things cast a shadow, as a share of them.")
    blur: float = setting(1.4, Number(0, 20), "Largest camera blur: a Gaussian's sigma, in pixels.")
    noise: float = setting(6, Number(0, 64), "Largest sensor noise: its sigma, in grey levels.")
    jpeg: tuple[int, int] = setting((80, 95), Span(click.IntRange(1, 100)), "JPEG quality.")
    foreground: str = _blend_source("unaltered", "The objects' new texture, to teach a category:")
    background: str = _blend_source("scene", "The new backdrop: scene (a photo of --backgrounds),")
    shadow: str = _blend_source("scene", "What a shadow is filled with: scene (darkened),")
    foreground_weight: float = _blend_weight(0.5, "texture")
    background_weight: float = _blend_weight(1, "backdrop")
    shadow_weight: float = _blend_weight(1, "shadow")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.paper_transforms and not self.is_scatter:
            cause = "only scatter can apply the paper's transforms"
            raise GddneError("--layout", cause, "Use another --style, or leave out --layout.")

    @property
    def is_scatter(self) -> bool:
        return set(self.layout) == {"scatter"}

    def weight_of(self, component: str) -> float:
        """The new image's share in the foreground, the background or the shadow."""
        unaltered = getattr(self, component) == "unaltered"
        return 0.0 if unaltered else getattr(self, f"{component}_weight")

    @property
    def needs_shots(self) -> bool:
        """Whether the untouched photo shows outside the object."""
        in_shadows = self.shadows > 0 and self.weight_of("shadow") < 1
        return in_shadows or self.weight_of("background") < 1


_PLAIN = {"made_distractors": False, "empty": 0, "stretch": 0, "jpeg": 92} | dict.fromkeys(
    ("remix", "exposure", "relight", "contrast", "colour", "gamma", "shadows", "blur", "noise"), 0
)
STYLES: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": _PLAIN
    | {"objects": 1, "distractor_count": 0, "paper_transforms": True, "scale": (0.2, 0.4)}
    | {"rotation": 0, "truncation": 0, "edges": "soft"},
    "paste": _PLAIN
    | {"objects": (1, 4), "distractor_count": (2, 4), "scale": (0.15, 0.45)}
    | {"rotation": (-30, 30), "edges": "soft", "distractor_size": 1},
}


def make_style(name: str | None = None, file: Path | None = None, **overrides: Any) -> Style:
    """A named style as it suits its layout, changed by a settings file and then by `overrides`."""
    saved = Style.from_file(Path(file), also=("style",)) if file else {}
    origin = "--style" if name or not file else file
    name = str(name or saved.get("style", "default")).lower()
    if name not in STYLES:
        raise GddneError(origin, f"there is no style {name!r}", f"Use {', '.join(STYLES)}.")
    saved.pop("style", None)
    layout, *others = set(Style(**STYLES[name] | saved | overrides).layout)
    return Style(**STYLES[name] | ({} if others else LAYOUTS[layout]) | saved | overrides)
