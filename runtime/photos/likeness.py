"""Whether two photos show the same thing: a copy, a crop, or a nearby frame of one video."""

from collections.abc import Iterator
from functools import cached_property

import cv2
import numpy as np

from gddne.runtime.images import read_image
from gddne.runtime.photos.photo import Photo

SIDE = 288  # every photo is stretched to a square, as some labelling tools stretch them
DETAIL_SIDE = 72  # of the square in which detail is compared
MAX_SHIFT = 8  # pixels of that square, over which a match is searched
FLAT_DEVIATION = 1.5  # grey levels of deviation, under which there is only compression noise
OBJECT_NOISE = 8  # grey levels by which one object may differ between two frames or copies
# Of 11,000 pairs of unrelated rooms, none had over 8 corners in one geometry. Frames of a
# hand-held video, a second apart, had 27 and more.
LEAST_CORNERS = 15
# Correlations. Those rooms reached 0.37 in detail, and the frames fell to 0.65 in broad shading.
SAME_DETAIL, SAME_SHADING, SAME_OBJECT = 0.8, 0.5, 0.7
LEAST_OVERLAP = 0.3
FIXED_CAMERA_SHIFT = 0.02  # of the side: the most by which a fixed camera's view shifts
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
        rows, columns = (_varied(grey, axis) for axis in (1, 0))
        self.colour = np.array(cv2.mean(image[rows, columns])[:3])
        square = shrunk(grey[rows, columns], side)
        self.grey = oriented(square, orientation)
        self._photo, self._orientation, self._size_wh = photo, orientation, grey.shape[::-1]
        self._kept = np.array([(columns.start, rows.start), (columns.stop, rows.stop)])

    @cached_property
    def detail(self) -> np.ndarray:
        """Without the broad shading, in which unrelated rooms agree."""
        small = shrunk(self.grey, DETAIL_SIDE).astype("f4")
        return cv2.GaussianBlur(small, (0, 0), 0.8) - cv2.GaussianBlur(small, (0, 0), 5)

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


def _varied(grey: np.ndarray, axis: int) -> slice:
    lines = np.flatnonzero(grey.max(axis) - grey.min(axis) > 12)
    plain = len(lines) < grey.shape[1 - axis] / 3
    return slice(0, grey.shape[1 - axis]) if plain else slice(lines[0], lines[-1] + 1)


def alike(one: Thumbnail, other: Thumbnail) -> bool:
    """Whether they have the same view.

    A fixed camera's all have, so its labelled photos must also have one object in common.
    """
    if max(one.detail.std(), other.detail.std()) < FLAT_DEVIATION / 3:
        return bool(abs(one.colour - other.colour).max() < 2 * FLAT_DEVIATION)
    if (warp := _by_detail(one, other)) is None and (warp := _by_corners(one, other)) is None:
        return False
    frame = np.array([(0, 0, 1), (SIDE, 0, 1), (0, SIDE, 1), (SIDE, SIDE, 1)])
    if abs(frame @ warp.T - frame[:, :2]).max() > FIXED_CAMERA_SHIFT * SIDE:
        return True
    same = [*_same_objects(one, other, warp)]
    same += _same_objects(other, one, cv2.invertAffineTransform(warp))
    return any(same) or not same


def _best_match(image: np.ndarray, patch: np.ndarray) -> tuple[float, tuple[int, int]]:
    _, best, _, place = cv2.minMaxLoc(cv2.matchTemplate(image, patch, cv2.TM_CCOEFF_NORMED))
    return best, place


def _by_detail(one: Thumbnail, other: Thumbnail) -> np.ndarray | None:
    """The shift from the other's pixels to the one's, if that is all that differs."""
    middle = other.detail[MAX_SHIFT:-MAX_SHIFT, MAX_SHIFT:-MAX_SHIFT]
    if middle.std() < FLAT_DEVIATION / 3:
        return None
    best, place = _best_match(one.detail, middle)
    shift = np.subtract(place, MAX_SHIFT) * SIDE / DETAIL_SIDE
    return np.column_stack([np.eye(2), shift]) if best > SAME_DETAIL else None


def _by_corners(one: Thumbnail, other: Thumbnail) -> np.ndarray | None:
    """The warp from the other's pixels to the one's, after the camera has moved."""
    (ours, described), (theirs, wanted) = one.corners, other.corners
    if min(len(ours), len(theirs)) < LEAST_CORNERS:
        return None
    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(wanted, described, 2)
    pairs = {a.trainIdx: a.queryIdx for a, b in nearest if a.distance < 0.8 * b.distance}
    if len(pairs) < LEAST_CORNERS:
        return None
    points = theirs[list(pairs.values())], ours[list(pairs)]
    warp, fitting = cv2.estimateAffine2D(*points, ransacReprojThreshold=6, maxIters=500)
    if warp is None or fitting.sum() < LEAST_CORNERS:
        return None
    # A watermark, or one printed product in two places, has such corners too.
    moved, shared = _aligned(other, warp)
    if shared.mean() < LEAST_OVERLAP:
        return None
    values = [cv2.blur(grey, (15, 15))[shared][None] for grey in (one.grey, moved)]
    return warp if _best_match(*values)[0] > SAME_SHADING else None


def _same_objects(one: Thumbnail, other: Thumbnail, warp: np.ndarray) -> Iterator[bool]:
    """For each labelled object of the one whose place the other shows, whether it is there too."""
    if not one.boxes:
        return
    moved, shared = _aligned(other, warp)
    gain = np.median((one.grey[shared] + 1.0) / (moved[shared] + 1.0))  # a change of exposure
    for box in one.boxes:
        rim = 3 + 0.05 * np.ptp(box, axis=0)  # to take in its outline
        around = box + OUTWARD * rim
        patch, nearby = _part(one.grey, around), _part(moved, around + OUTWARD * SIDE / 12)
        if not patch.size or _part(shared, around).mean() < 0.9:
            continue
        best, (x, y) = _best_match(nearby, patch)
        # What surrounds a small object may carry the correlation, so its own greys must agree too.
        inside = box - around[0].clip(0).astype(int)
        ours, theirs = _part(patch, inside), _part(nearby[y:, x:], inside)
        if ours.size and ours.shape == theirs.shape:
            error = np.sqrt(np.mean((ours - gain * theirs) ** 2))
            yield (
                best > SAME_OBJECT or patch.std() < FLAT_DEVIATION
            ) and error < OBJECT_NOISE + ours.std() / 2


def _aligned(thumbnail: Thumbnail, warp: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its warped pixels, and where it has any."""
    moved = cv2.warpAffine(thumbnail.grey, warp, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    return moved, cv2.warpAffine(np.ones_like(moved), warp, (SIDE, SIDE)) > 0


def _part(image: np.ndarray, corners: np.ndarray) -> np.ndarray:
    left, top, right, bottom = corners.clip(0, SIDE).astype(int).ravel()
    return image[top:bottom, left:right]
