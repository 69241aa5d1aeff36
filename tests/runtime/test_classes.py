from gddne.runtime.classes import extended, read_classes


def test_class_lists(tmp_path):
    (tmp_path / "data.yaml").write_text("names:\n  1: no\n  0: 007\n")
    (tmp_path / "names.txt").write_bytes("\ufeffcafe\u0301 \r\ntea\r\n\r\n".encode())
    assert read_classes(tmp_path / "data.yaml") == ["007", "no"]
    assert read_classes(tmp_path / "names.txt") == ["café", "tea"]
    assert extended(["tea"], ["box10", "tea", "box2"]) == ["tea", "box2", "box10"]
