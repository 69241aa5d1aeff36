import shutil

import pytest
from click.testing import CliRunner
from toys import contents, film, run, write_files

from gddne.repro import find_superseded
from gddne.repro.cli import main


def test_only_what_was_replaced_goes_and_only_after_a_yes(tmp_path, build):
    project = tmp_path / "project"
    film(tmp_path / "footage/rice")
    film(tmp_path / "footage/gone", (1, 0, 2))
    build()
    (old_capture,) = project.glob("captures/rice-*")
    film(tmp_path / "footage/rice", (2, 1, 0))
    shutil.rmtree(tmp_path / "footage/gone")
    build()
    (old_run,) = set(project.glob("captures/rice-*/run-*")) - set(old_capture.iterdir())
    build("--iterations", 2)
    before = contents(project)

    refused = CliRunner().invoke(main, ["clean", str(project)], input="n\n")
    listed = {line.split(" MB  ")[1].split(": ")[0] for line in refused.output.splitlines()[:2]}
    assert listed == {str(old_capture), str(old_run)}
    assert contents(project) == before

    run(main, "clean", project, "--yes")
    replaced = tuple(f"{path.relative_to(project)}/" for path in (old_capture, old_run))
    assert contents(project) == {k: v for k, v in before.items() if not k.startswith(replaced)}
    assert "Nothing" in run(main, "clean", project)

    write_files(project, {"dataset-9/notes.txt": "mine"})
    run(main, "clean", project, "--datasets", "--yes")
    assert sorted(path.name for path in project.glob("dataset*")) == ["dataset-3", "dataset-9"]
    output = build("--iterations", 2)
    assert not any(word in output for word in ("Capturing", "Training", "dataset-4"))


@pytest.mark.parametrize("name", ["notes.txt", "cutouts/rice/el20_az000.00.png", "run-1/my.onnx"])
def test_a_capture_with_a_file_of_the_users_stays(tmp_path, build, name):
    film(tmp_path / "footage/rice")
    build("--source", "cutouts")
    film(tmp_path / "footage/rice", (2, 1, 0))
    build("--source", "cutouts")
    (old,) = find_superseded(tmp_path / "project")
    write_files(old.path, {name: "mine"})
    assert find_superseded(tmp_path / "project") == []


def test_snapshots_go_only_while_the_model_holds_their_weights(tmp_path, build):
    film(tmp_path / "footage/rice")
    build()
    project = tmp_path / "project"
    (project / ".last-build.json").unlink()  # as in a project of version 1
    (folder,) = project.glob("captures/*/run-*")
    snapshot = (
        write_files(folder, {"gddne_iter_1.caffemodel.h5": "w"}) / "gddne_iter_1.caffemodel.h5"
    )
    assert [each.path for each in find_superseded(project, datasets=True)] == [snapshot]
    (project / "models/rice.onnx").unlink()
    assert find_superseded(project) == []


def test_another_folder_is_refused(rooms):
    assert "not a project" in run(main, "clean", rooms, "--yes", fails=True)
