import json
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from toys import boxes_in, run, write_clip

from gddne.repro.camera import frames
from gddne.repro.camera.prelabel import Prelabelled, most_worth_correcting
from gddne.repro.cli import main
from gddne.repro.detect.boxes import boxes_of, pairwise_iou
from gddne.runtime.images import read_image, write_image
from gddne.runtime.labels.coco import read_coco

COCO = "annotations/instances_default.json"


@pytest.fixture(scope="module")
def out(desk, tmp_path_factory):
    """From 12 photos and a clip of 4 frames. It learns from some, and labels the rest as well."""
    place = tmp_path_factory.mktemp("label")
    images = [read_image(path) for path in sorted((desk.place / "frames/images").iterdir())]
    for number, image in enumerate(images[:10]):
        write_image(place / f"in/a & b/{number:02}.png", image)
    exif = Image.Exif()
    exif[274] = 6  # stored on its side
    Image.fromarray(np.rot90(images[10])).resize((400, 640)).save(place / "in/b.jpg", exif=exif)
    Image.fromarray(images[11]).save(place / "in/b.tiff")
    write_clip(place / "in/c.mp4", images[12:])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(frames, "MOST_FRAMES", 16)
        run(main, "label", desk.place / "project", place / "in", "--out", place / "out")
    return place / "out"


def test_every_photo_gets_scored_boxes_in_its_own_upright_pixels(desk, out):
    found = read_coco(out / "all" / COCO)
    assert [each.file_name for each in found[9:13]] == [
        "a & b-09.png",
        "b.jpg",
        "b+.jpg",
        "c.mp4-frame00000.jpg",
    ]
    assert found[10].size_wh == (640, 400)
    assert found[10].labels
    right = [
        iou.max() > 0.5
        for ours, true in zip(found, desk.truth, strict=True)
        for iou in pairwise_iou(boxes_of(ours.labels_at(true.size_wh)), boxes_of(true.labels))
    ]
    assert np.mean(right) >= 0.9
    assert all(label.model_made and label.score for each in found for label in each.labels)


@pytest.mark.parametrize(("folder", "count"), [("all", 16), ("correct-first", 10)])
def test_both_tools_get_the_same_boxes_and_gddne_reads_them_back(desk, out, folder, count):
    ours = boxes_in(out / folder)
    tasks = json.loads((out / folder / "label-studio.json").read_text())
    assert len(ours) == len(tasks) == count
    for task in tasks:
        path = out / unquote(task["data"]["image"].removeprefix("/data/local-files/?d="))
        height, width = read_image(path).shape[:2]
        boxes = [result["value"] for result in task["predictions"][0]["result"]]
        theirs = [(b["x"] * width / 100, (b["y"] + b["height"]) * height / 100) for b in boxes]
        expected = [(box[1], box[4]) for box in ours[path.name]]
        assert np.ravel(theirs) == pytest.approx(np.ravel(expected), abs=0.6)
    interface = ElementTree.parse(out / folder / "label-studio.xml")
    assert [each.get("value") for each in interface.iter("Label")] == desk.classes
    # CVAT would take an outline for a polygon, and not for a box.
    records = json.loads((out / folder / COCO).read_text())["annotations"]
    assert {len(record["segmentation"]) for record in records} == {0}


def test_a_folder_that_may_hold_corrections_is_never_overwritten(desk, out):
    command = "label", desk.place / "project", desk.place / "frames", "--out", out
    assert "it is not empty" in run(main, *command, fails=True)


def test_the_frames_to_correct_are_doubtful_and_far_apart():
    labelled = [Prelabelled(n, None, doubt=(n % 4 == 2) + (n < 8) * 5) for n in range(40)]
    assert [each.frame for each in most_worth_correcting(labelled)] == list(range(2, 40, 4))
