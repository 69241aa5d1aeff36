"""Whether two photos show the same thing: a copy, a crop, or a nearby frame of one video."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from gddne.runtime.images import read_image
from gddne.runtime.photos.photo import Photo

SIDE = 288  # every photo is stretched to a square, as some labelling tools stretch them
DETAIL_SIDE = 72  # of the square in which detail is compared
DETAIL_SHIFT = 8  # pixels of that square, over which a match is searched
FLAT_DEVIATION = 1.5  # grey levels of deviation, under which there is only compression noise
OBJECT_NOISE = 8  # grey levels by which one object may differ between two frames or copies
# Of 11,000 pairs of unrelated rooms, none had over 8 corners in one geometry. Frames of a
# hand-held video, a second apart, had 27 and more.
LEAST_CORNERS = 15
# Correlations. Those rooms reached 0.37 in detail, and the frames fell to 0.65 in broad shading.
SAME_DETAIL, SAME_SHADING, SAME_OBJECT = 0.8, 0.5, 0.7
LEAST_OVERLAP = 0.3
FIXED_CAMERA_SHIFT = 0.02  # of the side: the most by which a fixed camera's view shifts
FLAT_DETAIL = FLAT_DEVIATION / 3  # the same, in a thumbnail's `detail`
DETAIL_SIGMAS = 0.8, 5  # detail is the difference of these two blurs
SHADING_BLUR = 15, 15
BORDER_RANGE = 12  # grey levels within which a row or a column counts as a plain border
LOWE_RATIO = 0.8  # a corner's best match must be this much nearer than its second best
RIM_PIXELS, RIM_SHARE = 3, 0.05  # added around an object's box, to take in its outline
OBJECT_SHIFT = SIDE / 12  # over which an object is searched for
LEAST_SHOWN = 0.9  # of an object's place, in the other photo, for it to be compared
OUTWARD = np.array([[-1], [1]])  # for a box's first and last corner


def shrunk(grey: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA)


def oriented(image: np.ndarray, orientation: int) -> np.ndarray:
    """0 to 3 are quarter turns, and 4 to 7 the same of the mirror image."""
    return np.ascontiguousarray(np.rot90(image[:, ::-1] if orientation > 3 else image, orientation))


class Thumbnail:
    """A photo in grey, without any plain border that an export has padded it with."""

    def __init__(self, photo: Photo, orientation: int = 0, side: int = SIDE) -> None:
        image = read_image(photo.path, least_side=side * 3 // 4)
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        rows, columns = (_without_border(grey, axis) for axis in (1, 0))
        self.colour = np.array(cv2.mean(image[rows, columns])[:3])
        square = shrunk(grey[rows, columns], side)
        self.grey = oriented(square, orientation)
        self._photo, self._orientation, self._size_wh = photo, orientation, grey.shape[::-1]
        self._kept = np.array([(columns.start, rows.start), (columns.stop, rows.stop)])

    @cached_property
    def detail(self) -> np.ndarray:
        """Without the broad shading, in which unrelated rooms agree."""
        small = shrunk(self.grey, DETAIL_SIDE).astype("f4")
        return np.subtract(*(cv2.GaussianBlur(small, (0, 0), sigma) for sigma in DETAIL_SIGMAS))

    @cached_property
    def corners(self) -> tuple[np.ndarray, np.ndarray | None]:
        orb = cv2.ORB_create(400, nlevels=4, edgeThreshold=19, patchSize=19, fastThreshold=10)
        points, descriptors = orb.detectAndCompute(self.grey, None)
        return cv2.KeyPoint_convert(points), descriptors

    @cached_property
    def boxes(self) -> list[np.ndarray]:
        """Of the labelled objects, each as its first and its last corner."""
        found = []
        for label in self._photo.labels_at(self._size_wh):
            xy = (np.reshape(label.xyxy, (2, 2)) - self._kept[0]) / np.ptp(self._kept, axis=0)
            xy[:, 0] = 1 - xy[:, 0] if self._orientation > 3 else xy[:, 0]
            for _ in range(self._orientation % 4):
                xy = np.column_stack([xy[:, 1], 1 - xy[:, 0]])
            found.append(np.sort(xy, 0) * SIDE)
        return found


@dataclass(frozen=True)
class _Aligned:
    """A thumbnail's pixels, warped onto another's."""

    source: np.ndarray
    warp: np.ndarray

    @cached_property
    def grey(self) -> np.ndarray:
        return cv2.warpAffine(self.source, self.warp, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)

    @cached_property
    def shared(self) -> np.ndarray:
        """True where both thumbnails have pixels."""
        return cv2.warpAffine(np.ones_like(self.source), self.warp, (SIDE, SIDE)) > 0


def _without_border(grey: np.ndarray, axis: int) -> slice:
    lines = np.flatnonzero(np.ptp(grey, axis) > BORDER_RANGE)
    plain = len(lines) < grey.shape[1 - axis] / 3  # then the photo itself is mostly plain
    return slice(0, grey.shape[1 - axis]) if plain else slice(lines[0], lines[-1] + 1)


def alike(one: Thumbnail, other: Thumbnail) -> bool:
    """Whether they have the same view.

    All of a fixed camera's photos do, so if they have labels they must also share an object.
    """
    if max(one.detail.std(), other.detail.std()) < FLAT_DETAIL:
        return bool(abs(one.colour - other.colour).max() < 2 * FLAT_DEVIATION)
    if not (aligned := _by_detail(one, other) or _by_corners(one, other)):
        return False
    frame = np.array([(0, 0, 1), (SIDE, 0, 1), (0, SIDE, 1), (SIDE, SIDE, 1)])
    if abs(frame @ aligned.warp.T - frame[:, :2]).max() > FIXED_CAMERA_SHIFT * SIDE:
        return True
    back = _Aligned(one.grey, cv2.invertAffineTransform(aligned.warp))
    same = [*_same_objects(one, aligned), *_same_objects(other, back)]
    return any(same) or not same


def _best_match(image: np.ndarray, patch: np.ndarray) -> tuple[float, tuple[int, int]]:
    _, best, _, place = cv2.minMaxLoc(cv2.matchTemplate(image, patch, cv2.TM_CCOEFF_NORMED))
    return best, place


def _by_detail(one: Thumbnail, other: Thumbnail) -> _Aligned | None:
    """The other shifted onto the one, if a shift is all that differs."""
    middle = other.detail[DETAIL_SHIFT:-DETAIL_SHIFT, DETAIL_SHIFT:-DETAIL_SHIFT]
    if middle.std() < FLAT_DETAIL:
        return None
    best, place = _best_match(one.detail, middle)
    shift = np.subtract(place, DETAIL_SHIFT) * SIDE / DETAIL_SIDE
    return _Aligned(other.grey, np.column_stack([np.eye(2), shift])) if best > SAME_DETAIL else None


def _by_corners(one: Thumbnail, other: Thumbnail) -> _Aligned | None:
    """The other warped onto the one, if they show one place from a camera that has moved."""
    (ours, our_descriptors), (theirs, their_descriptors) = one.corners, other.corners
    if min(len(ours), len(theirs)) < LEAST_CORNERS:
        return None
    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(their_descriptors, our_descriptors, 2)
    pairs = {a.trainIdx: a.queryIdx for a, b in nearest if a.distance < LOWE_RATIO * b.distance}
    if len(pairs) < LEAST_CORNERS:
        return None
    points = theirs[list(pairs.values())], ours[list(pairs)]
    warp, fitting = cv2.estimateAffine2D(*points, ransacReprojThreshold=6, maxIters=500)
    if warp is None or fitting.sum() < LEAST_CORNERS:
        return None
    # A watermark, or one printed product in two places, has such corners too.
    aligned = _Aligned(other.grey, warp)
    if aligned.shared.mean() < LEAST_OVERLAP:
        return None
    values = [cv2.blur(g, SHADING_BLUR)[aligned.shared][None] for g in (one.grey, aligned.grey)]
    return aligned if _best_match(*values)[0] > SAME_SHADING else None


def _same_objects(one: Thumbnail, other: _Aligned) -> Iterator[bool]:
    """For each labelled object of the one whose place the other shows, whether it is there too."""
    if not one.boxes:
        return
    moved, shared = other.grey, other.shared
    gain = np.median((one.grey[shared] + 1.0) / (moved[shared] + 1.0))  # a change of exposure
    for box in one.boxes:
        around = box + OUTWARD * (RIM_PIXELS + RIM_SHARE * np.ptp(box, axis=0))
        patch, nearby = _part(one.grey, around), _part(moved, around + OUTWARD * OBJECT_SHIFT)
        if not patch.size or _part(shared, around).mean() < LEAST_SHOWN:
            continue
        best, (x, y) = _best_match(nearby, patch)
        # What surrounds a small object may carry the correlation, so its own greys must agree too.
        inside = box - around[0].clip(0).astype(int)
        ours, theirs = _part(patch, inside), _part(nearby[y:, x:], inside)
        if ours.size and ours.shape == theirs.shape:
            error = np.sqrt(np.mean((ours - gain * theirs) ** 2))
            correlates = best > SAME_OBJECT or patch.std() < FLAT_DEVIATION
            yield correlates and error < OBJECT_NOISE + ours.std() / 2


def _part(image: np.ndarray, corners: np.ndarray) -> np.ndarray:
    left, top, right, bottom = corners.clip(0, SIDE).astype(int).ravel()
    return image[top:bottom, left:right]
