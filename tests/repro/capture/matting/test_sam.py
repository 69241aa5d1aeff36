import os
import shutil
import subprocess
import sys

import pytest
from huggingface_hub import try_to_load_from_cache
from repro.capture.filming import write_ring

from gddne.repro.capture.matting.sam import FILES, MODEL, load_sam
from gddne.runtime.errors import GddneError


def run_offline(tmp_path, *flags):
    """`repro capture` on a machine that has no weights and cannot download them."""
    command = "from gddne.repro.cli import main; main()"
    arguments = ["capture", write_ring(tmp_path / "box", 1), "--out", tmp_path / "v.h5", *flags]
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    return subprocess.run(
        [sys.executable, "-c", command, *arguments],
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )


def test_without_weights_one_message_names_every_remedy(tmp_path):
    done = run_offline(tmp_path)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert all(x in done.stderr for x in ("internet", "--matting-weights", "--matting colour"))
    assert run_offline(tmp_path, "--matting", "colour").returncode == 0


def test_weights_may_come_from_a_folder(tmp_path):
    load_sam()
    (tmp_path / "sam").mkdir()
    for name in FILES:
        shutil.copy(try_to_load_from_cache(MODEL, name), tmp_path / "sam" / name)
    assert run_offline(tmp_path, "--matting-weights", tmp_path / "sam").returncode == 0
    (tmp_path / "sam" / FILES[1]).write_bytes(b"cut short")
    with pytest.raises(GddneError, match=r"does not hold SAM 2\.1"):
        load_sam(tmp_path / "sam")
