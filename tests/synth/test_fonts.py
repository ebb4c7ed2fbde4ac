import string

import numpy as np
import pytest
from fontTools.ttLib import TTFont

from ppsuite.errors import UserError
from ppsuite.synth import Synth, fonts, generator

SMALL, CAPITALS = string.ascii_lowercase, string.ascii_uppercase


def texts(count=150, **settings):
    make, rng = generator(Synth(**settings)), np.random.default_rng(0)
    return "".join(make(rng).text for _ in range(count))


def test_coverage_is_the_character_map(dejavu):
    (font,) = fonts.find_fonts(dejavu[1])
    mapped = TTFont(dejavu[1]).getBestCmap()
    assert [code for code in range(32, 0x3000) if font.covers(chr(code)) != (code in mapped)] == []


def test_faces_are_described():
    found = [(font.family, font.weight, font.monospaced) for font in fonts.find_fonts()]
    assert found == [("DejaVu Sans", 400, False), ("DejaVu Serif", 700, False), ("DejaVu Sans Mono", 400, True)]


@pytest.mark.parametrize(
    ("changes", "never", "still"),
    [
        (dict(zip(SMALL, CAPITALS, strict=True)), SMALL, "E"),
        (dict.fromkeys(SMALL), SMALL, "E"),
        (dict(zip(CAPITALS, SMALL, strict=True)), CAPITALS, "e"),
        (dict.fromkeys("e.1"), "e.1", "a"),
        (dict.fromkeys(".,1", " "), ".,1", "a"),
        (dict.fromkeys(string.digits, "♠"), string.digits, "a"),
    ],
    ids=["capitals only", "no small letters", "small only", "missing", "blank", "placeholder"],
)
def test_labels_hold_only_what_the_font_truly_draws(remapped, tmp_path, changes, never, still):
    seen = set(texts(fonts=remapped(tmp_path / "a.ttf", changes)))
    assert still in seen and not seen & set(never)


def test_a_blank_glyph_beyond_ascii_is_not_used(remapped, tmp_path):
    (tmp_path / "w.txt").write_text("café\nvoilà\n", "utf-8")
    seen = texts(20, fonts=remapped(tmp_path / "a.ttf", {"é": " "}), words=tmp_path / "w.txt")
    assert seen == "voilà" * 20


def test_dingbats_and_damaged_files_are_left_out_and_named(remapped, tmp_path, cli):
    remapped(tmp_path / "dingbats.ttf", {char: chr(0x2660 + i) for i, char in enumerate(string.ascii_letters)})
    (tmp_path / "broken.otf").write_bytes(b"OTTO" + bytes(40))
    with pytest.raises(UserError, match="no usable font"):
        fonts.find_fonts(tmp_path)
    remapped(tmp_path / "GOOD.TTF", {})
    done = cli("data", "synth", "words", "--out", tmp_path / "out", "--count", 1, "--fonts", tmp_path)
    assert done.status == 0 and "dingbats.ttf" in done.err and "broken.otf" in done.err and "GOOD" not in done.err


def test_a_font_is_examined_once_until_it_changes(remapped, tmp_path, monkeypatch):
    path, surveyed, survey = remapped(tmp_path / "a.ttf", {}), [], fonts._survey
    monkeypatch.setattr(fonts, "_survey", lambda file: surveyed.append(file) or survey(file))
    first = fonts.find_fonts(path)
    fonts._recall.cache_clear()
    assert fonts.find_fonts(path) == first and len(surveyed) == 1
    assert not fonts.find_fonts(remapped(path, {"e": None}))[0].covers("e")


def test_families_are_chosen_and_held_out():
    assert [font.family for font in fonts.find_fonts(families=["sans"], skip=["MONO"])] == ["DejaVu Sans"]
    with pytest.raises(UserError, match="DejaVu Serif"):
        fonts.find_fonts(families=["DejaVu Serf"])
    with pytest.raises(UserError, match="leaves no font"):
        fonts.find_fonts(skip=["dejavu"])


def test_a_machine_with_no_fonts_uses_pillows(monkeypatch):
    monkeypatch.setattr(fonts, "_system_files", list)
    assert set(texts()) >= set("aeAE1.")
    assert fonts.font_for("abc") is None


@pytest.mark.parametrize(
    ("text", "name"), [("Hello\nworld", "DejaVuSans.ttf"), ("Привет", "DejaVuSans.ttf"), ("中", None)]
)
def test_font_for(text, name):
    assert getattr(fonts.font_for(text), "name", None) == name
