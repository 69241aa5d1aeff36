"""`repro demo`: film two built-in products, then run the same stages as for any capture."""

from pathlib import Path

from gddne.repro.build import Recipe, build
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.demo.products import film_products, paint_backgrounds
from gddne.repro.train.settings import TrainSettings
from gddne.runtime.console import say
from gddne.runtime.errors import GddneError
from gddne.runtime.files import entries, locked, write_file
from gddne.runtime.jobs.settings import Job
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style

BEGUN, FILMED = ".demo", ".done"


def demo(out: Path, device: str = "auto") -> Path:
    """Film two built-in products into `out`, build them, and return the dataset's folder."""
    out = Path(out)
    if out.is_dir() and entries(out) and not (out / BEGUN).exists():
        raise GddneError(out, "it has files that the demo did not write", "Choose another --out.")
    footage, backgrounds = out / "footage", out / "backgrounds"
    with locked(out / ".lock"):
        write_file(out / BEGUN, "")
        if not (footage / FILMED).exists():
            say(f"Filming two products on a simulated turntable, into {footage}")
            film_products(footage)
            paint_backgrounds(backgrounds, 24)
            write_file(footage / FILMED, "")
    recipe = Recipe(
        SceneSettings(device=device, backgrounds=backgrounds),
        capture=CaptureSettings(matting="colour"),  # which needs no download
        train=TrainSettings(iterations=20, device=device),
        # Fewer and larger things than the default, on whole photos, for a preview that reads well.
        style=Style(objects=(3, 6), distractor_count=(1, 3), scale=(0.28, 0.52), blur=0.6, remix=0),
        job=Job(count=200),
    )
    return build(footage, out, recipe)
