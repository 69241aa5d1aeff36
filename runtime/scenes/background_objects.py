"""The labels that a background brings, updated for its crop and for what is pasted over it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from gddne.runtime.labels.label import Label
from gddne.runtime.labels.masks import Bitmap, overlap
from gddne.runtime.scenes.style import Style

LEAST_KEPT = 0.15  # of an object, inside the crop, for its label to stay
# With only a box, what is hidden of it may all be object, and an object fills about half its box.
BOX_FILL = 0.5


@dataclass
class BackgroundObject:
    """A labelled object of the background photo, in the scene's pixels."""

    original: Label
    whole: Bitmap
    framed: Bitmap  # the part that lies inside the scene
    showing: Bitmap  # the part of that which nothing hides yet
    hidable: float  # how many more pixels may be hidden

    def label(self, style: Style) -> Label:
        """Its final label. A side of the box moves only if that end of the object is lost."""
        label, showing = self.original, self.showing.trimmed()
        kept = self.framed if style.boxes == "whole" else showing
        left, top, right, bottom = (
            edge if now == before else now
            for edge, before, now in zip(label.xyxy, self.whole.bounds, kept.bounds)
        )
        changed = replace(
            label,
            xyxy=(left, top, right, bottom),
            mask=showing if label.mask else None,
            visible=round((label.visible or 1) * showing.area / self.whole.area, 3),
            truncated=label.truncated or self.framed.area < self.whole.area,
        )
        return changed.clipped(style.size)


def background_objects(labels: Iterable[Label], style: Style) -> list[BackgroundObject]:
    """Those of a photo's objects that show in a scene. The labels are in the scene's pixels."""
    found = []
    for label in labels:
        whole = label.region()
        framed = whole.clipped(style.size)
        if framed.area >= max(1, LEAST_KEPT * whole.area):
            hidable = style.occlusion * framed.area * (1 if label.mask else BOX_FILL)
            showing = Bitmap(framed.pixels.copy(), framed.x, framed.y)
            found.append(BackgroundObject(label, whole, framed, showing, hidable))
    return found


def hide(objects: list[BackgroundObject], cover: Bitmap) -> bool:
    """Hide what lies under `cover`, or return False if that is too much for one of the objects."""
    hits = []
    for each in objects:
        x, y = cover.x - each.showing.x, cover.y - each.showing.y
        there, own = overlap(x, y, cover.pixels.shape, each.showing.pixels.shape)
        if (under := each.showing.pixels[there]).size:
            hidden = under & cover.pixels[own]
            if (count := int(np.count_nonzero(hidden))) > each.hidable:
                return False
            hits.append((each, under, hidden, count))
    for each, under, hidden, count in hits:
        under -= hidden
        each.hidable -= count
    return True
