"""The page in headless Chromium."""

import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import WebDriverWait

MARKUP = '<img src=x onerror="document.title=1"><b>'
HAND_OVER = """
const [kind, name, bytes] = arguments, data = new DataTransfer();
data.items.add(new File([new Uint8Array(bytes)], name));
const options = { bubbles: true, clipboardData: data, dataTransfer: data };
document.body.dispatchEvent(kind === "paste" ? new ClipboardEvent(kind, options) : new DragEvent(kind, options));
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not both on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = ["headless", "no-first-run", "window-size=1280,860", f"user-data-dir={tmp_path_factory.mktemp('profile')}"]
    flags += [f"disable-{part}" for part in ("gpu", "quic", "background-networking", "component-update", "sync")]
    for flag in flags + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        browser.execute_cdp_cmd(
            "Browser.grantPermissions", {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}
        )
        yield browser


def part(browser, name):
    return browser.find_element("id", name)


def shows(browser, name, text):
    WebDriverWait(browser, 30, 0.05).until(lambda _: text in part(browser, name).text, f"#{name} lacks {text}")


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def test_a_picture_is_chosen_dropped_or_pasted(browser, serve, probe, make_probe, picture, tmp_path):
    browser.get(str(serve({"probe": probe, "markup": make_probe(MARKUP)}).base_url))
    shows(browser, "model", "markup")
    (tmp_path / "chosen.png").write_bytes(picture(101, size=(320, 200)))
    part(browser, "file").send_keys(str(tmp_path / "chosen.png"))
    shows(browser, "text", "101")
    assert part(browser, "overlay").is_displayed()
    assert (
        browser.execute_script(
            "return arguments[0].decode().then(() => arguments[0].naturalWidth)", part(browser, "overlay")
        )
        == 320
    )

    browser.execute_script(HAND_OVER, "paste", "pasted.png", list(picture(102)))
    shows(browser, "text", "102")
    browser.execute_script(HAND_OVER, "drop", "<i>.tif", list(picture(103, 104, kind="TIFF", compression="tiff_lzw")))
    shows(browser, "status", "<i>.tif · 60 × 40 · 1 found")
    shows(browser, "pages", "of 2")

    # By keyboard alone: the link, the chooser, the model, the page, then each panel's button and text.
    press(browser, Keys.TAB, Keys.TAB, Keys.TAB, Keys.DOWN, Keys.TAB, Keys.UP)
    shows(browser, "text", f"{MARKUP}104")
    assert (browser.title, browser.find_elements("css selector", "b, i, pre *")) == ("ppsuite", [])
    press(browser, Keys.TAB, Keys.ENTER)
    shows(browser, "status", "Copied")
    assert browser.execute_script("return navigator.clipboard.readText()") == f"{MARKUP}104"
    press(browser, Keys.TAB, Keys.TAB, Keys.ENTER)
    copied = json.loads(browser.execute_script("return navigator.clipboard.readText()"))
    assert (copied["page"], copied["instances"][0]["text"], "overlay" in copied) == (2, f"{MARKUP}104", False)
    assert browser.get_log("browser") == []  # no error, and nothing that the content policy had to block

    browser.execute_script(HAND_OVER, "drop", "notes.txt", list(b"plain words"))
    shows(browser, "status", "not a JPEG")
    assert (part(browser, "overlay").is_displayed(), part(browser, "text").text) == (False, "")


def test_the_page_asks_for_the_key(browser, serve, probe, picture):
    browser.get(str(serve({"probe": probe}, key="s3cret").base_url))
    shows(browser, "status", "needs its API key")
    part(browser, "key").send_keys("guess→", Keys.ENTER)
    shows(browser, "status", "missing or wrong")
    browser.execute_script(HAND_OVER, "drop", "early.png", list(picture(105)))
    part(browser, "key").clear()
    part(browser, "key").send_keys("s3cret", Keys.ENTER)
    shows(browser, "text", "105")
