import pytest
from repro.capture.filming import least_iou, mattes_of, side_by_side

from gddne.runtime.errors import GddneError


@pytest.mark.parametrize("hint", ["point: 224,100", "box: [178, 32, 92, 118]"])
def test_two_things_need_a_hint_which_may_be_in_the_settings_file(tmp_path, hint):
    photo, wanted = side_by_side()
    with pytest.raises(GddneError, match=r"not clear which thing.*--point.*--box.*capture\.yaml"):
        mattes_of(tmp_path, [photo], "")
    assert 'class="photo"' in (tmp_path / "views.sheet.html").read_text()
    (tmp_path / "object/capture.yaml").write_text(hint)
    assert least_iou(mattes_of(tmp_path, [photo], "")[0], [wanted]) > 0.95
