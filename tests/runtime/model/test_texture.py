import shutil
from itertools import product as product_of

import cv2
import numpy as np
import onnx
import pytest
from runtime.scenes.making import labels
from toys import product, run

from gddne.repro.demo.turntable import draw_rgba
from gddne.repro.evaluate.measures import detail, rmse
from gddne.repro.evaluate.predictor import open_predictor
from gddne.repro.evaluate.stage import AZIMUTHS, evaluate
from gddne.runtime.cli import main
from gddne.runtime.errors import GddneError
from gddne.runtime.images import premultiply, read_image, write_image
from gddne.runtime.model.card import TEXTURE_KEY, variant_path
from gddne.runtime.model.generator import Generator
from gddne.runtime.model.outputs import iou
from gddne.runtime.model.view import View

STATED_LESS_TRUE = 7


def true_view(azimuth, height):
    return premultiply(draw_rgba(product(), azimuth, height - STATED_LESS_TRUE, 160)) / np.float32(
        255
    )


def test_one_file_draws_an_unseen_pose_with_the_detail_of_a_photo(shaped_model, tmp_path):
    alone = Generator(shutil.copy(variant_path(shaped_model, "int8"), tmp_path / "box.onnx"))
    pose, true = np.array([(17.0, 33)]), true_view(17, 33)
    view = alone.render(pose, size=160)[0] / np.float32(255)
    enlarged = cv2.resize(alone.render(pose)[0], (160, 160)) / np.float32(255)
    assert detail(view) > 0.8 * detail(true) > 3 * detail(enlarged)
    assert rmse(view, true) < 0.75 * rmse(enlarged, true)


def test_it_draws_heights_that_nobody_filmed_but_not_the_underside(shaped_model):
    generator = Generator(shaped_model)
    lowest = min(each.elevation_from for each in generator.card.covered)
    assert -20 < lowest - STATED_LESS_TRUE <= 5
    assert max(each.elevation_to for each in generator.card.covered) >= 62
    for height in (12, 57):
        (view,) = generator.render(np.array([(40.0, height)]), size=160)
        assert iou(view[..., 3] > 127, true_view(40, height)[..., 3] > 0.5) > 0.92


def test_torch_and_onnx_draw_the_same_depth(shaped_model):
    poses = np.array([(5.0, 30), (200, 50)])
    ours, exported = (
        open_predictor(x, "cpu").outputs(poses) for x in (shaped_model.parent / "run", shaped_model)
    )
    assert np.ptp(ours.depth) > 0.1
    np.testing.assert_allclose(exported.depth, ours.depth, atol=1e-4)


def test_eval_scores_the_photos_resolution_too(shaped_model):
    scores = evaluate(shaped_model, shaped_model.with_name("views.h5"))[AZIMUTHS]
    for measure in ("rmse", "full_size_rmse"):
        assert scores["model"][measure] < 0.6 * scores["cross_fade"][measure]
    assert scores["model"]["detail"] > 0.8 > scores["net"]["detail"]


def test_views_come_with_depth_and_normals_at_any_size(shaped_model, tmp_path):
    flags = "--count", 3, "--size", 200, "--planes", "depth,normals"
    run(main, "views", shaped_model, "--out", tmp_path, *flags)
    inside = read_image(tmp_path / "images/00000002.png", alpha=True)[..., 3] > 127
    depth = cv2.imread(str(tmp_path / "depth/00000002.png"), cv2.IMREAD_UNCHANGED)
    assert (depth.dtype, depth.shape) == (np.uint16, (200, 200))
    assert np.array_equal(depth > 0, inside)
    assert np.median(depth[inside]) < 2**15  # nearer than the axis
    normals = read_image(tmp_path / "normals/00000002.png") / 127.5 - 1
    assert np.median(np.linalg.norm(normals[inside], axis=1)) == pytest.approx(1, abs=0.03)
    rows = np.nonzero(inside)[0]
    assert np.corrcoef(rows, normals[inside][:, 1])[0, 1] > 0.3  # the top faces up


def test_normals_at_the_rim_point_outwards_whatever_depth_lies_past_it():
    y, x = (np.indices((128, 128), np.float32) - 63.5) / 64
    squared = 0.5 - x * x - y * y
    depth = np.where(squared > 0, -np.sqrt(np.abs(squared)), np.float32(-0.4))
    view = View(np.uint8(np.dstack([squared > 0] * 4) * 255), depth)
    normals, rim = view.normals() / 127.5 - 1, (squared > 0) & (squared < 0.03)
    outwards = (normals[..., 0] * x + normals[..., 1] * y) / np.hypot(x, y)
    assert outwards[rim].min() > 0.8


def test_a_model_with_no_depth_refuses_planes(fast_model, tmp_path):
    flags = "--out", tmp_path / "views", "--planes", "depth"
    assert "draws no depth" in run(main, "views", fast_model, *flags, fails=True)
    assert not (tmp_path / "views").exists()


def test_a_model_that_lost_its_photos_is_refused(shaped_model, tmp_path):
    model = onnx.load(shaped_model)
    (entry,) = (each for each in model.metadata_props if each.key == TEXTURE_KEY)
    entry.value = entry.value[:4001]
    onnx.save(model, tmp_path / "cut.onnx")
    with pytest.raises(GddneError, match=r"cut\.onnx.*photos are missing or damaged"):
        Generator(tmp_path / "cut.onnx")


def test_a_model_is_pasted_as_large_as_its_cutouts(shaped_model, tmp_path):
    for azimuth, height in product_of(range(0, 360, 30), (22, 47)):
        photo = draw_rgba(product(), azimuth, height - STATED_LESS_TRUE, 160)
        write_image(tmp_path / f"box/el{height}_az{azimuth:03}.png", photo)
    style = {"objects": 1, "scale": 0.7, "rotation": 0, "truncation": 0, "elevation": (22, 47)}
    ours, theirs = (
        np.mean([np.ptp(label.xyxy[1::2]) for label in labels(source, 40, **style)])
        for source in (shaped_model, tmp_path)
    )
    assert ours == pytest.approx(theirs, rel=0.08)  # two of this small net's pixels
