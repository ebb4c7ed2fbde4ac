import numpy as np
import pytest

from ppsuite import formats
from ppsuite.synth import Synth, generator


@pytest.mark.parametrize(
    ("kind", "count", "wanted"), [("words", 200, "words"), ("scenes", 20, "text"), ("pages", 3, "text")]
)
def test_the_folder_reads_back_as_it_was_rendered(cli, tmp_path, kind, count, wanted):
    size = 24 if kind == "words" else 320
    done = cli("data", "synth", kind, "--out", tmp_path / "o", "--count", count, "--seed", 5, "--size", size, "--json")
    dataset, make = formats.read(tmp_path / "o", wanted), generator(Synth(kind=kind, size=size))
    assert done.json[0]["images"] == len(dataset) == count and not dataset.problems
    for number, read in enumerate(dataset.samples):
        made = make(np.random.default_rng([5, number]))
        assert np.abs(read.pixels().astype(int) - made.image).mean() < 6 and read.text == made.text
        if kind != "words":
            assert list(read.instances.texts if len(read.instances) else []) == list(made.instances.texts)
            assert np.allclose(read.instances.boxes, made.instances.boxes, atol=0.01)


def test_entries_that_cannot_be_drawn_are_counted_and_named(cli, tmp_path):
    (tmp_path / "w.txt").write_text("ab\n中文\nba\n", "utf-8")
    done = cli("data", "synth", "words", "--out", tmp_path / "o", "--count", 20, "--words", tmp_path / "w.txt")
    assert "1 of 3" in done.err and "'中文' (line 2)" in done.err
    assert {sample.text for sample in formats.read(tmp_path / "o", "words").samples} == {"ab", "ba"}


@pytest.mark.parametrize(
    ("arguments", "content", "message"),
    [
        (["scene"], b"", "Did you mean 'scenes'"),
        (["words", "--words", "w.txt"], b"\n \n", "holds no words"),
        (["words", "--words", "none.txt"], b"", "none.txt"),
        (["words", "--words", "w.txt"], "ok\nשלום".encode(), "w.txt:2: right-to-left"),
        (["words", "--words", "w.txt"], "中".encode(), "no one font has"),
        (["words", "--words", "w.txt"], b"ok\ncaf\xe9", "w.txt:2: this is not UTF-8"),
        (["words", "--words", "w.txt"], b"a " * 500, "w.txt:1: the line is over"),
        (["words", "--words", "w.txt", "--chars", "123"], b"abc", "outside --chars"),
        (["words", "--chars", "a中"], b"", "no font has '中'"),
        (["words", "--chars", " "], b"", "only spaces"),
        (["words", "--fonts", "none"], b"", "none was not found"),
        (["words", "--fonts", "w.txt"], b"text", "no usable font"),
        (["scenes", "--backgrounds", "."], b"", "holds no pictures"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(cli, tmp_path, monkeypatch, arguments, content, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "w.txt").write_bytes(content)
    done = cli("data", "synth", *arguments, "--out", "o")
    assert done.status == 2 and message in done.err
    assert [path.name for path in tmp_path.iterdir()] == ["w.txt"]


def test_a_folder_in_use_is_kept(cli, tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    assert cli("data", "synth", "words", "--out", tmp_path).status == 2
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
