"""Each photo gets its own labels, whole, or the folder is refused."""

import json
import shutil
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from toys import boxes_in, photos, write_files

from gddne.runtime.errors import GddneError
from gddne.runtime.photos.find import find_photos, with_classes

COCO = {
    "categories": [{"id": 3, "name": "no"}],
    "images": [{"id": 1, "file_name": "images\\train\\room0.jpg", "width": 200, "height": 150}],
    "annotations": [
        {"image_id": 1, "category_id": 3, "bbox": [50, 75, 100, 75], "segmentation": []}
    ],
}
VOC = """<annotation><size><width>200</width><height>150</height></size><object><name>no</name>
<bndbox><xmin>51</xmin><ymin>76</ymin><xmax>150</xmax><ymax>150</ymax></bndbox></object></annotation>"""
NO = ("no", 50, 75, 150, 150)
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
    write_files(tmp_path, files)
    assert boxes_in(tmp_path / given_folder) == {"room0.jpg": [NO]}


def coco_naming(*names):
    images = [COCO["images"][0] | {"id": n, "file_name": name} for n, name in enumerate(names, 1)]
    return COCO | {"images": images}


def labelled_among(top, layout, given="."):
    """Lay out distinct photos and label files, and return the paths of those that get a label."""
    pictures = [name for name, content in layout.items() if content is None]
    for index, name in enumerate(pictures):
        photos(top / "made", 1, first=index)
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / f"made/room{index}.jpg").rename(top / name)
    write_files(top, {name: content for name, content in layout.items() if content is not None})
    found = find_photos(top / given, ["no"])
    return [photo.path.relative_to(top).as_posix() for photo in found if photo.labels]


ROW, BARE = "0 .5 .75 .5 .5", coco_naming("a.jpg")


@pytest.mark.parametrize(
    ("layout", "given_folder", "labelled"),
    [
        ({"x/a.jpg": None, "y/a.jpg": None, "x/all.json": BARE}, ".", ["x/a.jpg"]),
        ({"x/a.jpg": None, "y/a.jpg": None, "all.json": coco_naming("y/a.jpg")}, ".", ["y/a.jpg"]),
        ({"x/a.jpg": None, "y/a.jpg": None, "all.json": coco_naming("y/a.jpg")}, "x", []),
        ({"x/a.jpg": None, "y/b.jpg": None, "all.json": coco_naming("y/a.jpg")}, "x", []),
        ({"x/a.jpg": None, "y/a.jpg": None, "instances_y.json": BARE}, ".", ["y/a.jpg"]),
        ({"x/a.jpg": None, "x/a.txt": "A kitchen at 9, in 2024."}, "x", []),
        ({"images/a.jpg": None, "labels/a.jpg.txt": ROW}, "images", ["images/a.jpg"]),
        (
            {"images/val/c/a.jpg": None, "labels/val/c/a.txt": ROW},
            "images/val/c",
            ["images/val/c/a.jpg"],
        ),
        (
            {"test_bench/a.jpg": None, "annotations/train.json": BARE},
            "test_bench",
            ["test_bench/a.jpg"],
        ),
        ({"x/a.jpg": None, "a.jpg": None, "all.json": BARE}, "x", []),
        ({"x/a.jpg": None, "all.json": BARE}, "x", ["x/a.jpg"]),
        ({"x/a.jpg": None, "all.json": coco_naming("x/a.jpg")}, "x", ["x/a.jpg"]),
        ({"x/a.jpg": None, "annotations/all.json": BARE}, "x", ["x/a.jpg"]),
        ({"x/a.jpg": None, "a.xml": VOC}, "x", ["x/a.jpg"]),
        ({"x/a.jpg": None, "labels/a.txt": ROW}, "x", ["x/a.jpg"]),
        ({"x/a.jpg": None, "a.txt": "a shopping list", "b.json": "{"}, "x", []),
        ({"x/a.jpg": None, "images/a.jpg": None, "labels/a.txt": ROW}, "x", []),
        ({"images/a.jpg": None, "all.json": coco_naming("/up/7/a.jpg")}, ".", ["images/a.jpg"]),
        (
            {"x/b.jpg": None, "y/a.jpg": None, "x/all.json": coco_naming("b.jpg", "a.jpg")},
            ".",
            ["x/b.jpg"],
        ),
        (
            {"x/b.jpg": None, "y/a.jpg": None, "x/a.txt": ROW, "x/b.txt": ROW},
            ".",
            ["x/b.jpg"],
        ),
        (
            {"images/train/a.jpg": None, "images/val/a.jpg": None, "labels/val/a.TXT": ROW},
            ".",
            ["images/val/a.jpg"],
        ),
        ({"images/train/a.jpg": None, "annotations/instances_val.json": BARE}, "images/train", []),
    ],
)
def test_a_label_goes_to_its_own_photo_and_not_to_a_namesake(
    tmp_path, layout, given_folder, labelled
):
    assert labelled_among(tmp_path, layout, given_folder) == labelled


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ({"x/a.jpg": None, "y/a.jpg": None, "all.json": BARE}, "could be"),
        ({"a.jpg": None, "all.json": coco_naming("a.png")}, "may or may not"),
        ({"a b.jpg": None, "a%20b.txt": ROW, "c.jpg": None, "c.txt": ROW}, "may or may not"),
        ({"images/a.jpg": None, "masks/a.png": None}, "only label"),
        ({"a.jpg": None, "a_mask.png": None}, "only label"),
        ({"a.jpg": None, "a.jpeg": None, "a.txt": ROW}, "could be"),
        ({"day2/a.jpg": None, "all.json": coco_naming("day1/a.jpg")}, "may or may not"),
        ({"images/day2/a.jpg": None, "labels/day1/a.txt": ROW}, "may or may not"),
        ({"images/train/a.jpg": None, "labels/val/a.txt": ROW}, "of no photo"),
        ({"renamed.jpg": None, "all.json": BARE}, "of no photo"),
        ({"a.jpg": None, "all.json": BARE, "a.txt": "0 .2 .2 .1 .1"}, "differently"),
        ({"a.jpg": None, "all.json": BARE, "a.txt": ""}, "differently"),
        ({"a.jpg": None, "all.json": BARE | {"annotations": []}, "a.txt": ROW}, "differently"),
        ({"a.jpg": None, "a.xml": VOC.replace("51", "61"), "a.txt": ROW}, "differently"),
        ({"a.jpg": None, "a.txt": "0 100 112 100 75"}, "does not lie on"),
        ({"a.jpg": None, "a.txt": ROW, "classes.txt": "no", "data.yaml": "names: [x]"}, "number"),
        ({"a.jpg": None, "a.txt": ROW, "data.yaml": ""}, "no `names`"),
        ({"JPEGImages/a.jpg": None, "SegmentationClass/a.png": None}, "only label"),
    ],
)
def test_labels_that_are_ambiguous_or_disagree_are_refused(tmp_path, layout, cause):
    with pytest.raises(GddneError, match=cause):
        labelled_among(tmp_path, layout)


def test_labels_above_a_folder_may_be_those_of_namesakes_at_any_depth(tmp_path):
    with pytest.raises(GddneError, match="could be"):
        labelled_among(tmp_path, {"x/a.jpg": None, "y/z/a.jpg": None, "labels/a.txt": ROW}, "x")


def test_a_link_into_a_set_brings_its_labels(tmp_path):
    layout = {"set/images/val/a.jpg": None, "set/labels/val/a.txt": ROW, "set/classes.txt": "no"}
    labelled_among(tmp_path, layout)
    (tmp_path / "link").symlink_to(tmp_path / "set/images/val")
    assert boxes_in(tmp_path / "link") == {"a.jpg": [NO]}


def test_files_that_agree_give_the_richer_labels(tmp_path):
    outlined = COCO["annotations"][0] | {"segmentation": [[50, 75, 150, 75, 100, 150]]}
    layout = {"a.jpg": None, "a.xml": VOC, "a.txt": ROW}
    labelled_among(tmp_path, layout | {"all.json": BARE | {"annotations": [outlined]}})
    ((label,),) = (photo.labels for photo in find_photos(tmp_path, ["no"]))
    assert label.mask.polygons[0].tolist() == [[50, 75], [150, 75], [100, 150]]


def test_copies_of_a_photo_share_their_labels_or_are_refused(tmp_path):
    shutil.copy(photos(tmp_path, 1) / "room0.jpg", tmp_path / "twin.jpg")
    write_files(tmp_path, {"twin.txt": ROW, "classes.txt": "no"})
    assert boxes_in(tmp_path) == {"twin.jpg": [NO]}
    write_files(tmp_path, {"room0.txt": ""})
    with pytest.raises(GddneError, match="differently"):
        find_photos(tmp_path)


def test_distinct_bitmaps_are_not_taken_for_copies(tmp_path):
    for index in range(3):
        pixels = np.zeros((300, 400, 3), np.uint8)
        pixels[60:70, :50] = 60 * index
        Image.fromarray(pixels).save(tmp_path / f"{index}.bmp")
    assert len(find_photos(tmp_path)) == 3


def test_only_a_set_laid_out_for_ultralytics_has_true_negatives(tmp_path):
    for index, folder in enumerate(("loose", "set/images/val", "set/images/test")):
        photos(tmp_path / folder, 2, first=2 * index)
    files = {"loose/room0.txt": ROW, "set/labels/val/room2.txt": ROW, "classes.txt": "no"}
    write_files(tmp_path, files)
    assert boxes_in(tmp_path / "loose") == {"room0.jpg": [NO], "room1.jpg": None}
    assert list(boxes_in(tmp_path / "set").values()) == [None, None, [NO], []]


def test_classes_match_in_any_spelling(tmp_path):
    write_files(photos(tmp_path, 1), {"room0.txt": f"{ROW}\n1 .2 .2 .1 .1\n2 .2 .2 .1 .1"})
    found = find_photos(tmp_path, ["Soup Can", "person", "Mug"])
    (photo,) = with_classes(found, ["mug", "soup-can"], tmp_path)
    assert [photo.name_of(label) for label in photo.labels] == ["soup-can", "mug"]
    with pytest.raises(GddneError, match="could be"):
        with_classes(found, ["mug", "MUG"], tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("labels.json", json.dumps(COCO)[:90], "not valid JSON"),
        ("labels.json", json.dumps(COCO).replace('"bbox"', '"box"'), "'bbox' is missing"),
        ("room0.json", '{"shapes": [{"label": "no", "shape_type": "rectangle"}]}', "missing"),
        ("labels.json", "", "empty"),
        ("labels.json", json.dumps(COCO).replace('"no"', "null"), "class's name"),
        ("room0.txt", "Car 0.00 0 -1.58 587.01 173.33 614.12 200.12", "line 1"),
        (
            "export.json",
            '[{"image": "3f2a77c1-room0.jpg", "annotations": [{"from_name": "label"}]}]',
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
    assert find_photos(tmp_path)[0].annotation is None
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


numbers = st.tuples(*[st.floats(0.01, 1)] * 4) | st.lists(
    st.floats(0, 1) | st.floats(), min_size=4, max_size=8
)
rows = numbers.map(lambda row: " ".join(map(str, row))) | st.text(
    "0123456789.-e nanif\n", max_size=30
)


def test_mangled_labels_are_read_or_refused(tmp_path):
    outcomes = Counter()
    photos(tmp_path, 2)

    @given(places, junk, rows)
    def mangle(place, value, row):
        mangled = json.loads(json.dumps(COCO))
        mangled[place[0]][0][place[1]] = value
        for name, coco, yolo in (("room0.jpg", mangled, ""), ("room1.jpg", COCO, f"0 {row}")):
            (tmp_path / "labels.json").write_text(json.dumps(coco))
            (tmp_path / "room1.txt").write_text(yolo)
            try:
                for photo in find_photos(tmp_path, ["no"]):
                    for label in photo.labels_at((200, 150)):
                        assert 0 < label.region().area <= 4 * 200 * 150
                        outcomes[name, "read"] += photo.path.name == name
            except GddneError:
                outcomes[name, "refused"] += 1

    mangle()
    assert len(outcomes) == 4
    assert min(outcomes.values()) >= 5


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "files",
    [
        *LABELLED,
        {"images/train/room0.txt": "0\t0,5\t0,75\t0,5\t0,5 \n", "classes.txt": " no \n\n"},
        {"all.csv": "sep=;\nFile;XMIN;Ymin;Width;Height;Category\nroom0.jpg;50,0;75;100;75;no"},
    ],
)
def test_labels_read_the_same_as_windows_and_spreadsheets_save_them(tmp_path, files, encoding):
    photos(tmp_path / "images/train", 1)
    for name, text in files.items():
        lines = text.lstrip("\ufeff").splitlines()
        write_files(tmp_path, {name: "\r\n".join(lines).encode(encoding)})
    assert boxes_in(tmp_path) == {"room0.jpg": [NO]}


def test_yolo_numbers_follow_the_exports_own_list(tmp_path):
    photos(tmp_path / "valid/images", 1)
    (tmp_path / "valid/labels").mkdir()
    (tmp_path / "valid/labels/room0.txt").write_text("0 .5 .5 .5 .5")
    (tmp_path / "shop.yml").write_text("nc: 2\nnames: [hand, mug]")
    for folder in (".", "valid", "valid/images"):
        (photo,) = find_photos(tmp_path / folder, ["mug"])
        assert photo.name_of(photo.labels[0]) == "hand"


def test_cocos_own_layout_with_its_other_files(tmp_path):
    photos(tmp_path / "val2017", 1)
    (tmp_path / "annotations").mkdir()
    instances = json.dumps(COCO | {"images": [COCO["images"][0] | {"file_name": "ROOM0.JPG"}]})
    captions = json.dumps({"images": COCO["images"], "annotations": [{"caption": "a room"}]})
    for name, text in {"instances": instances, "captions": captions}.items():
        (tmp_path / f"annotations/{name}_val2017.json").write_text(text)
    assert boxes_in(tmp_path / "val2017") == {"room0.jpg": [NO]}
    other = tmp_path / "val2017/more.json"
    other.write_text(instances.replace('"no"', '"yes"'))
    assert sorted(boxes_in(tmp_path / "val2017")["room0.jpg"]) == [NO, ("yes", *NO[1:])]
    other.write_text(instances.replace("[50,", "[60,"))
    with pytest.raises(GddneError, match="differently"):
        find_photos(tmp_path / "val2017")
