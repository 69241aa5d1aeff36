"""SAM 2.1 tiny: masks from points and boxes, and from its memory of the object in another photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
import transformers

from gddne.repro.devices import choose_device, has_bfloat16
from gddne.repro.pretrained import DEVIATION, FILES, MEAN, weights_folder
from gddne.runtime.errors import GddneError
from gddne.runtime.images import resized

MODEL = "facebook/sam2.1-hiera-tiny"
# It was trained at 1024. This takes an eighth of the time, and fills its 14-token windows exactly.
SAM_SIDE = 448
STRIDES = (4, 8, 16)
PROMPTS_AT_ONCE = 8
WEIGHTS_REMEDIES = (
    f"Connect to the internet once; or put {' and '.join(FILES)} of huggingface.co/{MODEL} in a"
    " folder and pass --matting-weights FOLDER; or, for a plain backdrop, pass --matting colour."
)


@dataclass(frozen=True)
class Features:
    """What the image encoder makes of one picture."""

    size_wh: tuple[int, int]
    maps: list[torch.Tensor]  # (1, C, SAM_SIDE / stride, SAM_SIDE / stride) for each of STRIDES
    positions: torch.Tensor  # (tokens, 1, C), of the last map


@dataclass(frozen=True)
class Memory:
    """The object as one picture shows it. Both are (tokens, 1, C)."""

    tokens: torch.Tensor
    positions: torch.Tensor


@dataclass(frozen=True)
class Prediction:
    logits: np.ndarray  # float32 log-odds of the object, on a square grid over the whole picture
    quality: float  # the IoU that SAM expects of it
    presence: float  # log-odds that the object is in the picture at all

    def at(self, size_wh: Sequence[int]) -> np.ndarray:
        return cv2.resize(self.logits, tuple(size_wh), interpolation=cv2.INTER_CUBIC)


class Sam:
    """Keeps no state between calls, so threads may share it."""

    def __init__(self, model: transformers.Sam2VideoModel) -> None:
        self.model = model
        # Nearly all the time goes into these two. The prompts' coordinates need float32.
        is_fast = has_bfloat16(model.device)
        self._fast = partial(torch.autocast, model.device.type, torch.bfloat16, is_fast)
        for part in (model.vision_encoder, model.memory_attention) if is_fast else ():
            for layer in (each for each in part.modules() if isinstance(each, torch.nn.Linear)):
                layer.bfloat16()
        with torch.inference_mode():
            self.grid = model.get_image_wide_positional_embeddings()

    @torch.inference_mode()
    def encode(self, picture: np.ndarray) -> Features:
        square = (resized(picture, (SAM_SIDE, SAM_SIDE)) / np.float32(255) - MEAN) / DEVIATION
        with self._fast():
            found = self.model.get_image_features(
                self._tensor(square).permute(2, 0, 1)[None], return_dict=True
            )
        maps = [_as_map(*each) for each in zip(found.fpn_hidden_states, STRIDES)]
        return Features(picture.shape[1::-1], maps, found.fpn_position_encoding[-1].float())

    def from_points(self, features: Features, points_xy: np.ndarray) -> list[Prediction]:
        """Three masks for each point, in the picture's pixels: roughly a part, and two wholes."""
        return self._prompted(features, np.reshape(points_xy, (-1, 1, 2)))

    def from_boxes(self, features: Features, boxes: Sequence[Sequence[float]]) -> list[Prediction]:
        """Three masks for each box, given as left, top, right and bottom."""
        return self._prompted(features, np.reshape(boxes, (-1, 2, 2)))

    @torch.inference_mode()
    def remember(self, features: Features, mask: np.ndarray) -> Memory:
        inside = resized(mask.astype(np.float32), (SAM_SIDE, SAM_SIDE)) > 0.5
        config = self.model.config
        signal = inside * config.sigmoid_scale_for_mem_enc + config.sigmoid_bias_for_mem_enc
        encoded = self.model.memory_encoder(features.maps[-1], self._tensor(signal)[None, None])
        tokens, positions = map(_as_tokens, encoded)
        # The last temporal code is the one for a frame that the user marked.
        return Memory(tokens, positions + self.model.memory_temporal_positional_encoding[-1])

    @torch.inference_mode()
    def track(self, features: Features, memories: Sequence[Memory]) -> Prediction:
        """The remembered object, in another picture."""
        with self._fast():
            tokens = self.model.memory_attention(
                _as_tokens(features.maps[-1]),
                torch.cat([memory.tokens for memory in memories]),
                features.positions,
                torch.cat([memory.positions for memory in memories]),
            )
        no_point = self._tensor(np.zeros((1, 1, 1, 2))), self._tensor(-np.ones((1, 1, 1))).int()
        predictions = self._decode(features, _as_map(tokens, STRIDES[-1]), *no_point, None)
        return max(predictions, key=lambda each: each.quality)

    @torch.inference_mode()
    def _prompted(self, features: Features, corners_xy: np.ndarray) -> list[Prediction]:
        """`corners_xy` is (N, 1, 2) for points, and (N, 2, 2) for boxes."""
        scaled = self._tensor(corners_xy * SAM_SIDE / features.size_wh)[None]
        image = features.maps[-1] + self.model.no_memory_embedding.view(1, -1, 1, 1)
        predictions = []
        for some in scaled.split(PROMPTS_AT_ONCE, 1) if len(corners_xy) else ():
            if some.shape[2] == 1:
                inside = torch.ones_like(some[..., 0], dtype=torch.int)
                predictions += self._decode(features, image, some, inside, None)
            else:
                predictions += self._decode(features, image, None, None, some.flatten(2))
        return predictions

    def _decode(
        self, features: Features, image: torch.Tensor, *prompt: torch.Tensor | None
    ) -> list[Prediction]:
        sparse, dense = self.model.prompt_encoder(*prompt, None)
        logits, quality, _, presence = self.model.mask_decoder(
            image, self.grid, sparse, dense, True, features.maps[:-1]
        )
        planes = logits.flatten(0, 2).cpu().numpy()
        scores = (each.expand_as(quality).flatten().tolist() for each in (quality, presence))
        return list(map(Prediction, planes, *scores))

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.model.device)


@cache
def load_sam(weights: Path | None = None, device: str = "auto") -> Sam:
    """From the folder `weights`, or else from the Hugging Face cache, which is filled once."""
    folder = weights or weights_folder(MODEL, "(156 MB), which finds the object", WEIGHTS_REMEDIES)
    if absent := [name for name in FILES if not (folder / name).is_file()]:
        cause = f"it has no {absent[0]} of SAM 2.1, which finds the object"
        raise GddneError(folder, cause, WEIGHTS_REMEDIES)
    try:
        config: Any = transformers.Sam2VideoConfig.from_pretrained(folder)
        config.image_size = config.prompt_encoder_config.image_size = SAM_SIDE
        config.vision_config.backbone_feature_sizes = [[SAM_SIDE // step] * 2 for step in STRIDES]
        config.memory_attention_rope_feat_sizes = [SAM_SIDE // STRIDES[-1]] * 2
        loaded: Any = transformers.Sam2VideoModel.from_pretrained(
            folder, config=config, use_safetensors=True, output_loading_info=True
        )
        model, report = loaded
        if report["missing_keys"]:
            raise ValueError(f"{len(report['missing_keys'])} of its tensors are missing")
    except Exception as error:  # three libraries read these files, each with errors of its own
        raise GddneError(folder, f"it does not hold SAM 2.1 ({error})", WEIGHTS_REMEDIES) from None
    return Sam(model.to(choose_device(device)).eval())


def _as_tokens(feature_map: torch.Tensor) -> torch.Tensor:
    return feature_map.flatten(2).permute(2, 0, 1)


def _as_map(tokens: torch.Tensor, stride: int) -> torch.Tensor:
    return tokens.float().reshape(1, SAM_SIDE // stride, SAM_SIDE // stride, -1).permute(0, 3, 1, 2)
