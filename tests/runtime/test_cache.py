from gddne.runtime.cache import cached


def test_work_is_done_once_and_a_broken_cache_costs_only_time(tmp_path, monkeypatch):
    done = []

    def squares():
        return cached(lambda n: done.append(n) or n**2, [0, 1], ["a", "b"], "squares")

    monkeypatch.setenv("GDDNE_CACHE", str(tmp_path))
    assert (squares(), squares(), sorted(done)) == ([0, 1], [0, 1], [0, 1])
    (tmp_path / "files.sqlite").write_bytes(b"damaged" * 999)
    assert (squares(), len(done)) == ([0, 1], 4)
