import json
import pickle
import shutil
from collections import Counter

import numpy as np
import pytest
from toys import flat_cutouts, photos, run, write_files

from gddne.runtime.cli import main
from gddne.runtime.errors import GddneError
from gddne.runtime.images import read_image, write_image
from gddne.runtime.scenes.sequence import Scenes
from gddne.runtime.scenes.settings import SceneSettings
from gddne.runtime.scenes.style import make_style


def scenes(source, count, name="paste", settings=None, **style):
    style = {"size": (160, 120), "background": "scene" if settings else "black"} | style
    return Scenes([source], count, SceneSettings(**settings or {}), make_style(name, **style))


def labels(*arguments, **style):
    return [label for scene in scenes(*arguments, **style) for label in scene.labels]


def test_classes_and_poses_are_covered_evenly(cutouts):
    found = Counter((label.category, label.pose) for label in labels(cutouts, 300, objects=1))
    assert len(found) == 6
    assert max(found.values()) - min(found.values()) <= 6


def test_weights_and_elevations(cutouts):
    found = labels(cutouts, 200, objects=1, class_weights="red=3", elevation="10-20")
    assert sum(label.category for label in found) == pytest.approx(150, abs=2)
    assert {label.pose[1] for label in found} == {15}


def test_real_sizes_keep_their_ratio(cutouts):
    apart = {"occlusion": 0, "truncation": 0, "rotation": 0, "elevation": 0, "size": (640, 480)}
    found = scenes(cutouts, 16, objects=2, real_sizes="blue=10,red=20", **apart)
    widths = [{label.category: label.xywh[2] for label in scene.labels} for scene in found]
    ratios = [each[1] / each[0] for each in widths if len(each) == 2]
    assert len(ratios) > 4
    assert ratios == pytest.approx([2] * len(ratios), rel=0.12)


@pytest.mark.parametrize("source", ["cutouts", "paper_model"])
def test_the_paper_style_has_22_combinations_in_equal_shares(request, source):
    found = labels(request.getfixturevalue(source), 44, "paper")
    kinds = np.add.reduceat(np.abs([label.transform for label in found]), [0, 2, 3, 5, 6, 7], 1) > 0
    assert Counter(Counter(map(tuple, kinds)).values()) == {2: 22}
    assert kinds.sum(1).max() == 2


def test_nothing_is_mirrored_unless_asked(tmp_path):
    image = np.full((40, 40, 4), 255, np.uint8)
    image[:, 20:, :3] = 0
    write_image(tmp_path / "sign/sign.png", image)

    def white_on_the_left(**style):
        plain = {"objects": 1, "rotation": 0, "truncation": 0}
        for scene in scenes(tmp_path / "sign", 12, **plain, **style):
            left, top, _, bottom = scene.labels[0].xyxy
            yield scene.image[top:bottom, left + 2].mean() > 128

    assert set(white_on_the_left()) == {True}
    assert set(white_on_the_left(mirror=True)) == {True, False}


def test_placement_ends_when_there_is_no_room(cutouts):
    crowded = {"objects": 300, "scale": 1.5, "occlusion": 0, "truncation": 0}
    assert 0 < len(labels(cutouts, 1, **crowded)) < 5


def test_the_slides_blends(tmp_path):
    folder = flat_cutouts(tmp_path / "ring", (200, 0, 0), 1)
    cutout = next(folder.iterdir())
    shadow = np.zeros((80, 80), np.uint8)
    shadow[32:48, 32:48] = 128  # in the ring's hole
    write_image(cutout.with_suffix(".shadow.png"), shadow)
    write_image(cutout.with_suffix(".shot.jpg"), np.full((80, 80, 3), (0, 200, 0), np.uint8))

    def colours(**blend):
        plain = {"objects": 1, "rotation": 0, "truncation": 0, "scale": 0.8, "shadows": 1}
        scene = scenes(folder, 1, **plain, **{"background": "white"} | blend)[0]
        left, top, right, bottom = scene.labels[0].xyxy
        row = scene.image[(top + bottom) // 2].astype(float)
        return row[left + 10], scene.image[top + 2, left + 2], row[(left + right) // 2]

    def near(*rgb):
        return pytest.approx(rgb, abs=8)

    fore, back, shade = colours()
    assert (fore, back) == (near(200, 0, 0), near(255, 255, 255))
    assert 50 < shade.min() <= shade.max() < 180
    fore, back, shade = colours(foreground="white", background_weight=0.25, shadow="black")
    assert (fore, back, shade) == (near(227, 127, 127), near(64, 214, 64), near(0, 0, 0))
    assert colours(shadow="unaltered")[2] == near(0, 200, 0)
    assert colours(background="unaltered")[1] == near(0, 200, 0)
    write_image(tmp_path / "textures/blue.png", np.full((9, 9, 3), (0, 0, 250), np.uint8))
    assert colours(foreground=str(tmp_path / "textures"), foreground_weight=1)[0] == near(0, 0, 250)
    uniform, noise = (
        scenes(folder, 1, objects=0, background=b)[0].image for b in ("uniform", "noise")
    )
    assert uniform.std() > 2 * noise.std() > 20


def test_the_splits_share_no_background(tmp_path, cutouts):
    for index in range(10):
        write_image(tmp_path / f"a/{index}.png", np.full((50, 70, 3), 20 * index, np.uint8))
    shutil.copytree(tmp_path / "a", tmp_path / "copies")
    levels = {"train": set(), "val": set()}
    for scene in scenes(cutouts, 200, settings={"backgrounds": tmp_path, "val": 0.2}, objects=0):
        levels[scene.split].add(round(scene.image.mean() / 20))
    assert (len(levels["train"]), len(levels["val"])) == (8, 2)
    assert not levels["train"] & levels["val"]


def test_backgrounds_are_cropped_not_squashed(tmp_path, cutouts):
    squares = (np.indices((60, 900)) // 20).sum(0) % 2 * 255
    write_image(tmp_path / "wide.png", squares.astype(np.uint8))
    white = scenes(cutouts, 1, settings={"backgrounds": tmp_path}, objects=0)[0].image[..., 0] > 127
    across, down = (
        np.diff(np.flatnonzero(np.diff(line))).mean() for line in (white[3], white[:, 3])
    )
    assert across == pytest.approx(down, rel=0.05)


def test_a_backgrounds_own_labels_are_kept_and_updated(tmp_path, cutouts):
    photos(tmp_path, 1, size=(160, 120))
    (tmp_path / "classes.txt").write_text("person\nred\n")
    (tmp_path / "room0.txt").write_text("1 .25 .25 .75 .25 .75 .75 .25 .75\n0 .1 .1 .1 .1\n")
    settings = {"backgrounds": tmp_path}
    (alone,) = labels(cutouts, 1, settings=settings, objects=0)
    assert (alone.category, alone.xyxy, alone.visible) == (1, (40, 30, 120, 90), 1)
    scene = scenes(cutouts, 1, settings=settings, objects=8)[0]
    assert 0 < scene.labels[-1].visible < 1
    assert np.sum([label.full_mask((160, 120)) for label in scene.labels], axis=0).max() == 1


def test_remixing_varies_backgrounds_and_never_moves_a_product(tmp_path, cutouts):
    write_image(tmp_path / "bare.png", np.full((120, 160, 3), 100, np.uint8))
    write_image(tmp_path / "shelf.png", np.full((120, 160, 3), (250, 0, 0), np.uint8))
    (tmp_path / "classes.txt").write_text("red\n")
    (tmp_path / "shelf.txt").write_text("0 .5 .5 1 1\n")
    found = list(
        scenes(cutouts, 30, settings={"backgrounds": tmp_path, "val": 0}, objects=0, remix=1)
    )
    assert {bool(scene.labels) for scene in found} == {True, False}
    for scene in found:
        if scene.labels:
            assert np.abs(scene.image.astype(int) - (250, 0, 0)).max() < 4
        else:
            assert np.ptp(scene.image, axis=2).max() < 4  # grey, so none of it is the shelf's
    assert len({round(scene.image.mean()) for scene in found}) > 6


def test_objects_stand_where_the_mask_allows(tmp_path, cutouts):
    photos(tmp_path, 1, size=(160, 120))
    shelf = np.zeros((120, 160), np.uint8)
    shelf[90:95] = 255
    write_image(tmp_path / "room0.mask.png", shelf)
    found = labels(cutouts, 20, settings={"backgrounds": tmp_path}, boxes="whole")
    assert len(found) > 20
    assert all(90 < label.xyxy[3] <= 95 for label in found)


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


def test_a_settings_file_lies_between_the_style_and_the_flags(tmp_path):
    (tmp_path / "s.yaml").write_text("style: paste\nobjects: 2-3\nrotation: [-5, 5]\nmirror: yes\n")
    style = make_style(file=tmp_path / "s.yaml", objects=7)
    assert (style.objects, style.rotation, style.mirror, style.noise) == ((7, 7), (-5, 5), True, 0)
    for text in ("objcts: 1", "objects: 4-1", "- a list", "a: [", "blur: {a: 1}"):
        (tmp_path / "s.yaml").write_text(text)
        with pytest.raises(GddneError, match=r"s\.yaml"):
            make_style(file=tmp_path / "s.yaml")


def test_the_sequence_is_the_dataset(tmp_path, fast_model, rooms):
    from torch.utils.data import DataLoader

    run(main, "scenes", fast_model, "--backgrounds", rooms, "--count", 5, "--out", tmp_path)
    sequence = Scenes([fast_model], 400, SceneSettings(backgrounds=rooms))
    loader = DataLoader(sequence, batch_size=None, sampler=range(4), num_workers=1)
    for scene in [*loader, pickle.loads(pickle.dumps(sequence))[4]]:
        on_disk = read_image(tmp_path / "images" / scene.split / scene.file_name)
        assert np.array_equal(scene.image, on_disk)


def test_a_mirrored_object_has_the_mirrored_azimuth(tmp_path):
    write_image(tmp_path / "sign/el10_az030.png", np.full((40, 40, 4), 255, np.uint8))
    found = {(each.mirrored, each.pose) for each in labels(tmp_path, 12, mirror=True)}
    assert found == {(False, (30, 10)), (True, (330, 10))}


def test_a_name_that_ends_in_el_states_no_elevation(tmp_path):
    write_image(tmp_path / "towel2/az030.png", np.full((40, 40, 4), 255, np.uint8))
    assert {label.pose for label in labels(tmp_path, 2)} == {None}


@pytest.mark.parametrize(("alpha", "stray"), [(255, np.s_[5, 5]), (12, np.s_[:3]), (9, np.s_[:])])
def test_stray_alpha_does_not_shrink_a_cutout(tmp_path, alpha, stray):
    image = np.zeros((300, 300, 4), np.uint8)
    image[..., 3][stray] = alpha
    image[100:200, 110:170] = image[120:180, 185:200] = 255  # a body, and a piece apart from it
    write_image(tmp_path / "thing/a.png", image)
    plain = {"objects": 1, "rotation": 0, "truncation": 0, "scale": 0.5}
    (label,) = labels(tmp_path, 1, **plain)
    assert label.xywh[2:] == pytest.approx((54, 60), abs=2)


@pytest.mark.parametrize(
    ("size_wh", "table"), [((300, 800), np.s_[720:]), ((3000, 200), np.s_[150:, :200])]
)
def test_the_crop_follows_a_stand_mask_of_ones(tmp_path, cutouts, size_wh, table):
    photo, mask = np.zeros((*size_wh[::-1], 3), np.uint8), np.zeros(size_wh[::-1], np.uint8)
    photo[table], mask[table] = (0, 255, 0), 1
    write_image(tmp_path / "room.png", photo)
    write_image(tmp_path / "room.mask.png", mask)
    settings = {"backgrounds": tmp_path, "val": 0}
    for scene in scenes(cutouts, 20, settings=settings, objects=1, truncation=0):
        (label,) = scene.labels
        left, _, right, bottom = label.xyxy
        assert scene.image[bottom - 2 :, max(0, left - 3) : right + 3, 1].max() > 200


@pytest.mark.parametrize(
    ("row", "least"), [("0 .4 .4 .6 .4 .6 .6 .4 .6", 0.7), ("0 .5 .5 .2 .2", 0.85)]
)
def test_pasted_things_keep_off_a_backgrounds_own_object(tmp_path, cutouts, row, least):
    photo = np.zeros((120, 160, 3), np.uint8)
    photo[48:72, 64:96] = 0, 255, 0
    write_image(tmp_path / "shelf.png", photo)
    write_files(tmp_path, {"shelf.txt": row, "classes.txt": "red"})
    settings, shown = {"backgrounds": tmp_path, "val": 0}, []
    for scene in scenes(cutouts, 30, settings=settings, objects=20, occlusion=0.3, jpeg=100):
        shown.append((scene.image[48:72, 64:96, 1] > 127).mean())
        assert scene.labels[-1].visible == pytest.approx(shown[-1], abs=0.05)
    assert least - 0.05 < min(shown) < 0.95


def test_objects_that_find_no_room_are_counted(tmp_path, cutouts):
    command = ["scenes", cutouts, "--background", "black", "--size", "64x48", "--out", tmp_path]
    output = run(main, *command, "--count", 3, "--objects", 40, "--scale", 0.7, "--empty", 0)
    placed = sum(f.read_text().count("category_id") for f in tmp_path.glob("annotations/*"))
    assert f"{120 - placed} of 120 objects" in output


def test_a_class_list_and_weights_match_in_any_spelling(tmp_path, cutouts):
    (tmp_path / "classes.txt").write_text("RED\nBlue\n")
    settings, style = SceneSettings(classes=tmp_path / "classes.txt"), {"background": "black"}
    found = Scenes([cutouts], 2, settings, make_style(class_weights="blue=0", **style))
    assert found.classes == ["RED", "Blue"]
    assert {label.category for scene in found for label in scene.labels} == {0}


@pytest.mark.parametrize("change", [{"remix": 0}, {"shadows": 1}, {"exposure": 2, "noise": 40}])
def test_a_change_of_look_moves_no_object(cutouts, rooms, change):
    def boxes(**style):
        return [
            each.xyxy for each in labels(cutouts, 4, "default", {"backgrounds": rooms}, **style)
        ]

    assert boxes() == boxes(**change) != []


def test_light_varies_an_objects_brightness_within_the_exposure(tmp_path):
    write_image(tmp_path / "tile/a.png", np.full((40, 40, 4), (130, 130, 130, 255), np.uint8))
    found = scenes(tmp_path, 60, objects=1, truncation=0, rotation=0, exposure=0.5)
    stops = [np.log2(np.median(s.image[s.labels[0].full_mask(s.size_wh)]) / 130) for s in found]
    assert -0.53 < min(stops) < -0.4 < 0.4 < max(stops) < 0.53


def test_distractors_are_pasted_and_get_no_label(tmp_path, cutouts):
    settings = SceneSettings(distractors=flat_cutouts(tmp_path / "other", (0, 255, 0)))
    style = make_style("paste", size=(160, 120), background="black", objects=1, jpeg=100)
    for scene in Scenes([cutouts], 5, settings, style):
        green = scene.image[..., 1] > 200
        (label,) = scene.labels
        assert green.any()
        assert green[label.full_mask(scene.size_wh)].mean() < 0.02
