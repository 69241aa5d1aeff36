"""Finding real photos, and the labels that belong to each."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from gddne.runtime.cache import cached
from gddne.runtime.classes import matching_class
from gddne.runtime.console import say
from gddne.runtime.digests import file_digests
from gddne.runtime.errors import GddneError
from gddne.runtime.images import check_decoder, image_size_wh
from gddne.runtime.labels.label import ImageLabels
from gddne.runtime.photos.label_files import REMEDY, LabelFiles
from gddne.runtime.photos.merge import LabelRecord, check_on_photo, merged
from gddne.runtime.photos.photo import Photo
from gddne.runtime.photos.stand_masks import check_stand_masks, stand_masks_of
from gddne.runtime.photos.surroundings import Surroundings

NO_OBJECT = ImageLabels("", (1, 1), (), ())


@contextmanager
def _without_collecting_garbage() -> Iterator[None]:
    """The collector would scan all the labels read so far again and again, and free none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collecting_garbage()
def find_photos(folder: Path, default_names: Sequence[str] | None = None) -> list[Photo]:
    """Every picture under `folder`, with its labels. Copies of one file count once.

    YOLO's numbers mean `default_names` if no list of classes lies with them.
    """
    around = Surroundings(Path(os.path.normpath(folder.absolute())))
    files = LabelFiles(around, default_names)
    if not files.records and folder.resolve() != around.folder:  # a link into a labelled set
        linked = Surroundings(folder.resolve())
        if (theirs := LabelFiles(linked, default_names)).records:
            around, files = linked, theirs
    for path in {path.suffix: path for path in around.photos}.values():
        check_decoder(path)
    _refuse_mask_images(around, files)
    copies: dict[str, list[Path]] = {}
    for path, digest in zip(around.photos, file_digests(around.photos)):
        copies.setdefault(digest or str(path), []).append(path)
    masks = stand_masks_of(around.photos, around.stand_masks)
    labelled_folders = _laid_out_for_ultralytics(files.records)
    photos, records = [], {}
    for digest, paths in copies.items():
        records[digest] = [record for path in paths for record in files.records.get(path, ())]
        path = next((path for path in paths if path in files.records), paths[0])
        mask = next((masks[path] for path in paths if path in masks), None)
        empty = any(str(path).startswith(labelled_folders) for path in paths)
        photos.append(Photo(path, digest, NO_OBJECT if empty else None, mask))
    sizes = _sizes([p for p in photos if p.stand_mask or _needs_size(records[p.digest])])
    photos = [_with_labels(p, records[p.digest], sizes.get(p.digest)) for p in photos]
    check_stand_masks({p.stand_mask: sizes.get(p.digest) for p in photos if p.stand_mask})
    if labelled := sum(photo.annotation is not None for photo in photos):
        count = f"{labelled:,} of its {len(photos):,} photos have labels"
        say(f"{folder}: {'; '.join([count, *list(files.numberings)[:3]])}.")
    return photos


def _refuse_mask_images(around: Surroundings, files: LabelFiles) -> None:
    photos = around.photos if around.mask_images else ()
    unlabelled = {photo.stem.lower() for photo in photos if photo not in files.records}
    for mask, stem in around.mask_images.items():
        if stem in unlabelled:
            cause = "it is a photo's only label, and gddne does not read labels from images"
            remedy = f"{REMEDY} If it shows where objects may stand, name it PHOTO.mask.png."
            raise GddneError(mask, cause, remedy)


def _laid_out_for_ultralytics(records: dict[Path, list[LabelRecord]]) -> tuple[str, ...]:
    """The folders, such as images/val/, in which a photo with no label file shows no object."""
    images, labels, found = f"{os.sep}images{os.sep}", f"{os.sep}labels{os.sep}", set()
    for photo, own in records.items():
        top, middle, rest = str(photo).rpartition(images)
        label_file = f"{top}{labels}{rest.rpartition('.')[0]}.txt"
        if middle and any(str(record.file) == label_file for record in own):
            found.add(top + images + rest[: rest.find(os.sep) + 1])
    return tuple(found)


def _needs_size(records: list[LabelRecord]) -> bool:
    return len(records) > 1 or any(record.annotation.size_wh != (1, 1) for record in records)


def _sizes(photos: list[Photo]) -> dict[str, tuple[int, int]]:
    def size(photo: Photo) -> tuple[int, int] | None:
        with suppress(GddneError):  # it is reported when it is decoded
            return image_size_wh(photo.path)
        return None

    sizes = cached(size, photos, [photo.digest for photo in photos], "sizes")
    return {photo.digest: (wh[0], wh[1]) for photo, wh in zip(photos, sizes) if wh}


def _with_labels(photo: Photo, records: list[LabelRecord], size: tuple[int, int] | None) -> Photo:
    if not records:
        return photo
    records = [check_on_photo(record, photo.path, size) for record in records]
    whole = merged(records, photo.path, size) if size and records[1:] else records[0].annotation
    return Photo(photo.path, photo.digest, whole, photo.stand_mask)


def with_classes(photos: list[Photo], classes: Sequence[str], folder: Path) -> list[Photo]:
    """The photos, with names spelt as in `classes`. Labels of other classes are dropped."""
    unknown, result = set(), []

    @cache
    def respelt(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(matching_class(name, classes, folder) or "" for name in names)

    for photo in photos:
        if (old := photo.annotation) and (names := respelt(old.classes)) != old.classes:
            unknown |= {photo.name_of(label) for label in old.labels if not names[label.category]}
            labels = tuple(label for label in old.labels if names[label.category])
            photo = replace(photo, annotation=replace(old, labels=labels, classes=names))
        result.append(photo)
    if unknown:
        say(f"{folder}: labels of {', '.join(sorted(unknown))} match no class, and are left out.")
    return result
