import numpy as np
import pytest

from ppsuite.errors import UserError
from ppsuite.geometry.sizing import Frame
from ppsuite.records import Dataset, Instances, Sample
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.textrec.decode import Decoder
from ppsuite.tasks.textrec.settings import Recipe

NAMES = "-abA1 אב"  # the dash stands for class 0


def decoder(**settings):
    recipe = Recipe()
    fields = {"size": recipe.size, "scaling": recipe.scaling, "outputs": ("probabilities",), "decoder": settings}
    return Decoder(ModelSpec(task="textrec", network={}, classes=tuple(NAMES[1:]), **fields))


def outputs(steps, filled=None):
    probabilities = np.full((len(steps), len(NAMES)), 0.01, np.float32)
    probabilities[:, 0] = 0.05
    probabilities[np.arange(len(steps)), [NAMES.index(name) for name in steps]] = 0.75
    return {"probabilities": probabilities}, Frame((50, 20), (filled or 4 * len(steps), 32), (4 * len(steps), 32))


@pytest.mark.parametrize(
    ("steps", "filled", "settings", "text"),
    [
        ("aa-abb", None, {}, "aab"),
        (" a b ", None, {}, "a b"),
        ("---", None, {}, ""),
        ("ab1A", 9, {}, "ab1"),
        ("ab1A", 8, {}, "ab"),
        ("ab1A", 8, {"read_padding": True}, "ab1A"),
        ("aab-1", 4, {"kind": "attention"}, "aab"),
        ("a1b", None, {"chars": "1b"}, "1b"),
        ("a1b", None, {"chars": "A1"}, "A1"),
        ("ab", None, {"threshold": 0.7}, "ab"),
        ("ab", None, {"threshold": 0.8}, ""),
        ("1 בא", None, {}, "אב 1"),
    ],
)
def test_text(steps, filled, settings, text):
    assert decoder(**settings).decode(*outputs(steps, filled)).text == text


def test_the_score_is_the_mean_probability():
    assert [decoder().decode(*outputs(steps)).extras["score"] for steps in ("a-b", "--")] == [0.75, 0]


def test_characters_that_the_model_lacks_are_named(caplog):
    decoder(chars="a€")
    assert "€" in caplog.text
    with pytest.raises(UserError, match="none of the characters 'xy'"):
        decoder(chars="xy")


@pytest.mark.parametrize(
    ("shape", "readings", "turns"),
    [
        ((60, 20), {0: "1", 1: "a", 3: "ab1Aab"}, 3),
        ((60, 20), {0: "-", 1: "ab1Aa", 3: "b"}, 1),
        ((60, 20), {0: "1", 1: "ab", 3: "b"}, 0),
        ((20, 22), {0: "1", 1: "ab1Aab", 3: "ab1Aab"}, 0),
    ],
)
def test_a_tall_crop_is_turned_if_it_reads_better(shape, readings, turns):
    image = np.random.default_rng(0).integers(0, 255, (*shape, 1), np.uint8)

    def run(view):
        return outputs(next(steps for turn, steps in readings.items() if np.array_equal(view, np.rot90(image, turn))))

    assert np.array_equal(decoder().upright(image, run), np.rot90(image, turns))


def test_outlined_text_is_scored_on_its_crops():
    words = Instances.of(boxes=[[5, 5, 65, 25], [5, 30, 45, 50]], texts=["OPEN", "###"], ignore=[False, True])
    truth = decoder().adapt_truth(Dataset([Sample("a", instances=words, image=np.zeros((60, 80, 3), np.uint8))]))
    assert [(crop.text, crop.pixels().shape[:2]) for crop in truth.samples] == [("OPEN", (20, 60))]
