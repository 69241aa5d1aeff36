import contextlib
import json
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from toys import photos

from gddne.runtime.errors import GddneError
from gddne.runtime.images import image_size_wh, read_image
from gddne.runtime.photos.find import Photo, find_photos
from gddne.runtime.photos.marks import Mark
from gddne.runtime.scenes import backgrounds
from gddne.runtime.scenes.photos import Photos
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import Style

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
    (tmp_path / "images/val/room0.jpg").rename(tmp_path / "images/val/room1.jpg")
    assert [photo.marks for photo in find_photos(tmp_path, ["no"])] == [None, None]
    (tmp_path / "labels/val/room0.TXT").rename(tmp_path / "labels/val/room1.TXT")
    assert [bool(photo.marks) for photo in find_photos(tmp_path, ["no"])] == [False, True]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("labels.json", json.dumps(COCO)[:90], "not valid JSON"),
        ("labels.json", json.dumps(COCO).replace('"bbox"', '"box"'), "'bbox' is missing"),
        (
            "room0.json",
            '{"imagePath": "room0.jpg", "shapes": [{"label": "no", "shape_type": "rectangle"}]}',
            "format",
        ),
        (
            "export.json",
            '[{"image": "3f-room0.jpg", "annotations": [{"result": [{"from_name": "label"}]}]}]',
            "format",
        ),
        (
            "annotations.xml",
            '<annotations><image name="room0.jpg"><box label="no"/></image></annotations>',
            "format",
        ),
        ("_annotations.csv", "filename,class,xmin,ymin,xmax,ymax\nroom0.jpg,no,1,2,3,4", "format"),
        ("_annotations.txt", "room0.jpg 1,2,30,40,0", "format"),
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


def test_yolo_numbers_follow_the_exports_own_list(tmp_path):
    photos(tmp_path / "valid/images", 1)
    (tmp_path / "valid/labels").mkdir()
    (tmp_path / "valid/labels/room0.txt").write_text("0 .5 .5 .5 .5")
    (tmp_path / "shop.yml").write_text("nc: 2\nnames: [hand, mug]")
    for folder in (".", "valid", "valid/images"):
        assert find_photos(tmp_path / folder, ["mug"])[0].marks[0].name == "hand"


def test_cocos_own_layout_with_its_other_files(tmp_path):
    photos(tmp_path / "val2017", 1)
    (tmp_path / "annotations").mkdir()
    instances = json.dumps(COCO | {"images": [COCO["images"][0] | {"file_name": "ROOM0.JPG"}]})
    captions = json.dumps({"images": COCO["images"], "annotations": [{"caption": "a room"}]})
    for name, text in {"instances": instances, "captions": captions}.items():
        (tmp_path / f"annotations/{name}_val2017.json").write_text(text)
    assert len(find_photos(tmp_path / "val2017")[0].marks) == 1
    other = tmp_path / "val2017/more.json"
    other.write_text(instances.replace('"no"', '"yes"'))
    assert [mark.name for mark in find_photos(tmp_path / "val2017")[0].marks] == ["no", "yes"]
    other.write_text(instances.replace("[50,", "[60,"))
    with pytest.raises(GddneError, match="differently"):
        find_photos(tmp_path / "val2017")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_a_turned_photos_size_is_that_of_its_pixels(tmp_path, suffix):
    exif = Image.Exif()
    exif[274] = 6
    Image.new("RGB", (64, 48)).save(path := tmp_path / f"turned.{suffix}", exif=exif)
    assert image_size_wh(path) == read_image(path).shape[1::-1] == (48, 64)


def test_training_photos_are_no_backgrounds_for_validation(tmp_path):
    for path in photos(tmp_path / "real", 6).iterdir():
        path.with_suffix(".txt").write_text("0 .5 .5 .5 .5")
    settings = SceneSettings(backgrounds=photos(tmp_path, 9), real_train=tmp_path / "real", val=0.5)
    names = {photo.path.name for photo in Photos(["no"], settings, Style()).decks["val"].photos}
    assert set() < names < {"room6.jpg", "room7.jpg", "room8.jpg"}
    assert Photos(["no"], replace(settings, backgrounds=tmp_path / "real"), Style()).val == 0


def test_a_long_chunk_of_large_scenes_decodes_each_photo_about_once(tmp_path, monkeypatch):
    decoded = []

    def decode(photo, size_wh):
        decoded.append(photo)
        return backgrounds.Backdrop(photo, np.broadcast_to(np.uint8(0), (2700, 4800, 3)), (), None)

    monkeypatch.setattr(backgrounds, "decode", decode)
    deck = backgrounds.Deck(tuple(Photo(tmp_path / str(n)) for n in range(400)), None)
    backdrops, rng = backgrounds.Backdrops((3840, 2160)), random.Random(0)
    for scene in range(2000):
        backdrops.pick(deck, rng, scene / 2000)
    assert 390 < len(set(decoded)) <= len(decoded) < 410
