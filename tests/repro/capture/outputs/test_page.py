import numpy as np
import pytest
import yaml
from repro.capture.filming import BY_COLOUR, still
from selenium import webdriver

from gddne.repro.capture.stage import capture
from gddne.runtime.images import write_image

NAME, PHOTO = "a<b>&amp;c", "z' onload='alert(1)' &lt; #é.png"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    place = tmp_path_factory.mktemp("page")
    for name, azimuth in (("1.png", 0), ("2.png", 70), (PHOTO, 150)):
        write_image(place / "box" / name, still(azimuth, side=200))
    write_image(place / "box/3.png", np.zeros((200, 200, 3), np.uint8) + still(0)[0, 0])
    return capture(place / "box", place / "views.h5", BY_COLOUR, place / "cut", name=NAME).page


@pytest.fixture(scope="module")
def browser(chrome, page):
    chrome.get(page.as_uri())
    return chrome


def test_the_page_stands_alone_and_starts_with_the_most_doubtful(page):
    html = page.read_text(encoding="utf-8")
    assert html.count("src=") == html.count('src="data:') == 4 + 3
    assert html.index("left out: no object") < html.index("<figcaption>1.png")
    assert "a&lt;b&gt;&amp;amp;c" in html
    assert "onload='" not in html


def test_in_a_browser_names_are_text_and_a_click_or_a_drag_gives_the_hint(browser):
    photos = {
        each.get_attribute("alt"): each for each in browser.find_elements("css selector", ".photo")
    }
    assert browser.find_element("tag name", "h1").text == NAME
    assert photos.keys() == {"1.png", "2.png", "3.png", PHOTO}

    photos["1.png"].click()
    hint = yaml.safe_load(browser.find_element("id", "hint").text)
    assert hint.keys() == {"point"}
    assert list(map(int, hint["point"].split(","))) == pytest.approx([100, 100], abs=2)

    quarter = photos[PHOTO].size["width"] // 4
    webdriver.ActionChains(browser).drag_and_drop_by_offset(
        photos[PHOTO], quarter, -quarter
    ).perform()
    hint = yaml.safe_load(browser.find_element("id", "hint").text)
    assert hint["hint-photo"] == PHOTO
    assert list(map(int, hint["box"].split(","))) == pytest.approx([100, 50, 50, 50], abs=2)
