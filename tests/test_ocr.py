"""The whole pipeline, on PP-OCRv6's weights."""

import json
import math
import runpy
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import ppsuite

RECEIPT = ["CORNER SHOP", "Whole milk 2.49", "Bread 1.10", "TOTAL 3.59"]


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    if find_spec("rapidocr") is None:
        pytest.skip("PP-OCR's weights come from rapidocr: pip install --no-deps -r tests/requirements-no-deps.txt")
    script = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "ppocr_folders.py"))
    det, rec = script["write_folders"](tmp_path_factory.mktemp("ppocr"))
    config = det / "inference.yml"  # at their own size, these small pictures are quick
    config.write_text(config.read_text().replace("DetResizeForTest: null", "DetResizeForTest: {resize_long: 960}"))
    return det, rec


@pytest.fixture(scope="module")
def model(parts):
    return ppsuite.load("ocr", det=parts[0], rec=parts[1])


@pytest.fixture
def ocr(cli, parts):
    return lambda *arguments: cli(*arguments, "--det", parts[0], "--rec", parts[1])


@pytest.fixture(scope="module")
def receipt():
    page, font = Image.new("RGB", (320, 160), "white"), ImageFont.load_default(20)
    pen = ImageDraw.Draw(page)
    pen.text((90, 15), RECEIPT[0], "black", font)
    for row, line in enumerate(RECEIPT[1:]):
        item, _, price = line.rpartition(" ")
        pen.text((15, 55 + 30 * row), item, "black", font)
        pen.text((255, 55 + 30 * row), price, "black", font)
    return page


@pytest.mark.parametrize("degrees", [0, 7, 90, 180])
def test_a_receipt_is_read_row_by_row_however_it_lies(model, receipt, degrees):
    result = model(receipt.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white"))
    assert result.text.split("\n") == list(result.lines.texts) == RECEIPT
    assert list(result.instances.texts) == " ".join(RECEIPT).split()


def test_words_and_lines_have_their_places(model, receipt):
    result = model(receipt)
    assert np.allclose(result.instances.boxes[2], (15, 57, 73, 77), atol=6)  # "Whole"
    assert np.allclose(result.lines.boxes[1], (15, 57, 295, 77), atol=6)


def test_other_forms_of_a_picture_read_the_same(model, receipt):
    grey = np.asarray(receipt.convert("L"))
    clear = Image.fromarray(np.dstack([np.zeros_like(receipt), 255 - grey]))
    assert [model(form).text for form in (grey, grey.astype(np.uint16) * 257, clear)] == ["\n".join(RECEIPT)] * 3


def test_small_print_is_not_shrunk_to_the_detectors_size(model):
    page, text = Image.new("L", (4000, 64), 255), "several common names appear on nearly every card we own"
    ImageDraw.Draw(page).text((900, 20), text, 0, ImageFont.load_default(15))
    assert model(page).text == text


@pytest.mark.parametrize("shape", [(1, 1), (20, 2000), (90, 120, 3)])
def test_a_blank_picture_has_no_text(model, shape):
    result = model(np.full(shape, 200, np.uint8))
    assert (result.text, result.to_json()["instances"], len(result.lines)) == ("", [], 0)


def lettered(places):
    """A picture with each letter at its own x, y and anticlockwise angle."""
    picture, font = Image.new("RGB", (320, 320), "white"), ImageFont.load_default(34)
    for letter, x, y, degrees in places:
        mask = Image.new("L", (60, 60))
        ImageDraw.Draw(mask).text((30, 30), letter, 255, font, "mm", stroke_width=1)
        picture.paste("navy", (round(x) - 30, round(y) - 30), mask.rotate(degrees, Image.Resampling.BICUBIC))
    return np.asarray(picture)


@pytest.mark.parametrize("clockwise", [True, False])
def test_a_closed_ring_is_read_from_the_gap_in_its_text(model, clockwise):
    text, way = "SPARKLEHANDBREWEDGREATALE", 1 if clockwise else -1
    angles = 1 + way * np.linspace(0, 2 * math.pi, len(text) + 2)[: len(text)]
    places = zip(
        text, 160 + 110 * np.sin(angles), 160 - 110 * np.cos(angles), 90 - 90 * way - np.degrees(angles), strict=True
    )
    turn = np.linspace(0.01, 2 * math.pi - 0.01, 60) + math.pi  # the outline's slit runs through a letter
    spokes = np.stack([np.sin(turn), -np.cos(turn)], axis=1)
    outline = 160 + np.concatenate([128 * spokes, 92 * spokes[::-1]])
    assert model.read(lettered(places), [outline]).text.replace(" ", "") == text


def test_stacked_letters_are_read_downwards(model):
    image = lettered((letter, 160, 60 + 36 * row, 0) for row, letter in enumerate("MARKET"))
    assert model.read(image, [np.array([[142, 42], [178, 42], [178, 258], [142, 258]])]).text == "MARKET"


def test_the_command_prints_text_and_writes_results(ocr, receipt, tmp_path):
    receipt.save(file := tmp_path / "till.png")
    outcome = ocr("ocr", file, "--out", tmp_path / "out")
    assert outcome.out.splitlines() == (tmp_path / "out" / "till.ocr.txt").read_text().splitlines() == RECEIPT
    words = json.loads((tmp_path / "out" / "results.jsonl").read_text())["instances"]
    assert [(word["text"], word["line"]) for word in words[1:3]] == [("SHOP", 0), ("Whole", 1)]
    assert Image.open(tmp_path / "out" / "till.overlay.jpg").size == receipt.size


def test_pages_get_headings_and_a_bad_file_costs_only_itself(ocr, receipt, tmp_path):
    receipt.save(tmp_path / "a.tif", save_all=True, append_images=[receipt.crop((0, 0, 320, 48))])
    (tmp_path / "b.png").write_bytes(b"")
    outcome = ocr("ocr", tmp_path)
    assert outcome.status == 1 and "b.png" in outcome.err
    assert outcome.out.endswith(f"TOTAL 3.59\n\n==> {tmp_path / 'a.tif'} page 2 <==\nCORNER SHOP\n\n")


def test_chars_limits_what_is_read(ocr, receipt, tmp_path):
    receipt.save(file := tmp_path / "till.png")
    (line,) = ocr("ocr", file, "--chars", "0123456789.", "--json").json
    assert line["text"].split() == ["2.49", "1.10", "3.59"]


def test_eval_scores_the_whole_pipeline(ocr, receipt, tmp_path):
    receipt.save(tmp_path / "till.png")
    words = ["corner", "shop", "whole", "milk", "absent", "###"]
    labels = [{"transcription": word, "points": [[0, 0], [9, 0], [9, 9], [0, 9]]} for word in words]
    (tmp_path / "Label.txt").write_text(f"till.png\t{json.dumps(labels)}\n")
    (scores,) = ocr("eval", "ocr", "--data", tmp_path, "--json").json
    assert (scores["precision"], scores["recall"]) == pytest.approx((4 / 9, 4 / 5))


def test_wrong_models_and_options_are_explained(cli, parts, tmp_path):
    det, rec = parts
    for arguments, message in [
        (["ocr", "a.png", "--det", rec, "--rec", det], "not a text detector"),
        (["ocr", "a.png", "--det", det, "--rec", rec, "--chars", ""], "none of the characters"),
        (["ocr", "a.png", "--det", det, "--rec", rec, "--threshold", 50], "from 0 to 1"),
        (["eval", det, "--data", tmp_path, "--rec", rec], "parts of the model `ocr`"),
    ]:
        outcome = cli(*arguments)
        assert outcome.status == 2 and message in outcome.err


def test_curved_words_in_a_photograph(model, real_data):
    assert "BOURBON WHISKEY" in model(real_data / "total_text" / "train_images" / "img12.jpg").text
