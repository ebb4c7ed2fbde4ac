from pathlib import Path

import pytest
from fontTools import subset
from fontTools.ttLib import TTFont

from ppsuite.synth import fonts

DEJAVU = ("DejaVuSans.ttf", "DejaVuSerif-Bold.ttf", "DejaVuSansMono.ttf")


@pytest.fixture(scope="session")
def dejavu():
    found = {file.name: file for file in fonts._system_files() if file.name in DEJAVU}
    if len(found) < len(DEJAVU):
        pytest.skip("fonts-dejavu-core is not installed")
    return [found[name] for name in DEJAVU]


@pytest.fixture(autouse=True)
def _only_dejavu(dejavu, monkeypatch):
    """The system has the same three fonts on every machine."""
    monkeypatch.setattr(fonts, "_system_files", lambda: dejavu)
    fonts._caption_order.cache_clear()
    yield
    fonts._caption_order.cache_clear()


@pytest.fixture(scope="session")
def remapped(dejavu, tmp_path_factory):
    """Makes a small DejaVu Sans in which some characters show others' glyphs, or (for None) are missing."""
    base = tmp_path_factory.mktemp("base") / "base.ttf"
    font, cutter = TTFont(dejavu[0]), subset.Subsetter(subset.Options(layout_features=[], notdef_outline=True))
    cutter.populate(unicodes=[*range(32, 127), *range(0xE0, 0xF0), *range(0x2660, 0x26A0)])
    cutter.subset(font)
    font.save(base)

    def make(path: Path, changes):
        font = TTFont(base)
        true = dict(font.getBestCmap())
        new = true | {ord(char): shown and true[ord(shown)] for char, shown in changes.items()}
        for table in font["cmap"].tables:
            table.cmap = {code: name for code, name in new.items() if name}
        font.save(path)
        return path

    return make
