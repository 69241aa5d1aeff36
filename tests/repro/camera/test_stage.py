import json
import re
import shutil

import numpy as np
import pytest
import yaml
from toys import run

from gddne.repro.cli import main
from gddne.repro.detect.boxes import areas, boxes_of, pairwise_iou
from gddne.repro.project.clean import find_superseded
from gddne.runtime.cli import main as render
from gddne.runtime.labels.coco import read_coco


def dataset_in(output):
    return re.search("^Dataset: (.+)", output, re.MULTILINE)[1]


@pytest.fixture(scope="module")
def built(desk):
    desk.dataset = desk.place / dataset_in(desk.build("--camera", desk.place / "frames"))
    (desk.camera,) = (desk.place / "project").glob("camera-*")
    return desk


def settings_of(dataset):
    return json.loads((dataset / "dataset.json").read_text())["settings"]


def test_the_frames_get_right_labels_and_the_absent_class_gets_none(built):
    frames = read_coco(built.camera / "frames/instances.json")
    assert len(frames) == len(built.truth)
    assert {each.classes[label.category] for each in frames for label in each.labels} == {"can"}
    right = [
        iou.max() > 0.5
        for found, true in zip(frames, built.truth)
        for iou in pairwise_iou(boxes_of(found.labels), boxes_of(true.labels))
    ]
    assert np.mean(right) >= 0.9
    assert sum(right) >= 0.7 * sum(len(each.labels) for each in built.truth)


def test_scenes_take_the_shape_of_the_frames_and_the_size_of_their_objects(built):
    assert settings_of(built.dataset)["size"] == [768, 480]
    scenes = read_coco(built.dataset / "annotations/instances_train.json")
    pasted = [x for each in scenes for x in each.labels if x.category == 1 and not x.model_made]
    real = [label for each in built.truth for label in each.labels]
    ours, theirs = (np.median(areas(boxes_of(labels))) ** 0.5 for labels in (pasted, real))
    assert ours / 480 == pytest.approx(theirs / 200, rel=0.25)


def test_model_made_labels_are_marked_and_never_validate(built, cutouts, rooms, tmp_path):
    train, val = (
        [label for each in read_coco(path) for label in each.labels]
        for path in sorted((built.dataset / "annotations").iterdir())
    )
    in_frames = [label for label in train if label.score]
    cut_from_frames = [label for label in train if not (label.score or label.pose)]
    assert in_frames
    assert {label.category for label in cut_from_frames} == {1}
    assert all(label.model_made != bool(label.pose) for label in train)
    assert val
    assert not any(label.model_made for label in val)
    frames = shutil.copytree(built.camera / "frames", tmp_path / "frames")
    assert "a model made its labels" in built.build(
        "--backgrounds", rooms, "--real-val", frames, fails=True
    )
    cans = next((built.place / "project/captures").glob("can-*/cutouts"))
    options = ["--backgrounds", frames, "--count", 8, "--val", 0.5, "--out", tmp_path / "out"]
    run(render, "scenes", cans, *options, "--workers", 1)
    assert "model_made" not in (tmp_path / "out/annotations/instances_val.json").read_text()


def test_a_rerun_reuses_the_labels_and_flags_override_the_camera(built):
    frames = built.place / "frames"
    output = built.build("--camera", frames)
    assert "Looking for" not in output
    assert "photos have labels" not in output
    assert dataset_in(output) == str(built.dataset)
    seen = yaml.safe_load((built.camera / "settings.yaml").read_text())
    # The default's own value, which must still count as the user's choice.
    output = built.build("--camera", frames, "--scale", "0.14-0.52", "--count", 2)
    settings = settings_of(built.place / dataset_in(output))
    assert (settings["scale"], settings["real_sizes"]) == ([0.14, 0.52], None)
    assert (settings["blur"], settings["noise"]) == (seen["blur"], seen["noise"])


def test_the_footage_is_never_a_background_without_its_labels(built):
    frames = built.place / "frames"
    assert dataset_in(built.build("--camera", frames, "--backgrounds", frames)) == str(
        built.dataset
    )
    output = built.build("--camera", frames / "images", "--backgrounds", frames, fails=True)
    assert "taught as background" in output


def test_clean_removes_earlier_frames_unless_they_were_edited(built):
    project = built.place / "project"
    stale, edited = (shutil.copytree(built.camera, project / f"camera-{c * 8}") for c in "ab")
    (edited / "settings.yaml").write_text("blur: 2")
    assert [each.path for each in find_superseded(project)] == [stale]
    for folder in (stale, edited):
        shutil.rmtree(folder)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.mp4", "not a readable video"), ("a.jpg", "not a readable image"), ("a.pdf", "neither")],
)
def test_bad_footage_is_refused_before_any_capture(desk, tmp_path, name, cause):
    (tmp_path / name).write_text("text")
    options = ["--camera", tmp_path / name, "--out", tmp_path / "project"]
    output = run(main, "build", desk.place / "captures", *options, fails=True)
    assert f"{name}: it is {cause}" in output
    assert not (tmp_path / "project").exists()
