"""Which of the user's photos a job uses for what, with nothing of validation in training."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from gddne.runtime.console import quiet, say
from gddne.runtime.digests import file_digests
from gddne.runtime.errors import GddneError
from gddne.runtime.files import digest
from gddne.runtime.photos.clips import frames_in, is_video
from gddne.runtime.photos.find import find_photos, with_classes
from gddne.runtime.photos.photo import Photo
from gddne.runtime.photos.split import split, without_lookalikes
from gddne.runtime.scenes.backgrounds import PhotoPool, make_pool
from gddne.runtime.scenes.effects.blend import COMPONENTS
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import FILLS, Style


class Photos:
    """The backgrounds, textures and real photos of a job."""

    def __init__(
        self, classes: list[str], settings: SceneSettings, style: Style, frames: Path | None = None
    ) -> None:
        """`frames` are model-labelled photos that join training, and need show no object."""
        if style.foreground == "scene":
            raise GddneError("--foreground", "scene is no source for it", "Name the folder.")
        textures = {
            name: Path(source)
            for name in COMPONENTS
            if (source := getattr(style, name)) not in (*FILLS, "scene")
        }
        self.folders = [*textures.values(), settings.backgrounds, settings.distractors]
        self.folders += settings.real_val, settings.real_train
        self.classes, self.settings = classes, settings
        self.pools: dict[str, PhotoPool] = {}
        self.digests: dict[str, str] = {}
        self.real = {"train": self._real(settings.real_train), "val": self._real(settings.real_val)}
        self.val = 0 if self.real["val"] else settings.val
        self._check_real_photos()
        with quiet():  # whoever labelled them has told of them
            own = with_classes(self._find(frames), classes, frames) if frames else []
        self.real["train"] += own
        if folder := settings.real_train or frames:
            self._add_pool("real", self.real["train"], folder)
        backgrounds, held = textures.pop("background", settings.backgrounds), self.real["val"]
        if style.background not in FILLS:
            if not (folder := backgrounds or frames):
                raise GddneError("--backgrounds", "it is missing", "Name a folder of photos.")
            held = self._add_backgrounds(self._places(folder) if backgrounds else own, folder)
        for name, folder in textures.items():
            unlabelled = [Photo(photo.path, photo.digest) for photo in self._find(folder)]
            self._add_pool(name, _apart_from(held, unlabelled, folder), folder)
            self.digests[name] = _digest(self.pools[name].photos)
        self.digests |= {
            f"real_{name}": _digest(some, in_order=True) for name, some in self.real.items() if some
        }

    def _find(self, folder: Path) -> list[Photo]:
        numbered = self.classes if self.settings.classes or len(self.classes) == 1 else None
        return find_photos(folder, numbered)

    def _add_pool(self, name: str, photos: list[Photo], folder: Path) -> None:
        self.pools[name] = make_pool(photos, folder, self.settings.seed)

    def _real(self, folder: Path | None) -> list[Photo]:
        if not folder:
            return []
        found = with_classes(self._find(folder), self.classes, folder)
        labelled = [photo for photo in found if photo.annotation is not None]
        counts = Counter(photo.name_of(label) for photo in labelled for label in photo.labels)
        if not counts:
            cause = f"it has no label of {', '.join(self.classes[:5])}"
            raise GddneError(folder, cause, "Classes are matched by name: check the spelling.")
        if len(labelled) < len(found):
            say(f"{folder}: {len(found) - len(labelled)} photos have no labels, and are left out.")
        say(f"{folder}: {', '.join(f'{counts[name]:,} {name}' for name in self.classes)}")
        return labelled

    def _check_real_photos(self) -> None:
        for photo in self.real["val"]:
            if photo.is_model_labelled:
                cause = "a model made its labels, so a score on them would mean nothing"
                raise GddneError(photo.path, cause, "Correct them in a labelling tool first.")
        if not (folder := self.settings.real_train):
            return
        training = {photo.digest for photo in self.real["train"]}
        if in_both := [photo.path for photo in self.real["val"] if photo.digest in training]:
            cause = "it is in both --real-train and --real-val, which would flatter the score"
            raise GddneError(in_both[0], cause, "Keep it in one of them.")
        self.real["train"] = _apart_from(self.real["val"], self.real["train"], folder)

    def _places(self, source: Path) -> list[Photo]:
        """The photos in a folder of backgrounds, and frames of its videos."""
        if source.is_file() and is_video(source):
            return frames_in(source)
        photos = with_classes(self._find(source), self.classes, source)
        # Beside labelled photos, a video is likely to show the same objects, with no labels.
        return photos if any(photo.labels for photo in photos) else photos + frames_in(source)

    def _add_backgrounds(self, places: list[Photo], folder: Path) -> list[Photo]:
        """Split the backgrounds into two pools, and return the photos that validation shows."""
        real = self.real["train"]
        every = _apart_from(self.real["val"], places, folder)
        in_real = {photo.digest for photo in real}
        own = [photo for photo in every if photo.digest not in in_real]
        own = _without_unlabelled_copies(own, real, folder)
        unchecked = [photo for photo in own if photo.is_model_labelled]
        train, val = split([p for p in own if not p.is_model_labelled], self.val, real + unchecked)
        train += unchecked
        if every and not train:  # they are all real training photos, or copies of those
            train = real
        self._add_pool("train", train, folder)
        if val:
            self._add_pool("val", val, folder)
        elif self.val:
            say(
                f"{folder} has no photo unlike those that training uses, so validation scenes"
                " get a made background. Add photos of other places, or pass --real-val."
            )
        self.digests["backgrounds"] = digest(_digest(train), _digest(val))
        return self.real["val"] or val

    def all(self) -> Iterator[Photo]:
        yield from (photo for pool in self.pools.values() for photo in pool.photos)
        yield from self.real["val"]


def _digest(photos: Sequence[Photo], in_order: bool = False) -> str:
    photos = photos if in_order else sorted(photos, key=lambda photo: photo.digest)
    masks = iter(file_digests([photo.stand_mask for photo in photos if photo.stand_mask]))
    return digest(*(p.labelled_digest + (next(masks) if p.stand_mask else "") for p in photos))


def _apart_from(validation: list[Photo], photos: list[Photo], folder: Path) -> list[Photo]:
    kept = without_lookalikes(photos, validation)
    if photos and not kept:
        cause = "all its photos show what validation photos show, which would flatter the score"
        raise GddneError(folder, cause, "Take the photos for validation at another time or place.")
    _say_left_out(photos, kept, folder, "show what a validation photo shows")
    return kept


def _without_unlabelled_copies(photos: list[Photo], real: list[Photo], folder: Path) -> list[Photo]:
    """Such a copy would teach the objects in it as background."""
    unlabelled = [photo for photo in photos if photo.annotation is None]
    labelled = [photo for photo in photos + real if photo.labels]
    if len(distinct := without_lookalikes(unlabelled, labelled)) == len(unlabelled):
        return photos
    copies = {photo.path for photo in unlabelled} - {photo.path for photo in distinct}
    kept = [photo for photo in photos if photo.path not in copies]
    _say_left_out(photos, kept, folder, "are unlabelled copies of labelled ones")
    return kept


def _say_left_out(photos: list[Photo], kept: list[Photo], folder: Path, why: str) -> None:
    if count := len(photos) - len(kept):
        paths = {photo.path for photo in kept}
        first = next(photo.path.name for photo in photos if photo.path not in paths)
        say(f"{folder}: {count:,} photos, such as {first}, {why}, and are left out.")
