"""The same bytes however the work is split, stopped or extended; and nothing is ever lost."""

import errno
import json
import shutil
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import psutil
import pytest
from toys import contents, photos, run

from gddne.runtime.cli import main
from gddne.runtime.files import locked
from gddne.runtime.images import read_image
from gddne.runtime.sources import shapes

RENDER = [sys.executable, "-c", "from gddne.runtime.cli import main; main()"]
COUNT = 150


@pytest.fixture(scope="module", autouse=True)
def shapes_drawn_once():
    """They take most of a small job's time. The runs in other processes still draw their own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shapes, "_shape", cache(shapes._shape))
        yield


@pytest.fixture(scope="module")
def command(fast_model, cutouts, rooms):
    options = ["--format", "coco,yolo,webdataset", "--size", "160x120", "--chunk", "10"]
    options += ["--views", "88"]  # every run draws them all again
    return ["scenes", str(fast_model), str(cutouts), "--backgrounds", str(rooms), *options]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, command):
    out = tmp_path_factory.mktemp("unbroken")
    run(main, *command, "--count", COUNT, "--workers", 1, "--out", out)
    assert len(list(out.glob("images/*/*.jpg"))) == COUNT
    return contents(out)


def wait_for_chunks(out, count):
    deadline = time.monotonic() + 120
    while len(list(out.glob(".gddne/0*.txt"))) < count:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_extending_and_sharding(tmp_path, command, unbroken):
    run(main, *command, "--count", 3, "--out", tmp_path)
    run(main, *command, "--count", COUNT, "--out", tmp_path, "--shard", "1/3", "--workers", 1)
    assert len(list(tmp_path.glob("images/*/*.jpg"))) == 3 + 50
    run(main, *command, "--count", COUNT, "--out", tmp_path, "--shard", "3/3", "--workers", 1)
    assert "Made 50 images" in run(
        main, *command, "--count", COUNT, "--out", tmp_path, "--workers", 2
    )
    assert contents(tmp_path) == unbroken
    assert "keeps that size" in run(main, *command, "--count", 5, "--out", tmp_path)
    assert contents(tmp_path) == unbroken


def test_an_emptied_folder_is_made_afresh(tmp_path, command, unbroken):
    run(main, *command, "--count", 20, "--seed", 5, "--workers", 1, "--out", tmp_path)
    for path in tmp_path.glob("[!.]*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    (tmp_path / "Thumbs.db").touch()
    run(main, *command, "--count", COUNT, "--workers", 1, "--out", tmp_path)
    assert contents(tmp_path) == unbroken | {"Thumbs.db": b""}


def test_a_mistyped_count_can_be_taken_back(tmp_path, command, unbroken):
    run(main, *command, "--count", 10**5, "--shard", "0/10000", "--out", tmp_path)
    (tmp_path / ".gddne/shard-3-of-4.bank").touch()
    run(main, *command, "--count", COUNT, "--workers", 1, "--out", tmp_path)
    assert contents(tmp_path) == unbroken
    assert not list(tmp_path.rglob("*.bank"))


def test_kill_9_leaves_no_worker_and_no_half_file(tmp_path, command, unbroken):
    whole = [*command, "--count", str(COUNT), "--out", str(tmp_path)]
    for more in (1, 3):
        chunks = len(list(tmp_path.glob(".gddne/0*.txt"))) + more
        parent = psutil.Popen([*RENDER, *whole, "--workers", "2"], stderr=subprocess.DEVNULL)
        wait_for_chunks(tmp_path, chunks)
        workers = parent.children(recursive=True)
        parent.kill()
        parent.wait()
        deadline = time.monotonic() + 10
        while any(alive(worker) for worker in workers):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert workers
        assert list(tmp_path.glob("images/*/*.jpg"))
        assert contents(tmp_path).items() <= unbroken.items()
    run(main, *whole, "--workers", 1)
    assert contents(tmp_path) == unbroken
    assert not list(tmp_path.rglob(".partial.*"))


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_dask_cluster_that_loses_a_worker(tmp_path, command, unbroken):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        options = [
            "--count",
            str(COUNT),
            "--out",
            str(tmp_path),
            "--cluster",
            cluster.scheduler_address,
        ]
        client = subprocess.Popen([*RENDER, *command, *options])
        wait_for_chunks(tmp_path, 2)
        psutil.Process(cluster.workers[0].pid).kill()
        assert client.wait(120) == 0
    assert contents(tmp_path) == unbroken


def test_another_job_is_refused_and_nothing_changes(tmp_path, command, rooms):
    out, changed = tmp_path / "out", shutil.copytree(rooms, tmp_path / "rooms")
    run(main, *command, "--count", 2, "--out", out)
    before = contents(out)
    run(main, *command, "--count", 2, "--out", out, "--backgrounds", changed)  # a copy is the same
    (changed / "room0.jpg").unlink()
    for options, named in (
        (["--seed", 1], "seed"),
        (["--blur", 0], "blur"),
        (["--precision", "fp32"], "sources"),
        (["--backgrounds", changed], "backgrounds"),
    ):
        assert f"other {named}" in run(main, *command, "--out", out, *options, fails=True)
    assert "did not write" in run(main, *command, "--out", changed, fails=True)
    with locked(out / ".all.lock"):
        assert "another gddne" in run(main, *command, "--count", 2, "--out", out, fails=True)
    assert contents(out) == before


def test_an_unreadable_background_is_named_once_and_replaced(tmp_path, cutouts, rooms):
    broken = shutil.copytree(rooms, tmp_path / "rooms") / "room3.jpg"
    broken.write_bytes(broken.read_bytes()[:900])
    options = [
        "--count",
        60,
        "--size",
        "64x48",
        "--style",
        "paste",
        "--val",
        0,
        "--out",
        tmp_path / "out",
    ]
    output = run(main, "scenes", cutouts, "--backgrounds", broken.parent, *options)
    assert output.count("room3.jpg") == 1
    assert [read_image(path).shape for path in tmp_path.glob("out/images/*/*")] == [
        (48, 64, 3)
    ] * 60


def test_a_full_disk_is_a_clear_error_and_the_job_resumes(tmp_path, command, unbroken, monkeypatch):
    write, written = Path.write_bytes, []

    def until_full(path, content):
        written.append(path)
        if len(written) > 45:
            write(path, content[:10])
            raise OSError(errno.ENOSPC, "full")
        return write(path, content)

    whole = [*command, "--count", COUNT, "--workers", 1, "--out", tmp_path]
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", until_full)
        assert "No space left" in run(main, *whole, fails=True)
    assert list(tmp_path.glob("images/*/*.jpg"))
    assert contents(tmp_path).items() <= unbroken.items()
    run(main, *whole)
    assert contents(tmp_path) == unbroken


def test_deleted_files_are_made_again_and_corrected_ones_stay(tmp_path, command, unbroken):
    whole = [*command, "--count", COUNT, "--workers", 1, "--out", tmp_path]
    run(main, *whole)
    gone = ["labels/train/00000001.txt", "shards/train-000003.tar", "preview.jpg", "data.yaml"]
    for name in [*gone, next(name for name in unbroken if "images/train/000001" in name)]:
        (tmp_path / name).unlink()
    (tmp_path / "labels/train/00000003.txt").write_text("corrected")
    assert "Made 30 images" in run(main, *whole)
    assert contents(tmp_path) == unbroken | {"labels/train/00000003.txt": b"corrected"}
    shutil.rmtree(tmp_path / ".gddne")
    run(main, *whole, "--count", 2)
    assert contents(tmp_path) == unbroken | {"labels/train/00000003.txt": b"corrected"}


def test_real_photos_are_mixed_in_by_class_name(tmp_path, cutouts, rooms):
    real = photos(tmp_path / "real/images", 2, size=(400, 300)).parent
    labelled = {
        "categories": [{"id": 5, "name": "red"}],
        "images": [
            {"id": n, "file_name": f"room{n}.jpg", "width": 400, "height": 300} for n in (0, 1)
        ],
        "annotations": [
            {"image_id": n, "category_id": 5, "bbox": [99, 90, 200, 100]} for n in (0, 1)
        ],
    }
    (real / "instances.json").write_text(json.dumps(labelled))
    command = ["scenes", cutouts, "--backgrounds", rooms, "--count", 40, "--real-train", real]
    run(main, *command, "--size", "160x120", "--objects", 0, "--out", tmp_path / "out")
    found = json.loads((tmp_path / "out/annotations/instances_train.json").read_text())[
        "annotations"
    ]
    assert [(each["category_id"], each["bbox"]) for each in found[:2]] == [
        (2, [99, 90, 200, 100])
    ] * 2
    assert 3 <= len(found) - 2 <= 16
    assert "both" in run(main, *command, "--real-val", real, "--out", tmp_path / "leak", fails=True)
    labelled["images"][0] |= {"width": 300, "height": 400}
    (real / "instances.json").write_text(json.dumps(labelled))
    assert "EXIF" in run(main, *command, "--out", tmp_path / "turned", fails=True)


def test_objects_that_find_no_room_are_counted(tmp_path, cutouts):
    command = ["scenes", cutouts, "--background", "black", "--size", "64x48", "--out", tmp_path]
    output = run(main, *command, "--count", 3, "--objects", 40, "--scale", 0.7, "--empty", 0)
    placed = sum(f.read_text().count("category_id") for f in tmp_path.glob("annotations/*"))
    assert f"{120 - placed} of 120 objects" in output
