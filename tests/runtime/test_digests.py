import os

from gddne.runtime import digests
from gddne.runtime.digests import file_digests


def test_one_changed_byte_is_seen_even_if_the_time_is_put_back(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "CLOCK_STEP_SECONDS", -60)  # so that the first digest is cached
    clip = tmp_path / "clip.mp4"
    clip.write_bytes(bytes(1 << 20))
    first, stat = file_digests([clip]), clip.stat()
    while clip.stat().st_ctime_ns == stat.st_ctime_ns:
        with clip.open("r+b") as file:
            file.seek(100_000)
            file.write(b"\1")
        os.utime(clip, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert file_digests([clip]) != first
