import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gddne.prototxt.net import read_net
from gddne.prototxt.solver import packaged, rate_factor, read_recipe, read_solver, with_length
from gddne.runtime.errors import GddneError

PAPER = packaged("paper").read_text()


def geometry(recipe):
    layers = read_net(packaged(recipe)).deployed().layers
    return [(x.name, x.type, x.bottoms, x.top, x.shape, x.kernel, x.stride, x.pad) for x in layers]


def test_the_papers_net():
    net = read_net(packaged("paper"))
    widths = [layer.shape[0] for layer in net.learnable]
    assert widths == [512] * 4 + [1024, 1024, 16384, 256, 256, 92, 92, 48, 48, 3]
    assert (net.shapes["reshape"], net.shapes["rgb"]) == ((256, 8, 8), (3, 128, 128))
    assert round(sum(math.prod(param.shape) for param in net.params()) / 1e6, 1) == 21.6
    assert {layer.params[0].filler.type for layer in net.learnable} == {"msra"}


@pytest.mark.parametrize("size", ["", "_256"])
def test_the_fast_net_is_the_papers_plus_two_heads(size):
    *shared, matte, depth = geometry(f"fast{size}")
    assert shared == geometry(f"paper{size}")
    assert matte[1:4] == ("Deconvolution", shared[-1][2], "matte")
    assert depth[1:4] == ("Deconvolution", shared[-1][2], "depth")


def test_the_large_net_has_one_more_stage():
    small, large = geometry("paper"), geometry("paper_256")
    assert large[:-5] == small[:-1]
    assert large[-1][4] == (3, 256, 256)


def test_the_papers_schedule_shrinks_in_proportion():
    solver, _ = read_recipe("paper")
    assert (solver.max_iter, solver.base_lr, solver.delta) == pytest.approx((1e6, 5e-4, 1e-6))
    assert [rate_factor(solver, i) for i in (99_999, 100_000, 999_999)] == [1, 0.5, 0.5**9]
    short = with_length(solver, 1000)
    assert [rate_factor(short, i) for i in (99, 100, 999)] == [1, 0.5, 0.5**9]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('type: "ReLU"', 'type: "Pooling" pooling_param { pool: MAX }', "Pooling"),
        ("kernel_size: 3", "kernel_size: 3 group: 2", "group"),
        ("kernel_size: 3", "kernel_size: 3 dilation: 2", "dilation"),
        ("num_output: 1024", "num_output: 1024 transpose: true", "transpose"),
        ('top: "fc3"\n', 'top: "fc3" param { name: "shared" }', '"name"'),
        ('top: "fc3"\n', 'top: "fc3" propagate_down: false', "propagate_down"),
        ('top: "fc3"\n', 'top: "fc3" loss_weight: 1', "loss_weight"),
        ('"msra"', '"bilinear"', "bilinear"),
        ('bottom: "fc3" top: "fc4"', 'bottom: "fc9" top: "fc4"', "fc9"),
        ("0, 256, 8, 8", "0, 255, 8, 8", "reshape"),
        ("num_output: 1024", "num_output: 1000000", "weights"),
        ("name:", "layer {" * 17, "nests"),
    ],
)
def test_what_would_change_the_arithmetic_is_refused_by_name(tmp_path, old, new, named):
    (tmp_path / "net.prototxt").write_text(PAPER.replace(old, new, 1))
    with pytest.raises(GddneError, match=f"net.prototxt.*{named}"):
        read_net(tmp_path / "net.prototxt")


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ('type: "Nesterov" lr_policy: "fixed"', "Nesterov"),
        ('lr_policy: "sigmoid"', "sigmoid"),
        ('lr_policy: "fixed" regularization_type: "L1"', "L1"),
        ('lr_policy: "fixed" rms_decay: 0.9', "rms_decay"),
        ('lr_policy: "fixed" momentum: nan', "momentum"),
    ],
)
def test_unsupported_solvers_are_refused_by_name(tmp_path, line, named):
    (tmp_path / "solver.prototxt").write_text(f"base_lr: 0.1 {line}")
    with pytest.raises(GddneError, match=named):
        read_solver(tmp_path / "solver.prototxt")


def test_fields_that_leave_the_arithmetic_alone_are_accepted(tmp_path):
    text = (
        'base_lr: 1 lr_policy: "fixed" display: 5 solver_mode: GPU test_iter: 3 solver_type: ADAM'
    )
    (tmp_path / "solver.prototxt").write_text("\ufeff" + text + "\r\n", encoding="utf-8")
    assert read_solver(tmp_path / "solver.prototxt").type == "Adam"


WORDS = PAPER.replace("\n", " \n ").split(" ")
swaps = st.sampled_from([*WORDS, "0", "-1", "4294967295", "0,", "-1,", '""', "axis: 9", "axis: -9"])


@given(st.lists(st.tuples(st.integers(0, len(WORDS) - 1), swaps), min_size=1, max_size=3))
def test_a_mangled_net_is_read_or_refused(tmp_path_factory, edits):
    words, path = list(WORDS), tmp_path_factory.getbasetemp() / "mangled.prototxt"
    for index, word in edits:
        words[index] = word
    path.write_text(" ".join(words))
    try:
        assert read_net(path).shapes["rgb"][0] == 3
    except GddneError as error:
        assert error.subject == str(path)


def test_a_very_short_fast_run_takes_small_steps():
    solver, _ = read_recipe("fast")
    assert rate_factor(with_length(solver, 1), 0) == pytest.approx(0.01)
    rising = [rate_factor(with_length(solver, 1000), i) for i in (0, 49, 500)]
    assert rising == pytest.approx([0.02, 0.951, 0.5])
