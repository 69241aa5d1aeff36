"""The four folders import only what their jobs allow."""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest
from toys import run

ROOT = Path(__file__).parents[1]
FORBIDDEN = {
    "runtime": "torch transformers onnx h5py scipy av matplotlib"
    " gddne.prototxt gddne.export gddne.repro",
    "prototxt": "torch onnx gddne.export gddne.repro",
    "export": "torch gddne.repro",
    "repro": "",
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def python(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_import_rules(folder):
    banned = tuple(f"{name}." for name in [*FORBIDDEN[folder].split(), "pickle", "caffe"])
    found = [(path, name) for path in (ROOT / folder).rglob("*.py") for name in imports(path)]
    assert found
    assert [(path, name) for path, name in found if f"{name}.".startswith(banned)] == []


def test_no_two_packages_import_each_other_by_any_route():
    def package(parts):
        return ".".join(parts[:2]).removesuffix(".py")

    graph = defaultdict(set)
    for path in (path for folder in FORBIDDEN for path in (ROOT / folder).rglob("*.py")):
        own = package(path.relative_to(ROOT).parts)
        ours = (name.split(".")[1:] for name in imports(path) if name.startswith("gddne."))
        graph[own] |= set(map(package, ours)) - {own}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("runtime.sources") < order.index("runtime.scenes")


@pytest.mark.parametrize("program", ["runtime", "repro"])
def test_help_needs_nothing_heavy(program):
    script = f"import sys, gddne.{program}.cli; print(*sys.modules)"
    loaded = set(python(script).stdout.split())
    assert "click" in loaded
    assert not loaded & {"numpy", "cv2", "torch", "onnxruntime", "PIL"}


@pytest.mark.parametrize(("program", "command"), [("runtime", "scenes"), ("repro", "build")])
def test_the_short_help_has_at_most_20_options_and_the_long_one_all(program, command):
    main = import_module(f"gddne.{program}.cli").main
    short, long = (
        set(re.findall(r"^  (?:-h, )?(--[\w-]+)", run(main, command, option), re.MULTILINE))
        for option in ("--help", "--help-all")
    )
    declared = main.commands[command]
    assert len(short) == len(declared.usual) + 2 <= 20
    assert long == {"--help", *(each.opts[0] for each in declared.params if each.opts[0][0] == "-")}


@pytest.mark.parametrize("package", ["runtime", "repro"])
def test_the_public_names_come_from_one_import_with_docstrings(package):
    module = import_module(f"gddne.{package}")
    assert len(dir(module)) > 10
    for name in dir(module):
        text = getattr(module, name).__doc__
        assert text
        assert not text.startswith(f"{name}(")  # which a dataclass makes up


@pytest.mark.parametrize("command", ["demo", "train v.h5 --out run", "capture folder"])
def test_repro_without_its_extra_names_the_install_command(command):
    absent = "import sys; sys.modules.update(dict.fromkeys(['torch', 'h5py', 'onnx', 'av']))"
    done = python(f"{absent}; from gddne.repro.cli import main; main()", *command.split())
    assert done.returncode == 1
    assert 'pip install ".[train]"' in done.stderr


def test_rendering_needs_no_heic_decoder_and_names_the_extra_for_such_photos(tmp_path, cutouts):
    (tmp_path / "rooms").mkdir()
    (tmp_path / "rooms/a.heic").touch()
    absent = "import sys; sys.modules['pillow_heif'] = None"
    script = f"{absent}; from gddne.runtime.cli import main; main()"
    command = ["scenes", cutouts, "--count", 1, "--out", tmp_path / "out"]
    assert '".[heic]"' in python(script, *command, "--backgrounds", tmp_path / "rooms").stderr
    assert python(script, *command, "--background", "black").returncode == 0
