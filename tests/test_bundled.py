"""The bundled models, on generated pictures whose contents are known."""

import runpy
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import ppsuite
from ppsuite.runtime.folder import BUNDLED

ROOT = Path(__file__).parents[1]
documents = runpy.run_path(str(ROOT / "benchmarks" / "documents.py"))
read_in_order = documents["read_in_order"]


@pytest.fixture(scope="module")
def face():
    """A font that no bundled model was trained on."""
    try:
        return ImageFont.truetype(documents["UNSEEN"][0]).path
    except OSError:
        pytest.skip("PT Sans is not installed: apt-get install fonts-paratype")


@pytest.fixture(scope="module")
def ocr():
    return ppsuite.load("ocr")


def test_the_order_of_words_counts():
    assert read_in_order("a b c d", "A, c b d") == 0.75
    assert read_in_order("a b c d", "A, c b d", exact=True) == 0.5


def test_the_sample_is_read_with_no_flags(cli):
    read = cli("ocr", ROOT / "docs" / "sample.jpg").out
    for phrase in ("HARBOUR BAKERY", "Fresh every day", "OPEN", "Rye loaf $4.20", "Black coffee $2.50"):
        assert phrase in read


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("page", {}),
        ("scan", {}),
        ("photograph", {}),
        ("screenshot", {}),
        ("screenshot", {"dark": True}),
        ("receipt", {}),
    ],
)
def test_documents_are_read_in_order(ocr, face, kind, options):
    picture, text = documents[kind](face, 7, **options)
    read = ocr(picture).text
    assert read_in_order(text, read) >= 0.95
    assert read_in_order(read, text) >= 0.95


def test_every_form_of_a_page_reads_as_well_as_the_plain_one(ocr, face, tmp_path):
    picture, text = documents["page"](face, 7, dpi=150)
    files = documents["save_forms"](picture, tmp_path, 150)
    shares = {name: read_in_order(text, ocr(file).text) for name, file in files.items()}
    assert min(shares.values()) >= max(shares["plain.png"] - 0.015, 0.95), shares


def test_pictures_without_text_give_nothing(ocr):
    rng = np.random.default_rng(0)
    clouds = cv2.resize(rng.integers(0, 256, (6, 8, 3), np.uint8), (640, 480), interpolation=cv2.INTER_CUBIC)
    wall = np.asarray(Image.open(ROOT / "docs" / "sample.jpg"))[:, 465:515]
    noise = rng.integers(0, 256, (480, 640, 3), np.uint8)
    pictures = [np.full((480, 640), 255, np.uint8), clouds, noise, np.tile(wall, (1, 10, 1)), cells()[0]]
    assert [ocr(picture).text for picture in pictures] == [""] * len(pictures)


def test_the_detector_outlines_words(face):
    picture, font = Image.new("RGB", (640, 480), "#285078"), ImageFont.truetype(face, 48)
    pen, words = ImageDraw.Draw(picture), {(60, 80): "Northern", (330, 210): "GALLERY", (120, 350): "2031"}
    for place, word in words.items():
        pen.text(place, word, "white", font)
    boxes = ppsuite.load("text-det")(picture).instances.boxes
    wanted = [pen.textbbox(place, word, font) for place, word in words.items()]
    assert np.allclose(boxes[np.argsort(boxes[:, 1])], wanted, atol=9)


def test_the_detector_alone_covers_every_word_of_a_page(face):
    picture, text = documents["page"](face, 7)
    found = ppsuite.load("text-det")(picture).instances
    covered, ink = np.zeros(picture.size[::-1], np.uint8), np.asarray(picture)[..., 0] < 128
    for left, top, right, bottom in found.boxes.round().astype(int):
        covered[top - 4 : bottom + 4, left - 4 : right + 4] = 1
    assert covered[ink].mean() > 0.995
    assert len(found) == pytest.approx(len(text.split()), rel=0.05)


def test_the_recogniser_reads_printable_ascii(face):
    model, font = ppsuite.load("text-rec"), ImageFont.truetype(face, 28)
    assert set(model.classes) == set(map(chr, range(32, 127)))
    for text in ("Quartz", "JUMPING", "$1,250.75", "(see page 42)", "info@example.org", "5% & more?"):
        crop = Image.new("L", (round(font.getlength(text)) + 8, 38), 255)
        ImageDraw.Draw(crop).text((4, 0), text, 0, font)
        assert model(crop).text == text


def cells():
    """Glowing ovals, with a pair that touches, and their centres."""
    rng, field = np.random.default_rng(0), np.zeros((256, 256), np.float32)
    centres = [(x + rng.integers(-8, 9), y + rng.integers(-8, 9)) for x in (40, 100, 160, 220) for y in (40, 100, 160)]
    for centre in centres:
        cv2.ellipse(field, (tuple(map(int, centre)), (26, 20), rng.uniform(0, 180)), rng.uniform(90, 160), -1)
    for centre, glow in (((110, 220), 110), ((133, 220), 150)):
        cv2.circle(field, centre, 12, glow, -1)
        centres.append(centre)
    field = 10 + cv2.GaussianBlur(field * rng.normal(1, 0.2, field.shape), (0, 0), 1.2) + rng.normal(0, 2, field.shape)
    return field.clip(0, 255).astype(np.uint8), np.array(centres)


def test_nuclei_are_found_and_parted():
    picture, centres = cells()
    found = ppsuite.load("nuclei")(picture).instances.boxes.reshape(-1, 2, 2).mean(axis=1)
    assert len(found) == len(centres)
    assert np.linalg.norm(found[:, None] - centres, axis=2).min(axis=0).max() < 3


def test_the_models_are_listed_with_their_cards(cli):
    tasks = {row["name"]: row["task"] for row in cli("models", "--json").json}
    assert tasks == {"nuclei": "segment", "text-det": "textdet", "text-rec": "textrec"}
    assert "Caicedo" in cli("models", "nuclei").out
    assert cli("models", "nucleus").status == 2
    assert sum(file.stat().st_size for file in BUNDLED.rglob("*") if file.is_file()) < 30e6


def test_a_bundled_model_is_a_start_for_training(bars, tiny, tmp_path):
    overrides = dict(pair.split("=") for pair in [*tiny, "train.steps=1", "optimizer.rate=1e-9", "calibrate=false"])
    run = ppsuite.train("pan_lite", {**overrides, "size.size": 512}, data=bars, init="text-det", out=tmp_path / "run")
    assert len(ppsuite.load(run)(ROOT / "docs" / "sample.jpg").instances) >= 10
