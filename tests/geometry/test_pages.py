from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from ppsuite.geometry.pages import (
    Cutting,
    Glyph,
    choose_between_scales,
    mirrored,
    order_lines,
    read_words,
    working_scales,
)


def box(x, y, width, height=20):
    return np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]], float)


def line(x, y, width, height=20):
    """Words of uneven length that fill a width."""
    rng, words, end = np.random.default_rng([x, y]), [], x + width
    while x < end - 15:
        words.append(box(x, y + rng.uniform(-1, 1), size := min(rng.uniform(1, 4) * height, end - x), height))
        x += size + 0.35 * height
    return words


def block(x, y, width, count, pitch=26):
    return [line(x, y + row * pitch, width) for row in range(count)]


def rows(*blocks):
    return [[word for part in parts for word in part] for parts in zip(*blocks, strict=True)]


LAYOUTS = {
    "one column": block(0, 0, 700, 12),
    "title, two columns, footer": [
        line(150, 0, 500, 36),
        *block(0, 80, 380, 12),
        *block(410, 80, 380, 12),
        line(0, 500, 60),
    ],
    "paragraph gaps that line up": [row for x in (0, 410) for y in (0, 200) for row in block(x, y, 380, 5)],
    "three columns": [row for x in (0, 300, 600) for row in block(x, 0, 270, 8)],
    "columns round a wide caption": [
        *block(0, 0, 380, 5),
        *block(410, 0, 380, 5),
        line(0, 150, 790),
        *block(0, 200, 380, 6),
        *block(410, 200, 380, 4),
    ],
    "receipt": [line(120, 0, 200), *rows(block(0, 40, 260, 10), block(400, 40, 50, 10))],
    "table": rows(*(block(x, 0, 90, 8) for x in (0, 150, 300, 450))),
    "form": rows(block(0, 0, 80, 6), block(150, 0, 400, 6)),
    "side bar": [*block(0, 10, 90, 5, pitch=41), *block(150, 0, 500, 9)],
}


@pytest.mark.parametrize("degrees", [0, 3, -12, 90, 180])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_lines_come_in_reading_order(layout, degrees):
    words = [(number, word) for number, row in enumerate(LAYOUTS[layout]) for word in row]
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    shuffled = np.random.default_rng(0).permutation(len(words))
    found = order_lines(words[i][1] @ [[cos, sin], [-sin, cos]] for i in shuffled)
    wanted = [list(places) for _, places in groupby(range(len(words)), lambda i: words[i][0])]
    assert [shuffled[places].tolist() for places in found] == wanted


def test_right_to_left_pages_begin_with_the_right_column():
    words = [box(x, y, 380) for x in (0, 410) for y in (0, 26, 52)]
    assert order_lines(words, right_to_left=True) == [[3], [4], [5], [0], [1], [2]]


@given(st.lists(st.lists(st.tuples(*[st.floats(0, 200) | st.floats()] * 2), max_size=6), max_size=12))
def test_every_word_is_in_one_line(polygons):
    assert sorted(place for row in order_lines(polygons) for place in row) == list(range(len(polygons)))


@pytest.mark.parametrize(
    ("typed", "shown"),
    [("abc 12", "abc 12"), ("Ünï 1", "Ünï 1"), ("אבג דה", "הד גבא"), ("سعر 12.5 USD اليوم", "مويلا 12.5 USD رعس")],
)
def test_right_to_left_text_is_mirrored(typed, shown):
    assert (mirrored(typed), mirrored(shown)) == (shown, typed)


# A script that a few lines can read: a letter is a square whose red is its code, and whose top half has some green.
CELL = 16


def written(text):
    cells = np.zeros((len(text), CELL, CELL, 3), np.uint8)
    for cell, letter in zip(cells, text, strict=True):
        if letter != " ":
            cell[4:-3, 3:-3] = (ord(letter) % 256, 0, 255 - ord(letter) // 256)
            cell[4:8, 3:-3, 1] = 255
    return cells


class Reader:
    def __init__(self):
        self.count = 0

    def __call__(self, strips):
        self.count += len(strips)
        return [list(self.glyphs(strip.astype(int))) for strip in strips]

    def glyphs(self, strip):
        runs = [(inked, list(run)) for inked, run in groupby(range(strip.shape[1]), lambda x: strip[16, x, 2] > 127)]
        for inked, run in runs:
            x = run[len(run) // 2]
            red, _, blue = strip[16, x]
            if inked and len(run) > 5:
                upright = strip[:16, x, 1].max() > 200 and strip[20:, x, 1].max() < 50
                upright = upright or chr(red) == "N"  # it reads as well upside down
                yield Glyph(chr(red + 256 * (255 - blue)), x / strip.shape[1], 0.99 if upright else 0.3)
            elif len(run) > 30 and run[0] and run[-1] < strip.shape[1] - 1:
                yield Glyph(" ", x / strip.shape[1], 0.99)


def read(*placed, turns=0, **settings):
    """Each of `placed` is pixels with their left and top. The whole picture is then turned."""
    image, polygons, reader = np.zeros((400, 400, 3), np.uint8), [], Reader()
    for pixels, x, y in placed:
        image[y : y + len(pixels), x : x + pixels.shape[1]] = pixels
        polygons.append(box(x, y, pixels.shape[1], len(pixels)))
    for _ in range(turns):
        image, polygons = np.rot90(image), [np.stack([p[:, 1], 400 - p[:, 0]], axis=1) for p in polygons]
    return read_words(image, polygons, reader, Cutting(**settings)), reader.count


def across(text):
    return np.hstack(written(text))


@pytest.mark.parametrize(
    ("pixels", "strips"),
    [
        (across("HOTEL"), 1),
        (np.rot90(across("HOTEL"), 2), 2),
        (np.rot90(across("HOTEL"), 1), 2),
        (np.rot90(across("HOTEL"), 3), 2),
        (np.vstack(written("HOTEL")), 3),
    ],
    ids=["level", "upside down", "upwards", "downwards", "stacked"],
)
def test_only_doubtful_words_are_read_again(pixels, strips):
    words, count = read((pixels, 50, 50))
    assert ([word.text for word in words], count) == (["HOTEL"], strips)


def test_a_narrow_letter_is_no_vertical_word():
    assert [word.text for word in read((across("I")[:, 4:-4], 50, 50))[0]] == ["I"]


@pytest.mark.parametrize("turns", range(4))
def test_words_that_read_both_ways_follow_a_turned_page(turns):
    placed = [(across(text), 20, 20 + 24 * row) for row, text in enumerate(["FIRST", "NNNNNNO", "THIRD", "A", "FIFTH"])]
    words, _ = read(*placed, turns=turns)
    assert [(word.line, word.text) for word in words] == list(enumerate(["FIRST", "NNNNNNO", "THIRD", "A", "FIFTH"]))


def test_a_line_is_divided_at_its_spaces():
    words, _ = read((across("OPEN ALL DAY"), 40, 50))
    assert [(word.text, word.line) for word in words] == [("OPEN", 0), ("ALL", 0), ("DAY", 0)]
    spans = [(word.polygon[:, 0].min(), word.polygon[:, 0].max()) for word in words]
    assert np.allclose(spans, [(40, 104), (120, 168), (184, 232)], atol=2)


@pytest.mark.parametrize(
    ("count", "gap", "texts"), [(10, 0.2, ["BREAD"]), (10, -1, ["BRE", "AD"]), (1, 0.2, ["BRE", "AD"])]
)
def test_touching_outlines_on_a_page_can_be_read_as_one(count, gap, texts):
    parts = [(across(text), x, 24 * row) for row in range(count) for text, x in (("AD", 88), ("BRE", 40))]
    assert [word.text for word in read(*parts, join_gap=gap)[0]] == texts * count


def test_hebrew_is_given_as_it_is_typed():
    words, _ = read((across("ריחמ 25 םולש"), 40, 50))
    assert [word.text for word in words] == ["שלום", "25", "מחיר"]


def test_words_under_the_threshold_are_left_out():
    sideways = np.hstack(np.rot90(written("BAD"), axes=(1, 2)))
    words, _ = read((across("GOOD"), 40, 50), (sideways, 40, 90), (across("   "), 40, 130), min_score=0.5)
    assert [word.text for word in words] == ["GOOD"]


@given(st.lists(st.lists(st.tuples(*[st.floats(0, 200) | st.floats()] * 2), max_size=8), max_size=4))
def test_any_outlines_can_be_read(polygons):
    def recognise(strips):
        return [[Glyph("a", 0.2, 0.6), Glyph(" ", 0.5, 0.6), Glyph("b", 0.8, 0.6)]] * len(strips)

    words = read_words(np.zeros((1, 1, 1), np.uint8), polygons, recognise, Cutting(height=4))
    assert len(words) == 2 * len(polygons) and all(np.isfinite(word.polygon).all() for word in words)


@pytest.mark.parametrize("turns", [0, 1])
@pytest.mark.parametrize(("size", "paper"), [(12, 255), (14, 20), (40, 255)])
def test_small_print_sets_the_scale(size, paper, turns):
    page, font = Image.new("L", (60 * size, 50 * size), paper), ImageFont.load_default(size)
    ImageDraw.Draw(page).text(
        (20, 20), "several common names appear on nearly every card we own\n" * 20, 255 - paper, font
    )
    x_height = font.getbbox("x")[3] - font.getbbox("x")[1]
    scale, coarse = working_scales(np.rot90(np.array(page), turns)[..., None], 0.2, 11)
    assert scale * x_height == pytest.approx(11, rel=0.2) and coarse == 0.2


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 20000, 1), (600, 800, 3)])
def test_a_picture_without_print_keeps_the_detectors_scale(shape):
    blotches = Image.fromarray(np.random.default_rng(0).integers(0, 256, (12, 16), np.uint8))
    image = np.array(blotches.resize(shape[1::-1], Image.Resampling.BICUBIC))[..., None].repeat(shape[2], axis=2)
    assert working_scales(image, 0.8, 11) == [0.8]


def test_only_huge_text_is_taken_from_the_coarse_scale():
    paragraph = [word for row in block(0, 300, 500, 8) for word in row]
    title, fragment = box(0, 0, 600, 200), box(20, 20, 100, 150)
    joined = choose_between_scales([fragment, *paragraph], [title, box(0, 300, 500, 200), box(0, 600, 200, 30)], 1.0)
    assert [places.tolist() for places in joined] == [list(range(1, len(paragraph) + 1)), [0]]


def test_a_large_photograph_may_be_shrunk_less():
    for side, wanted in ((400, [512]), (640, [512]), (720, [640]), (3000, [768, 512])):
        scales = working_scales(np.zeros((side, side, 1), np.uint8), 512 / side, 11, fine=True)
        assert [side * scale for scale in scales] == pytest.approx(wanted)


def test_a_doubtful_space_counts_only_between_two_outlines():
    outlines = [box(x, 30 * row, 96) for row in range(10) for x in (0, 104)]
    glyphs = [Glyph(text, (place + 0.5) / 7, 0.1 if text == " " else 1) for place, text in enumerate("a b c d")]
    words = read_words(np.zeros((300, 200, 1), np.uint8), outlines, lambda s: [glyphs] * len(s), Cutting(join_gap=0.7))
    assert [word.text for word in words] == ["ab", "cd"] * 10


@pytest.mark.parametrize(("read", "kept"), [(["o"], []), (["o", "of"], ["o", "of"])])
def test_a_doubtful_letter_is_believed_only_beside_a_word(read, kept):
    readings = [[Glyph(letter, (i + 0.5) / len(text), 0.9) for i, letter in enumerate(text)] for text in read]
    outlines = [box(0, 40 * row, 22) for row in range(len(read))]
    words = read_words(np.zeros((80, 40, 1), np.uint8), outlines, lambda _: readings, Cutting(min_score=0.8))
    assert [word.text for word in words] == kept
