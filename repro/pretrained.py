"""Pretrained weights, which are downloaded once into the Hugging Face cache."""

from pathlib import Path

import transformers
from huggingface_hub import constants, snapshot_download, try_to_load_from_cache

from gddne.runtime.console import say
from gddne.runtime.errors import GddneError

FILES = ["config.json", "model.safetensors"]
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's pixels
LONGEST_WAIT = 7 * 24 * 3600  # seconds; the hub's HTTP client overflows on more than 24 days

transformers.logging.disable_progress_bar()
transformers.logging.set_verbosity_error()
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)


def weights_folder(model: str, about: str, remedy: str) -> Path:
    """`about` gives the download's size and purpose."""
    cached = [try_to_load_from_cache(model, name) for name in FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    say(f"Downloading {model} {about}")
    try:
        return Path(snapshot_download(model, allow_patterns=FILES))
    except Exception as error:  # the hub's client passes on those of its HTTP library
        kind = type(error).__name__
        cause = f"its weights are not on this machine, and the download failed ({kind})"
        raise GddneError(model, cause, remedy) from None
