"""Frozen pretrained features. ResNet-18's tell where edges are, and DINOv2's what a thing is."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import cv2
import numpy as np
import torch
import torch.nn.functional as F
import transformers
from torch import Tensor

from gddne.repro.devices import choose_device, has_bfloat16
from gddne.repro.pretrained import DEVIATION, MEAN, weights_folder
from gddne.runtime.images import HALF_LEVEL
from gddne.runtime.labels.masks import Bitmap
from gddne.runtime.scenes.scene import GREY

RESNET, DINO = "microsoft/resnet-18", "facebook/dinov2-small"
CHANNELS = 128, 256, 384  # of the three maps
DINO_PATCH = 14
DINO_STRIDE = 20  # it sees the image reduced, which more than halves its cost
CROP_SIDE, CROP_MARGIN, CROPS_AT_ONCE = 112, 1.1, 16
CLEAR_GREY = np.array([GREY, GREY, GREY, 0], np.uint8)
COLOUR_BINS, COLOUR_WEIGHT = [16, 4], 0.5  # hue by saturation, which DINOv2 is trained to ignore
DESCRIPTOR_SIZE = 2 * CHANNELS[-1] + COLOUR_BINS[0] * COLOUR_BINS[1]
REMEDY = "Connect to the internet once, or copy the Hugging Face cache from a machine that has."


class Features:
    def __init__(self, device: torch.device) -> None:
        self.device, self.dtype = device, torch.bfloat16 if has_bfloat16(device) else torch.float32
        folder = weights_folder(RESNET, "(47 MB), for the probe detector", REMEDY)
        resnet: Any = transformers.ResNetModel.from_pretrained(folder)
        del resnet.encoder.stages[-1]
        self._resnet = resnet.eval().to(device, self.dtype, memory_format=torch.channels_last)
        folder = weights_folder(DINO, "(88 MB), for the probe detector", REMEDY)
        dino: Any = transformers.Dinov2Model.from_pretrained(folder)
        self._dino = dino.eval().to(device, self.dtype)

    def _normalised(self, images: np.ndarray) -> Tensor:
        pixels = torch.from_numpy(images).to(self.device) / 255
        pixels = (pixels - pixels.new_tensor(MEAN)) / pixels.new_tensor(DEVIATION)
        return pixels.permute(0, 3, 1, 2).to(self.dtype)

    @torch.no_grad()
    def maps(self, image: np.ndarray) -> list[Tensor]:
        """Three (H, W, C) maps, at strides of 8, 16 and 20 pixels. They take 3 MB at 640 x 480."""
        stages = self._resnet(self._normalised(image[None]), output_hidden_states=True)
        rows, columns = (side // DINO_STRIDE for side in image.shape[:2])
        size = columns * DINO_PATCH, rows * DINO_PATCH
        small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        tokens = self._dino(self._normalised(small[None])).last_hidden_state[0, 1:]
        found = [each[0].permute(1, 2, 0) for each in stages.hidden_states[2:]]
        return [each.bfloat16() for each in (*found, tokens.view(rows, columns, -1))]

    @torch.no_grad()
    def _tokens(self, crops: np.ndarray) -> Tensor:
        batches = np.array_split(crops[..., :3], range(CROPS_AT_ONCE, len(crops), CROPS_AT_ONCE))
        return torch.cat([self._dino(self._normalised(x))[0].float().cpu() for x in batches])

    def descriptors(self, things: Sequence[np.ndarray]) -> np.ndarray:
        """For each thing: DINOv2's class token, its middle patches' mean, and their colours."""
        if not things:
            return np.zeros((0, DESCRIPTOR_SIZE), np.float32)
        crops, grid = np.stack(list(map(_crop, things))), CROP_SIDE // DINO_PATCH
        middle, inner = slice(grid // 4, -grid // 4), slice(CROP_SIDE // 4, -CROP_SIDE // 4)
        tokens = self._tokens(crops)
        patches = tokens[:, 1:].unflatten(1, (grid, grid))[:, middle, middle].mean((1, 2))
        parts = [F.normalize(each).numpy() for each in (tokens[:, 0], patches)]
        return np.hstack([*parts, [_colours(crop[inner, inner]) for crop in crops]])

    def patches(self, things: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
        """DINOv2's (N, patches, C) tokens, and the share of each patch that the thing covers."""
        crops = np.stack(list(map(_crop, things)))
        covered = F.avg_pool2d(torch.from_numpy(crops[..., 3]) / 255, DINO_PATCH)
        return self._tokens(crops)[:, 1:], covered.flatten(1)


@cache
def load_features(device: str = "auto") -> Features:
    return Features(choose_device(device))


def cut_out(image: np.ndarray, mask: Bitmap) -> np.ndarray:
    """A thing, in the form that `Features` describes: RGBA, and trimmed to its outline."""
    mask = mask.clipped((image.shape[1], image.shape[0]))
    part = image[mask.y :, mask.x :][: mask.pixels.shape[0], : mask.pixels.shape[1]]
    return np.dstack([part, mask.pixels * np.uint8(255)])


def _crop(thing: np.ndarray) -> np.ndarray:
    """The thing alone in the middle of a grey square, so that what lies around it has no say."""
    part = np.where(thing[..., 3:] > HALF_LEVEL, thing, CLEAR_GREY)
    zoom = CROP_SIDE / CROP_MARGIN / max(part.shape[:2])
    width, height = (max(1, round(side * zoom)) for side in part.shape[1::-1])
    square = np.tile(CLEAR_GREY, (CROP_SIDE, CROP_SIDE, 1))
    x, y = (CROP_SIDE - width) // 2, (CROP_SIDE - height) // 2
    quality = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    square[y : y + height, x : x + width] = cv2.resize(part, (width, height), interpolation=quality)
    return square


def _colours(crop: np.ndarray) -> np.ndarray:
    hsv = cv2.cvtColor(crop[..., :3], cv2.COLOR_RGB2HSV)
    counts = cv2.calcHist([hsv], [0, 1], None, COLOUR_BINS, [0, 180, 0, 256]).ravel()
    return COLOUR_WEIGHT * np.sqrt(counts / counts.sum())
