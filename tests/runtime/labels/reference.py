"""Slow and obvious forms of a mask, to check ours against."""

import numpy as np
from pycocotools import mask as coco_mask


def bounds(mask):
    ys, xs = np.nonzero(mask)
    return [xs.min(), ys.min(), xs.max() + 1 - xs.min(), ys.max() + 1 - ys.min()]


def filled(polygons, height, width):
    flat = [np.ravel(polygon).tolist() for polygon in polygons]
    return coco_mask.decode(coco_mask.merge(coco_mask.frPyObjects(flat, height, width)))
