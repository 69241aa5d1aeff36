import contextlib
import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from toys import flat_cutouts, photos, run

from gddne.runtime.cli import main
from gddne.runtime.errors import GddneError
from gddne.runtime.images import read_image
from gddne.runtime.labels.marks import Mark
from gddne.runtime.labels.photos import find_photos
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style
from gddne.runtime.sources.classes import extended, read_classes
from gddne.runtime.sources.find import find_sources

COCO = {
    "categories": [{"id": 3, "name": "no"}],
    "images": [{"id": 1, "file_name": "images\\train\\room0.jpg", "width": 200, "height": 150}],
    "annotations": [
        {"image_id": 1, "category_id": 3, "bbox": [50, 75, 100, 75], "segmentation": []}
    ],
}
VOC = """<annotation><size><width>200</width><height>150</height></size><object><name>no</name>
<bndbox><xmin>51</xmin><ymin>76</ymin><xmax>150</xmax><ymax>150</ymax></bndbox></object></annotation>"""
LABELLED = [
    {"annotations/train.json": json.dumps(COCO)},
    {"labels.json": json.dumps(COCO).replace("200", '"200"').replace("50, 75", '"50", "75"')},
    {"images/train/room0.xml": VOC},
    {"images/train/room0.XML": VOC.replace("200", "0").replace("<height>150", "<height>0")},
    {"Annotations/room0.xml": VOC},
    {"labels/train/room0.txt": "\ufeff1 .5 .75 .5 .5\r\n\r\n", "data.yaml": "names: [007, no]"},
]


@pytest.mark.parametrize("files", LABELLED)
@pytest.mark.parametrize("given_folder", [".", "images", "images/train"])
def test_labels_are_found_wherever_a_dataset_keeps_them(tmp_path, files, given_folder):
    photos(tmp_path / "images/train", 1)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_bytes(text.encode())
    (photo,) = find_photos(tmp_path / given_folder)
    assert photo.marks == (Mark("no", (0.25, 0.5, 0.75, 1.0)),)


def test_a_label_goes_to_its_own_photo_and_not_to_a_namesake(tmp_path):
    for split in ("train", "val"):
        photos(tmp_path / "images" / split, 1)
    (tmp_path / "labels/val").mkdir(parents=True)
    (tmp_path / "labels/val/room0.TXT").write_text("0 .5 .5 .5 .5")
    (tmp_path / "annotations").mkdir()
    (tmp_path / "annotations/instances_val.json").write_text(
        json.dumps(COCO).replace("images\\\\train\\\\", "")
    )
    assert [photo.marks for photo in find_photos(tmp_path / "images/train", ["no"])] == [None]
    (tmp_path / "annotations/instances_val.json").unlink()
    assert [bool(photo.marks) for photo in find_photos(tmp_path, ["no"])] == [False, True]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("labels.json", json.dumps(COCO)[:40], "not valid JSON"),
        ("labels.json", json.dumps(COCO).replace('"bbox"', '"box"'), "'bbox' is missing"),
        ("room0.json", '{"shapes": [{"label": "no", "shape_type": "rectangle"}]}', "format"),
        ("export.json", '[{"annotations": [{"result": [{"from_name": "label"}]}]}]', "format"),
        (
            "annotations.xml",
            '<annotations><image><box label="no"/></image></annotations>',
            "format",
        ),
        ("_annotations.csv", "filename,class,xmin,ymin,xmax,ymax", "format"),
    ],
)
def test_labels_that_cannot_be_read_are_never_ignored(tmp_path, name, text, cause):
    photos(tmp_path, 1)
    (tmp_path / "room0.jpg.json").write_text('{"title": "room0.jpg"}')  # an album's sidecar
    assert find_photos(tmp_path)[0].marks is None
    (tmp_path / name).write_text(text)
    with pytest.raises(GddneError, match=f"{name}: .*{cause}"):
        find_photos(tmp_path)


junk = st.recursive(
    st.none() | st.integers(-2, 300) | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=6) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=8,
)
places = st.sampled_from([(table, key) for table in COCO for key in COCO[table][0]])


@given(places, junk, st.text("0123456789.-e nanif\n", max_size=30))
def test_mangled_labels_are_read_or_refused(tmp_path_factory, place, value, row):
    folder = photos(tmp_path_factory.getbasetemp() / "mangled-labels", 2)
    mangled = json.loads(json.dumps(COCO))
    mangled[place[0]][0][place[1]] = value
    for coco, yolo in ((mangled, ""), (COCO, f"0 {row}")):
        (folder / "labels.json").write_text(json.dumps(coco))
        (folder / "room1.txt").write_text(yolo)
        with contextlib.suppress(GddneError):
            marks = [mark for photo in find_photos(folder, ["no"]) for mark in photo.marks or ()]
            assert all(0 <= edge <= 1 for mark in marks for edge in mark.xyxy)


def test_class_lists(tmp_path):
    (tmp_path / "data.yaml").write_text("names:\n  1: no\n  0: 007\n")
    (tmp_path / "names.txt").write_bytes("\ufeffcafe\u0301 \r\ntea\r\n\r\n".encode())
    assert read_classes(tmp_path / "data.yaml") == ["007", "no"]
    assert read_classes(tmp_path / "names.txt") == ["café", "tea"]
    assert extended(["tea"], ["box10", "tea", "box2"]) == ["tea", "box2", "box10"]


def test_sources_of_one_name_share_a_class(tmp_path, fast_model):
    flat_cutouts(tmp_path / "box/standing", (9, 9, 9))
    flat_cutouts(tmp_path / "box/lying", (9, 9, 9))
    flat_cutouts(tmp_path / "can/el15", (9, 9, 9))
    models = sorted(fast_model.parent.glob("*.onnx"))
    found = find_sources([tmp_path, *models], SceneSettings(), Style())
    assert [source.name for source in found] == ["box", "box", "box", "can"]
    assert [each.name for each in find_sources([tmp_path / "can"], SceneSettings(), Style())] == [
        "can"
    ]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--count", 0], "--count"),
        (["--size", "100000x100000"], "--size"),
        (["--scale", "0.5-0.1"], "--scale"),
        (["--val", "nan"], "--val"),
        (["--shard", "5/4"], "--shard"),
        (["--format", "xml"], "--format"),
        (["--elevation", "70-80"], "--elevation"),
        (["--class-weights", "green=2"], "green"),
        (["--real-sizes", "red=2"], "blue"),
        (["--classes", "missing.txt"], "missing.txt"),
        (["--background", "unaltered"], "shot.jpg"),
        (["--format", "yolo-seg", "--boxes", "whole"], "--boxes"),
    ],
)
def test_absurd_options_are_named_before_any_work(tmp_path, cutouts, rooms, options, named):
    command = ["scenes", cutouts, "--backgrounds", rooms, "--out", tmp_path / "out"]
    assert named in run(main, *command, *options, fails=True)
    assert not (tmp_path / "out").exists()


def test_bad_files_are_named(tmp_path, cutouts, rooms):
    def refusal(source=cutouts, backgrounds=rooms, out=tmp_path / "out"):
        return run(main, "scenes", source, "--backgrounds", backgrounds, "--out", out, fails=True)

    (tmp_path / "empty").mkdir()
    (tmp_path / "file").touch()
    assert "no transparency" in refusal(source=rooms)
    assert "no models and no cut-outs" in refusal(source=tmp_path / "empty")
    assert "no readable image" in refusal(backgrounds=tmp_path / "empty")
    assert "cannot be written" in refusal(out=tmp_path / "file/out")
    numbered = shutil.copytree(rooms, tmp_path / "numbered")
    (numbered / "room1.txt").write_text("0 .5 .5 .1 .1")
    assert "which class" in refusal(backgrounds=numbered)


def test_an_image_past_the_limit_is_refused_from_its_header(tmp_path):
    Image.new("1", (15_000, 15_000)).save(tmp_path / "huge.png")
    with pytest.raises(GddneError, match="210,000,000 pixels"):
        read_image(tmp_path / "huge.png")
