"""Which of the user's photos a job uses for what, with no photo in both splits."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from gddne.runtime.console import say
from gddne.runtime.digests import file_digests
from gddne.runtime.errors import GddneError
from gddne.runtime.files import digest
from gddne.runtime.photos.find import Photo, find_photos, with_classes
from gddne.runtime.scenes.backgrounds import Deck, by_content, make_decks
from gddne.runtime.scenes.blend import COMPONENTS
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import FILLS, Style


class Photos:
    """The backgrounds, textures and real photos of a job."""

    def __init__(self, classes: list[str], settings: SceneSettings, style: Style) -> None:
        self.classes, self.settings = classes, settings
        self.decks: dict[str, Deck] = {}
        self.digests: dict[str, str] = {}
        real_val, real_train = self._real("real_val"), self._real("real_train")
        for key in real_val.keys() & real_train.keys():
            cause = "it is in both --real-train and --real-val, which would flatter the score"
            raise GddneError(real_val[key].path, cause, "Keep it in one of them.")
        real = real_val | real_train
        self.real = {"train": list(real_train.values()), "val": list(real_val.values())}
        if settings.real_train:
            (self.decks["real"],) = make_decks(self.real["train"], settings.real_train, 0, 0)

        self.val = 0 if real_val else settings.val
        folders = {
            name: Path(source)
            for name in COMPONENTS
            if (source := getattr(style, name)) not in (*FILLS, "scene")
        }
        if style.foreground == "scene":
            raise GddneError("--foreground", "scene is no source for it", "Name the folder.")
        self.folders = [*folders.values(), settings.backgrounds, settings.distractors]
        self.folders += settings.real_val, settings.real_train
        behind = folders.pop("background", settings.backgrounds)
        for name, folder in folders.items():
            photos = self._find(name, folder, labelled=False)
            (self.decks[name],) = make_decks(list(photos.values()), folder, 0, settings.seed)
        if style.background not in FILLS:
            if behind is None:
                raise GddneError("--backgrounds", "it is missing", "Name a folder of photos.")
            every = self._find("backgrounds", behind)
            found = [photo for key, photo in every.items() if key not in real]
            if not found and (found := [every[key] for key in every if key in real_train]):
                self.val = 0  # they are all training photos
            self.decks |= zip(("train", "val"), make_decks(found, behind, self.val, settings.seed))
            if self.val and "val" not in self.decks:
                say(f"{behind} has one photo, which two splits cannot share: no validation split.")
                self.val = 0

    def _find(self, role: str, folder: Path, labelled: bool = True) -> dict[str, Photo]:
        numbered = self.classes if self.settings.classes or len(self.classes) == 1 else None
        photos = find_photos(folder, numbered)
        photos = with_classes(photos, self.classes, folder) if labelled else photos
        unique = by_content(photos)
        self.digests[role] = digest(
            *(
                f"{key}{photo.marks}{photo.stand_mask and file_digests([photo.stand_mask])}"
                for key, photo in unique.items()
            )
        )
        return unique

    def _real(self, role: str) -> dict[str, Photo]:
        if not (folder := getattr(self.settings, role)):
            return {}
        found = self._find(role, folder)
        labelled = {key: photo for key, photo in found.items() if photo.marks is not None}
        if not any(photo.marks for photo in labelled.values()):
            cause = f"it has no YOLO or COCO label of {', '.join(self.classes[:5])}"
            raise GddneError(folder, cause, "Classes are matched by name: check the spelling.")
        if len(labelled) < len(found):
            say(f"{folder}: {len(found) - len(labelled)} photos have no labels, and are left out.")
        counts = Counter(mark.name for photo in labelled.values() for mark in photo.marks or ())
        say(f"{folder}: {', '.join(f'{counts[name]:,} {name}' for name in self.classes)}")
        return labelled

    def all(self) -> Iterator[Photo]:
        yield from (photo for deck in self.decks.values() for photo in deck.photos)
        yield from self.real["val"]
