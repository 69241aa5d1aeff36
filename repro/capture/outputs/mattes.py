"""The folder where users find each frame's matte, and hand back the ones that they corrected."""

from pathlib import Path

import numpy as np

from gddne.repro.capture.footage.shots import Shot
from gddne.repro.capture.manifest import MATTE_MANIFEST, read_manifest, write_manifest
from gddne.repro.capture.masks import border_of
from gddne.repro.capture.matting.cutout import Cutout
from gddne.repro.version1 import sampled_fingerprint
from gddne.runtime.digests import fingerprint
from gddne.runtime.errors import GddneError
from gddne.runtime.files import digest, find_files, write_file
from gddne.runtime.images import IMAGE_SUFFIXES, encode_image, read_mask
from gddne.runtime.photos.clips import is_video

# Ends every file that we write here. Decoders ignore it and editors drop it, and since it holds
# the digest of what precedes it, the file alone tells whether it is still as we wrote it.
CHECKSUM_TAG = b"gddne:"
CHECKSUM_BYTES = len(CHECKSUM_TAG) + len(digest())
INVERTED_BORDER = 230  # mean level around the edge of a matte that is black on white


class MatteFolder:
    """Any picture in it that is not exactly as capture wrote it is the user's, and is only read."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.used = folder, set[Path]()
        files = find_files(folder, IMAGE_SUFFIXES) if folder.exists() else []
        self.stale = {path for path in files if _is_unedited(path.read_bytes())}
        theirs = sorted(set(files) - self.stale, key=lambda path: path.suffix.lower() == ".png")
        self.theirs = {path.with_suffix(""): path for path in theirs}
        self.manifest = read_manifest(folder / MATTE_MANIFEST)  # the footage behind each matte

    def path_of(self, shot: Shot) -> Path | None:
        """The user's matte for this shot, if there is one."""
        return self.theirs.get((self.folder / shot.name).with_suffix(""))

    def read(self, shot: Shot, photo: np.ndarray) -> np.ndarray | None:
        if (path := self.path_of(shot)) is None:
            return None
        self.used.add(path)
        mask = np.ascontiguousarray(np.rot90(read_mask(path), shot.quarter_turns))
        if mask.shape != photo.shape[:2]:
            sizes = *mask.shape[::-1], *photo.shape[1::-1]
            cause = "it is {}x{}, and its photo is {}x{}".format(*sizes)
            raise GddneError(path, cause, "Save the matte at the size of the whole photo.")
        source = shot.source.parent, [shot.source]
        entry = [fingerprint(*source), digest(path.read_bytes())]
        footage, matte = self.manifest.get(shot.name, entry)
        if footage != entry[0] and matte == entry[1] and footage != sampled_fingerprint(*source):
            raise GddneError(
                path,
                f"it was corrected for an earlier version of {shot.source.name}",
                "Move it away, or correct it for the new one.",
            )
        self.manifest[shot.name] = entry
        if border_of(mask).mean() > INVERTED_BORDER:
            raise GddneError(path, "it is white all around its edge", "Make it white on black.")
        return mask

    def offer(self, shot: Shot, photo: np.ndarray, cutout: Cutout | None) -> None:
        """Write our matte, and beside it a video's frame, which the user cannot otherwise see."""
        path = self.folder / shot.name
        if is_video(shot.source) and path not in self.theirs.values():
            self._write(path, photo)
        if path.with_suffix("") not in self.theirs:
            matte = np.zeros(photo.shape[:2], np.uint8)
            if cutout:
                cutout.box.crop(matte)[:] = cutout.rgba[..., 3]
            # As an editor shows the photo, whose tag may be wrong.
            self._write(path.with_suffix(".png"), np.rot90(matte, -shot.quarter_turns))

    def close(self) -> None:
        """Remove what we wrote for frames that are gone."""
        for path in self.stale:
            path.unlink(missing_ok=True)
        write_manifest(self.folder / MATTE_MANIFEST, self.manifest)

    def _write(self, path: Path, image: np.ndarray) -> None:
        content = encode_image(image, path.suffix)
        write_file(path, content + CHECKSUM_TAG + digest(content).encode())
        self.stale.discard(path)


def _is_unedited(content: bytes) -> bool:
    return content[-CHECKSUM_BYTES:] == CHECKSUM_TAG + digest(content[:-CHECKSUM_BYTES]).encode()
