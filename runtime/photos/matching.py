"""Which photo a label file means, where several folders may hold one of that name."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from gddne.runtime.errors import GddneError
from gddne.runtime.files import name_key
from gddne.runtime.images import IMAGE_SUFFIXES

IMAGE_FOLDERS = frozenset({"images", "jpegimages", "img", "imgs"})
LABEL_FOLDERS = frozenset({"labels", "annotations", "ann", "labelme"})
# Such a name says what kind of file a folder holds, and not which pictures.
GENERIC = IMAGE_FOLDERS | LABEL_FOLDERS | {"photos", "data", "default", "", ".", ".."}
SPLITS = frozenset({"train", "val", "test"})
SPLIT = re.compile(r"(?<![a-z])(train|val|test)(id|ing|idation)?\d*(?![a-z])")
# Label Studio puts a number before a name, and Roboflow one after it.
ADDED = re.compile(
    rf"^[0-9a-f]{{8}}-|[._]({'|'.join(s[1:] for s in IMAGE_SUFFIXES)})(\.rf\.\w+)?\b"
)


def split_in(name: str) -> str | None:
    found = {match[1] for match in SPLIT.finditer(name.lower())}
    return found.pop() if len(found) == 1 else None


def loose_stem(name: str) -> str:
    """What stays of a photo's name when tools upload, escape, convert and export it."""
    return re.sub(r"[\W_]+", "", ADDED.sub("", name_key(unquote(name))))


def _tags(folder: str) -> tuple[str, ...]:
    """The names in a path that tell one folder of a set from another."""
    names = (name for name in name_key(folder).split("/") if name not in GENERIC)
    return tuple(match[1] if (match := SPLIT.fullmatch(name)) else name for name in names)


def _mentions(name: str) -> set[str]:
    """The tags that a name such as instances_day_2 may refer to."""
    words = re.split(r"([_. -]+)", name_key(name))
    runs = (
        "".join(words[a : b + 1]) for a in range(0, len(words), 2) for b in range(a, len(words), 2)
    )
    return {tag for run in runs for tag in _tags(run)}


class Match(NamedTuple):
    photo: Path
    is_sure: bool  # False if the label file may mean a photo that is not here


class Fit(NamedTuple):
    """How well a folder of photos fits what a label file says. The largest wins."""

    exact: bool  # the path that the file gives leads there
    parallel: bool  # the paths differ only in names such as images and labels
    shared: int  # tags that both have
    plausible: bool  # False if the file names another folder, which is missing, or another name


class PhotoIndex:
    """An index of photos by name."""

    def __init__(self, photos: Iterable[Path]) -> None:
        self._by_name: dict[str, list[tuple[str, Path]]] = defaultdict(list)
        self._by_stem: dict[str, list[tuple[str, Path]]] = defaultdict(list)
        self._folders: set[str] = set()
        for photo in photos:
            folder, _, name = photo.as_posix().rpartition("/")
            self._folders.add(folder)
            self._by_name[key := name_key(name)].append((folder, photo))
            self._by_stem[key.rpartition(".")[0]].append((folder, photo))
        self._fit, self._scope = cache(self._work_out_fit), cache(self._work_out_scope)

    @cached_property
    def _by_loose_stem(self) -> dict[str, list[tuple[str, Path]]]:
        found: dict[str, list[tuple[str, Path]]] = defaultdict(list)
        for name, photos in self._by_name.items():
            found[loose_stem(name)] += photos
        return found

    def of_entries(self, file: Path, names: Sequence[str]) -> list[Match | None]:
        """The photo for each of the `names` that one label file lists."""
        folder, found = file.parent.as_posix(), []
        for path in names:
            said, _, name = path.replace("\\", "/").rpartition("/")
            namesakes = self._by_name.get(name_key(name), [])
            found.append(self._best(file, name, (folder, file.stem, said), namesakes))
        # If some of its photos lie where it says, one that lies elsewhere may be a namesake.
        placed = any(best[1].parallel for best in found if best)
        return [
            best and Match(best[0], best[1].plausible and (best[1].parallel or not placed))
            for best in found
        ]

    def of_files(self, files: Sequence[Path]) -> list[Match | None]:
        """The photo for each of one folder's label files, which are named after their photos."""
        said, found = (files[0].parent.as_posix(), "", ""), []
        for file in files:
            key = name_key(stem := file.stem)
            namesakes = self._by_stem.get(key) or self._by_name.get(key, [])
            found.append(self._best(file, stem, said, namesakes))
        # If some lie with their photos, the rest are of photos that were deleted.
        placed = any(best[1].parallel for best in found if best)
        return [
            Match(best[0], best[1].plausible) if best and (best[1].parallel or not placed) else None
            for best in found
        ]

    def _best(
        self, file: Path, name: str, said: tuple[str, str, str], namesakes: list[tuple[str, Path]]
    ) -> tuple[Path, Fit] | None:
        if not namesakes:  # one of nearly that name may be meant, which is for the user to say
            near = self._by_loose_stem.get(loose_stem(name), [])
            doubts = ((photo, fit) for folder, photo in near if (fit := self._fit(*said, folder)))
            return next(((photo, fit._replace(plausible=False)) for photo, fit in doubts), None)
        fits = [(photo, fit) for folder, photo in namesakes if (fit := self._fit(*said, folder))]
        if len(fits) > 1:
            fits.sort(key=lambda each: each[1], reverse=True)
            if fits[0][1] == fits[1][1] and fits[0][1].plausible:
                cause = f"its {name} could be {fits[0][0]} or {fits[1][0]}"
                remedy = "Put the labels in their photos' folder, with no namesake beside them."
                raise GddneError(file, cause, remedy)
        return fits[0] if fits else None

    def _work_out_scope(self, folder: str) -> tuple[str, frozenset[str]]:
        """The nearest folder from here up that has photos at any depth, and their folders' tags."""
        while not (below := [f for f in self._folders if f"{f}/".startswith(f"{folder}/")]):
            if not folder:
                break
            folder = folder.rpartition("/")[0]
        return folder, frozenset(tag for each in below for tag in _tags(each[len(folder) :]))

    def _work_out_fit(self, folder: str, stem: str, said: str, photos: str) -> Fit | None:
        """How well the folder `photos` fits, or None if it is ruled out.

        The label file lies in `folder`, is called `stem`, and gives its photo's folder as `said`.
        """
        if Path(os.path.normpath(Path(folder, said))) == Path(photos):
            return Fit(True, True, 0, True)
        scope, known = self._scope(folder)
        if not f"{photos}/".startswith(f"{scope}/"):
            return None
        own, way = _tags(photos[len(scope) :]), folder[len(scope) :]
        # Under labels/ the folders are named as the photos' are. Other names may only hint at one.
        parts = name_key(way).split("/")
        mirrored = next((parts[n:] for n, part in enumerate(parts) if part in LABEL_FOLDERS), [])
        stated = _tags("/".join([*mirrored, said]))
        named = set(stated) & (known | SPLITS)
        if not named:
            named = {tag for name in (*parts, stem) for tag in _mentions(name)} & (known | SPLITS)
        splits, folders = named & SPLITS, named - SPLITS
        is_another_split = splits and SPLITS & set(own) and splits.isdisjoint(own)
        if is_another_split or (folders and folders.isdisjoint(own)):
            return None
        shared = len(named & set(own))
        plausible = not (
            set(stated[-1:]) - SPLITS - set(own) and set(own[-1:]) - SPLITS - set(stated)
        )
        return Fit(False, own == stated and bool(stated or not named), shared, plausible)
