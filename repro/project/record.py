"""What a project's last build used and made."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from gddne.repro.project.captures import CAPTURES, DONE
from gddne.runtime.console import say
from gddne.runtime.digests import fingerprint
from gddne.runtime.errors import GddneError
from gddne.runtime.files import find_files, read_json, read_text, write_file, write_json

LAST_BUILD = ".last-build.json"
LABELLER_PHOTOS = "backgrounds", "distractors", "real_train"  # which `repro label` uses again
CAMERA = "camera"  # begins the name of a folder of model-labelled frames


def mark_done(folder: Path) -> None:
    write_file(folder / DONE, fingerprint(folder, find_files(folder)))


def is_untouched(folder: Path) -> bool:
    """Whether nobody has added or edited a file since it was marked."""
    done = folder / DONE
    return done.exists() and read_text(done) == fingerprint(folder, find_files(folder))


@dataclass(frozen=True)
class LastBuild:
    """A project of gddne 0.1.0 has no record, so all of this is empty for it."""

    captures: dict[str, str] = field(default_factory=dict)  # each stem's folder
    dataset: str = ""
    camera: str = ""  # the folder of model-labelled frames
    paths: dict[str, str] = field(default_factory=dict)  # of inputs, absolute, by setting

    @classmethod
    def of(cls, project: Path) -> LastBuild:
        if not any(project.glob(f"{CAPTURES}/*/{DONE}")):
            raise GddneError(project, "it is not a project", "Name the --out of a `repro build`.")
        return cls(**read_json(path)) if (path := project / LAST_BUILD).exists() else cls()

    def save(self, project: Path) -> None:
        write_json(project / LAST_BUILD, asdict(self))

    def path(self, setting: str) -> Path | None:
        path = Path(self.paths[setting]) if setting in self.paths else None
        if path and not path.exists():
            say(f"{path}, which the last build used, is gone. It is left out.")
            return None
        return path

    def cutouts(self, project: Path) -> list[Path]:
        """Sources for every capture. With no record, each is the newest of its name."""
        done = sorted(project.glob(f"{CAPTURES}/*/{DONE}"), key=lambda path: path.stat().st_mtime)
        newest = {path.parent.name.rpartition("-")[0]: path.parent.name for path in done}
        return [
            project / CAPTURES / work / "cutouts" for work in (self.captures or newest).values()
        ]
