import csv
import shutil

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from toys import contents, run

from gddne.runtime.cli import main
from gddne.runtime.images import read_image, unpremultiply
from gddne.runtime.model import choose
from gddne.runtime.model.card import variant_path
from gddne.runtime.model.generator import CPU, CUDA, Generator
from gddne.runtime.model.outputs import segment
from gddne.runtime.model.poses import covered, sample_poses
from gddne.runtime.model.settings import ModelSettings
from gddne.runtime.transform import COLUMNS, FILL, apply_transform, transforms_in_turn

HAS_CUDA = choose.has_gpu() and CUDA in ort.get_available_providers()


def test_only_covered_poses_are_drawn():
    low = [(azimuth, 10) for azimuth in range(0, 360, 10)]
    high = [(azimuth % 360, 30) for azimuth in range(300, 430, 10)]
    poses = np.array([*low, *high, (5, 90)], float)
    azimuth, elevation = sample_poses(covered(poses, between_rings=True), np.arange(3000), seed=0).T
    assert set(azimuth[elevation > 30]) == {5}
    assert set(elevation[(azimuth > 60) & (azimuth < 300)]) == {10}
    assert np.histogram(azimuth[elevation == 10], 12, (0, 360))[0].min() > 40
    assert ((elevation > 10) & (elevation < 30)).sum() > 1000
    assert set(sample_poses(covered(poses, False), np.arange(3000), seed=0)[:, 1]) <= {10, 30, 90}


def test_no_pair_of_transforms_leaves_the_image():
    square = np.full((128, 128, 4), 255, np.uint8)
    worst = np.array(
        [[0.1, 0, np.log(1.35), 0, 0, 0, 0, 0], [0, 0, np.log(1.35), 0, 0, 0.21, 0, 0]]
    )
    for t in [*worst, *transforms_in_turn(np.arange(220), seed=0)]:
        alpha = apply_transform(square, t)[..., 3]
        assert max(alpha[[0, -1]].max(), alpha[:, [0, -1]].max()) == 0


def test_each_transform_does_what_it_says():
    view = np.full((128, 128, 4), (100, 50, 20, 255), np.uint8)

    def after(**t):
        image = apply_transform(view, np.array([t.get(name, 0) for name in COLUMNS], float))
        ys, xs = np.nonzero(image[..., 3] > 127)
        return xs.mean() - 63.5, np.ptp(xs) + 1, np.ptp(ys) + 1, *image[64, 64, :3]

    side = 128 * FILL
    assert after() == pytest.approx((0, side, side, 100, 50, 20), abs=1)
    assert after(shift_x=0.1)[0] == pytest.approx(12.8, abs=0.5)
    assert after(log_zoom=0.2, log_stretch_y=0.1)[1:3] == pytest.approx(
        side * np.exp([0.2, 0.3]), abs=1
    )
    assert after(rotation_radians=0.2)[1] == pytest.approx(side * 1.179, abs=2)
    assert after(log_brightness=np.log(3))[3:] == (255, 150, 60)
    assert after(log_saturation=-20)[3:] == (62, 62, 62)


def test_segmenting_keeps_print_and_holes_and_drops_ripple():
    image = np.zeros((100, 100), np.uint8)
    image[20:80, 20:80], image[30:34, 30:34], image[50:70, 50:70], image[5, 5] = 200, 0, 0, 60
    alpha = segment(image)
    assert (alpha[32, 32], alpha[60, 60], alpha[5, 5], alpha[25, 25]) == (255, 0, 0, 255)


@pytest.mark.parametrize("model", ["fast_model", "paper_model"])
def test_views_are_what_their_table_says(tmp_path, request, model):
    model = request.getfixturevalue(model)
    options = ["--count", 70, "--transforms", "--precision", "fp32", "--device", "cpu"]
    assert CPU in run(main, "views", model, *options, "--out", tmp_path / "a")
    with (tmp_path / "a/views.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 70
    pose = np.array([[float(rows[68][name]) for name in ("azimuth", "elevation")]])
    t = np.array([[float(rows[68][name]) for name in COLUMNS]], np.float32)
    (expected,), (plain,) = Generator(model).render(pose, t), Generator(model).render(pose)
    assert not np.array_equal(expected, plain)
    written = read_image(tmp_path / "a" / rows[68]["file"], alpha=True)
    assert np.array_equal(written, unpremultiply(expected))
    run(main, "views", model, *options, "--count", 9, "--out", tmp_path / "b")
    run(main, "views", model, *options, "--workers", 1, "--out", tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_the_fastest_variant_of_the_same_weights_is_taken(tmp_path, fast_model, paper_model):
    output = run(main, "info", fast_model, "--check", "--device", "cpu")
    assert f"box.int8.onnx (int8) on {CPU}" in output
    assert ": good" in output
    shutil.copy(paper_model, tmp_path / "m.onnx")
    shutil.copy(variant_path(fast_model, "int8"), tmp_path / "m.int8.onnx")
    output = run(main, "info", tmp_path / "m.onnx", "--device", "cpu")
    assert "other weights" in output
    assert "m.onnx (fp32)" in output
    assert "(int8)" in run(main, "info", tmp_path / "m.int8.onnx")
    assert "no fp16" in run(main, "info", tmp_path / "m.onnx", "--precision", "fp16", fails=True)


@pytest.mark.skipif(HAS_CUDA, reason="CUDA works here")
@pytest.mark.parametrize("gpu", [False, True])
def test_the_cpu_is_never_a_silent_fallback(fast_model, monkeypatch, gpu):
    monkeypatch.setattr(choose, "has_gpu", lambda: gpu)
    assert ("has a GPU, but" in run(main, "info", fast_model)) == gpu
    assert '".[cuda]"' in run(main, "info", fast_model, "--device", "cuda", fails=True)


@pytest.mark.skipif(not HAS_CUDA, reason="needs onnxruntime with CUDA")
@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_cuda_agrees_with_the_cpu(tmp_path, fast_model, precision):
    generator = choose.open_model(fast_model, ModelSettings("cuda", precision))
    assert (generator.provider, generator.card.precision) == (CUDA, precision)
    assert choose.against_cpu(generator, fast_model).good
    options = ["--count", 100, "--device", "cuda", "--precision", precision]
    assert CUDA in run(main, "views", fast_model, *options, "--out", tmp_path)
    assert len(list(tmp_path.glob("images/*.png"))) == 100


def test_both_onnxruntime_packages_get_a_message(monkeypatch, capsys):
    monkeypatch.setattr(choose.metadata, "version", lambda name: "1.32")
    choose.check_installation.__wrapped__()
    assert "pip uninstall" in capsys.readouterr().err


def test_what_is_not_our_model_is_named(tmp_path, fast_model):
    model = onnx.load(fast_model)
    model.metadata_props[0].value = '{"format_version": 2}'
    onnx.save(model, tmp_path / "newer.onnx")
    del model.metadata_props[:]
    onnx.save(model, tmp_path / "foreign.onnx")
    (tmp_path / "cut.onnx").write_bytes(fast_model.read_bytes()[:5000])
    (tmp_path / "empty.onnx").touch()
    causes = {"newer": "Upgrade", "foreign": "not one of", "cut": "whole", "empty": "whole"}
    for name, cause in (causes | {"missing": "no such"}).items():
        output = run(
            main, "views", tmp_path / f"{name}.onnx", "--out", tmp_path / "out", fails=True
        )
        assert f"{name}.onnx" in output
        assert cause in output
    assert not (tmp_path / "out").exists()
