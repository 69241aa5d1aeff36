import pytest
from loky.backend import context

from gddne.runtime import parallel


@pytest.mark.parametrize(
    ("limits", "workers"),
    [
        ({"cpu.max": "max 100000", "memory.max": "max"}, 8),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ({"memory.max": str(1600 << 20)}, 2),
    ],
)
def test_workers_respect_a_containers_limits(tmp_path, monkeypatch, limits, workers):
    (tmp_path / "cpu").mkdir()
    for name, text in limits.items():
        (tmp_path / name).write_text(text)

    def mocked(function):
        def call(path, *arguments, **options):
            return function(
                str(path).replace("/sys/fs/cgroup", str(tmp_path)), *arguments, **options
            )

        return call

    monkeypatch.setattr(context, "open", mocked(open), raising=False)
    monkeypatch.setattr(parallel.os.path, "exists", mocked(parallel.os.path.exists))
    monkeypatch.setattr(parallel.os, "cpu_count", lambda: 64)
    monkeypatch.setattr(parallel, "CGROUP", tmp_path)
    monkeypatch.setattr(parallel, "WORKER_BYTES", (500 if workers == 2 else 1) << 20)
    monkeypatch.setattr(parallel.os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert parallel.default_workers() == workers
