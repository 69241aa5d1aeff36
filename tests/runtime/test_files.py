import subprocess
import sys
import time

import pytest

from gddne.runtime.errors import GddneError
from gddne.runtime.files import atomic


@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError, PermissionError])
def test_a_failed_write_keeps_the_old_file(tmp_path, error):
    (tmp_path / "file").write_text("old")
    expected = GddneError if error is PermissionError else error
    with pytest.raises(expected), atomic(tmp_path / "file") as partial:
        partial.write_text("half")
        raise error
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_writer_killed_at_any_moment_leaves_a_whole_file(tmp_path):
    script = """
import itertools, pathlib, sys
from gddne.runtime.files import write_file
for turn in itertools.count():
    write_file(pathlib.Path(sys.argv[1]), bytes([turn % 256]) * 300_000)
    print(flush=True)
"""
    for turn in range(8):
        with subprocess.Popen([sys.executable, "-c", script, tmp_path / "f"], stdout=-1) as writer:
            writer.stdout.readline()
            time.sleep(turn * 0.0017)
            writer.kill()
        content = (tmp_path / "f").read_bytes()
        assert content == content[:1] * 300_000
