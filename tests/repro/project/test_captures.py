"""A project reuses only what would be made again, and leaves the user's files alone."""

import hashlib
import json
import shutil

from toys import contents, film, run, write_files

from gddne.repro.cli import main

# The settings of a capture, as version 1 put them into its folder's name.
VERSION_1_SETTINGS = (
    '{"pixels": 32, "rings": null, "names": null, "unposed": false, "backdrop": "auto",'
    ' "disc": "auto", "ring_frames": 240, "turn_seconds": null, "turn_starts": null,'
    ' "phases": null, "directions": null, "zooms": null, "keep_doubtful": false}'
)


def version_1_digest(*parts):
    content = (part.encode() if isinstance(part, str) else part for part in parts)
    return hashlib.sha256(b"".join(part + b"\0" for part in content)).hexdigest()[:16]


def version_1_key(footage):
    """Of each file's name, its size, and 4 KB from its start, its middle and its end."""
    files = []
    for path in sorted(footage.rglob("*.png")):
        size = len(content := path.read_bytes())
        samples = (content[start:][:4096] for start in (0, size // 2, max(size - 4096, 0)))
        files.append(path.relative_to(footage).as_posix() + version_1_digest(str(size), *samples))
    return version_1_digest(version_1_digest(*files), VERSION_1_SETTINGS)[:8]


def test_a_project_of_version_1_opens_whole(tmp_path, build):
    film(tmp_path / "footage/rice")
    film(tmp_path / "footage/beans", (2, 1, 0))
    build(out=tmp_path / "new")
    project = tmp_path / "project"
    for name in ("rice", "beans"):
        (made,) = tmp_path.glob(f"new/captures/{name}-*")
        work = f"captures/{name}-{version_1_key(tmp_path / 'footage' / name)}"
        shutil.copytree(made, project / work, ignore=shutil.ignore_patterns(".*", "*.html"))
        (trained,) = made.glob("run-*")
        write_files(
            project, {f"{work}/.done": "", f"models/.{name}.origin": f"{work}/{trained.name}"}
        )
        for model in tmp_path.glob(f"new/models/{name}*.onnx"):
            shutil.copy(model, project / "models")
    record = json.loads((tmp_path / "new/dataset/dataset.json").read_text())
    del record["settings"]["scene_version"]
    dataset = {
        "dataset.json": record,
        "labels/train/00000000.txt": "0 0.5 0.5 0.1 0.1\n",
        ".gddne/000000-2.txt": 'images_train\t{"id":1,"file_name":"00000000.jpg"}\n',
    }
    write_files(project / "dataset", dataset)
    write_files(project, dict.fromkeys(("classes.txt", "models/classes.txt"), "rice\nbeans\n"))
    before = contents(project)
    for _ in range(2):
        output = build()
        assert "Capturing" not in output
        assert "Training" not in output
    after = contents(project)
    assert {name.split("/")[0] for name in after.keys() - before.keys()} == {"dataset-2"}
    assert before.items() <= after.items()
    assert after["dataset-2/classes.txt"] == b"rice\nbeans\n"
    assert (project / "dataset/.gddne/000000-2.txt").exists()


def test_footage_that_changed_anywhere_or_lost_its_results_is_captured_again(tmp_path, build):
    film(tmp_path / "footage/rice")
    still = tmp_path / "footage/rice/el20/az000.png"
    content = still.read_bytes() + bytes(100_000)
    still.write_bytes(content)
    assert "Capturing" in build("--source", "cutouts")
    assert "Capturing" not in build("--source", "cutouts")
    next(tmp_path.glob("project/captures/*/cutouts/rice/*0.png")).unlink()
    assert "Capturing" in build("--source", "cutouts")
    still.write_bytes(content[:-20_000] + b"\1" + content[-19_999:])
    assert "Capturing" in build("--source", "cutouts")


def test_results_never_go_among_the_users_files(tmp_path, build, rooms):
    film(tmp_path / "footage/rice")
    write_files(tmp_path, {"project/dataset/notes.txt": "mine"})
    assert "dataset-2" in build("--source", "cutouts")
    assert contents(tmp_path / "project/dataset") == {"notes.txt": b"mine"}
    captures = shutil.copytree(tmp_path / "footage", tmp_path / "here/captures")
    before = contents(captures.parent)
    for out in (captures.parent, captures, captures / "new"):
        run(main, "build", captures, "--backgrounds", rooms, "--out", out, fails=True)
    assert contents(captures.parent) == before


def test_settings_above_every_class_are_applied_and_a_hint_there_is_refused(tmp_path, build):
    film(tmp_path / "footage/box/lying")
    write_files(tmp_path, {"footage/Capture.yml": "rings: 40"})
    build("--source", "cutouts")
    assert {path.name[:4] for path in tmp_path.glob("project/captures/*/*/box/el*")} == {"el40"}
    write_files(tmp_path, {"footage/Capture.yml": "point: 5,5"})
    assert "Capture.yml" in build("--source", "cutouts", fails=True)
