import os
import subprocess
import sys

SMALL_DOWNLOAD = """
from gddne.repro import pretrained
pretrained.FILES = ["config.json"]
pretrained.weights_folder("microsoft/resnet-18", "", "")
"""


def test_a_download_works_with_a_timeout_of_years(tmp_path):
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_ETAG_TIMEOUT": str(10**9)}
    subprocess.run([sys.executable, "-c", SMALL_DOWNLOAD], env=environment, check=True)
    assert any(tmp_path.rglob("config.json"))
