"""A ring: the files that one camera position gave."""

from dataclasses import dataclass, replace
from pathlib import Path

from gddne.runtime.console import say
from gddne.runtime.errors import GddneError
from gddne.runtime.photos.clips import is_video


@dataclass(frozen=True)
class Ring:
    """A video, or stills. Loose photos and hand-held clips are unposed: they have no elevation."""

    files: tuple[Path, ...]
    elevation: float | None
    azimuths: tuple[float, ...] | None = None  # where the files state them
    blank: Path | None = None
    stated: bool = True  # the user calls it a turn, by an angle in a name, a table or a flag

    @property
    def is_video(self) -> bool:
        return is_video(self.files[0])

    @property
    def is_posed(self) -> bool:
        return self.elevation is not None

    @property
    def path(self) -> Path:
        """What a message about the whole ring names."""
        return self.files[0] if self.is_video else self.files[0].parent

    @property
    def label(self) -> str:
        if self.is_posed and self.stated:
            return f"el{self.elevation:02g}"
        return self.files[0].name if self.is_video else "photos"

    def summary(self) -> str:
        count, ends = len(self.files), f"{self.files[0].name} to {self.files[-1].name}"
        if self.is_video:
            reading = (
                f"the video {self.files[0].name}" if self.is_posed and self.stated else "a video"
            )
        elif not self.is_posed:
            reading = f"{count} in no order"
        elif self.azimuths:
            reading = f"{count} stills at the azimuths that they state"
        elif self.stated:
            reading = f"{count} stills as one even turn, {ends}"
        else:
            reading = ends if count > 1 else self.files[0].name
        return f"{self.label}: {reading}" + (f", with {self.blank.name}" if self.blank else "")

    def unposed(self, fault: GddneError) -> Ring:
        """The ring without its pose, since it is no turn. Raises if the user called it one."""
        if self.stated:
            remedy = f"{fault.remedy} For cut-outs alone, pass --unposed."
            raise GddneError(fault.subject, fault.cause, remedy)
        say(f"  {self.label}: cut-outs only, since {fault.cause}.")
        say(f"    To train a model too: {fault.remedy[0].lower()}{fault.remedy[1:]}")
        return replace(self, elevation=None)
