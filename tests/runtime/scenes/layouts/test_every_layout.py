"""What holds for a scene whatever its layout."""

import cv2
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from runtime.labels.reference import bounds
from runtime.scenes.making import scenes
from toys import photos, product, write_files

from gddne.repro.demo.turntable import draw_rgba
from gddne.runtime.errors import GddneError
from gddne.runtime.images import premultiply, write_image
from gddne.runtime.labels.oriented import oriented_box
from gddne.runtime.model.cameras import rotations
from gddne.runtime.scenes.sequence import Scenes
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import LAYOUTS, make_style

pytestmark = pytest.mark.parametrize("layout", LAYOUTS)
PLAIN = {"size": (200, 150), "background": "white", "edges": "hard", "jpeg": 100}


@settings(max_examples=8, phases=[Phase.generate])
@given(st.integers(0, 2**40), st.floats(0, 0.9), st.floats(0, 0.9), st.integers(1, 40))
def test_labels_are_the_visible_pixels(boxes, layout, seed, occlusion, truncation, count):
    bounded = {"occlusion": occlusion, "truncation": truncation, "objects": count}
    style = make_style("paste", layout=layout, **bounded, **PLAIN)
    found = list(Scenes([boxes], 3, SceneSettings(seed=seed), style))
    assert any(scene.labels for scene in found)
    for scene in found:
        assert len(scene.labels) == scene.placed == count - scene.unplaced <= count
        masks = [label.full_mask(scene.size_wh) for label in scene.labels]
        assert np.sum(masks, axis=0).max(initial=0) <= 1
        is_painted = scene.image @ [0.299, 0.587, 0.114] < 150
        assert np.array_equal(is_painted, sum(masks, np.zeros_like(is_painted)))
        for label, mask in zip(scene.labels, masks):
            assert list(label.xywh) == bounds(mask)
            least = (1 - occlusion) * (1 - truncation * label.truncated)
            assert label.visible >= least - 0.001
            red, _, blue = scene.image[mask].mean(0)
            assert mask.sum() < 100 or (red > blue) == label.category


def test_oriented_boxes_enclose_their_masks_tightly(boxes, layout):
    for scene in scenes(boxes, 4, layout=layout, objects=12, **PLAIN):
        for label in scene.labels:
            box = oriented_box(np.concatenate(label.mask.polygons), scene.size_wh)
            pixels = np.argwhere(label.full_mask(scene.size_wh))[:, ::-1]
            corners = (pixels[:, None] + [(0, 0), (0, 1), (1, 0), (1, 1)]).reshape(-1, 2)
            sides = box[[1, 3]] - box[0]
            along = (corners - box[0]) @ np.linalg.inv(sides)
            assert np.allclose([along.min(0), along.max(0)], [(0, 0), (1, 1)], atol=1e-4)
            least = cv2.minAreaRect(np.float32(corners))
            if (abs(cv2.boxPoints(least) / scene.size_wh - 0.5) < 0.5).all():
                assert np.linalg.det(sides) == pytest.approx(np.prod(least[1]), rel=1e-3)


def likeness(scene, label, azimuth, elevation, roll):
    """Of the labelled object to the true product from there: the IoU, and the colours' error."""
    view = premultiply(draw_rgba(product(), azimuth, elevation, 160))
    view = cv2.warpAffine(view, cv2.getRotationMatrix2D((79.5, 79.5), roll, 1), (160, 160))
    x, y, width, height = cv2.boundingRect(np.uint8(view[..., 3] > 127))
    true = cv2.resize(view[y : y + height, x : x + width], (12, 12), interpolation=cv2.INTER_AREA)
    left, top, right, bottom = label.xyxy
    mask = label.full_mask(scene.size_wh)[..., None]
    ours = np.uint8(np.dstack([scene.image * mask, mask * 255]))[top:bottom, left:right]
    ours = cv2.resize(ours, (12, 12), interpolation=cv2.INTER_AREA)
    iou = np.minimum(ours, true)[..., 3].sum() / np.maximum(ours, true)[..., 3].sum()
    first, second = (each[..., :3].ravel() for each in (ours, true))
    return iou, np.corrcoef(first, second)[0, 1]


def test_the_stated_rotation_gives_the_view(shaped_model, layout):
    """The capture's stated heights are 7 degrees too high, and the rotation's are not."""
    style = {"objects": 3, "occlusion": 0, "truncation": 0, "any_way_up": 0.5, "scale": (0.2, 0.4)}
    found = scenes(shaped_model, 8, layout=layout, **style, **PLAIN | {"size": (320, 240)})
    scores = []
    for scene in found:
        for label in scene.labels:
            (_, _, right), (_, _, down), (x, y, z) = label.rotation
            azimuth, elevation, roll = np.degrees(
                [np.arctan2(x, y), -np.arcsin(z), np.arctan2(-right, -down)]
            )
            camera = np.array([[azimuth, elevation, -roll]])
            assert np.allclose(rotations(camera)[0], label.rotation, atol=2e-3)
            assert label.pose[1] - elevation == pytest.approx(7, abs=3)
            assert abs((roll - label.roll + 180) % 360 - 180) < 2
            scores.append(likeness(scene, label, azimuth, elevation, roll))
    assert len(scores) > 12
    assert (np.min(scores, 0) > (0.85, 0.85)).all()


def test_a_scene_is_the_same_in_a_small_job_and_a_large_one(tmp_path, boxes, layout):
    photos(tmp_path, 2, size=(200, 150))
    write_image(tmp_path / "room0.mask.png", np.uint8(np.indices((150, 200))[0] % 60 > 54) * 255)
    few, many = (
        scenes(boxes, count, "default", {"backgrounds": tmp_path, "val": 0}, layout=layout)
        for count in (4, 10_000)
    )
    assert all(np.array_equal(a.image, b.image) for a, b in zip(few, many[:4]))


def test_nothing_is_drawn_over_a_labelled_photo(tmp_path, boxes, layout):
    write_image(tmp_path / "a.png", np.full((120, 160, 3), (0, 200, 0), np.uint8))
    write_files(tmp_path, {"a.txt": "1 0.5 0.5 0.5 0.5\n", "classes.txt": "blue\nred\n"})
    given = {"backgrounds": tmp_path, "val": 0}
    for scene in scenes(boxes, 3, settings=given, layout=layout, objects=0):
        assert len(scene.labels) == 1
        assert np.allclose(scene.image, (0, 200, 0), atol=4)


@pytest.mark.parametrize("size", [(32, 32), (64, 400), (400, 32)])
def test_pack_shots_and_odd_sizes_work(tmp_path, rooms, layout, size):
    write_image(tmp_path / "pack/shot.png", draw_rgba(product(), 0, 10, 64))
    style = {"layout": layout, "size": size, "mirror": True, "empty": 0.3}
    found = list(scenes(tmp_path, 12, "default", {"backgrounds": rooms}, **style))
    assert any(scene.labels for scene in found)
    assert all(label.roll is None for scene in found for label in scene.labels)


def test_only_scatter_takes_the_papers_transforms(layout):
    if layout == "scatter":
        assert make_style("paper", layout=layout).paper_transforms
    else:
        with pytest.raises(GddneError, match="--layout"):
            make_style("paper", layout=layout)
