import pickle
import string
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from random import Random

import cv2
import numpy as np
import pytest
import shapely
from PIL import Image
from pydantic import ValidationError

from ppsuite.errors import UserError
from ppsuite.synth import Synth, generator, scenes, stock
from ppsuite.synth.texts import token

KINDS = ["words", "scenes", "pages"]


def samples(count, **settings):
    make = generator(Synth(**settings))
    return [make(np.random.default_rng(seed)) for seed in range(count)]


def labels(sample):
    return [sample.text] if sample.instances is None else list(sample.instances.texts)


@pytest.mark.parametrize("kind", KINDS)
def test_a_sample_depends_on_the_rng_alone(kind, tmp_path):
    make = generator(Synth(kind=kind, size=None if kind == "words" else 256))
    with ThreadPoolExecutor(4) as pool:
        here = list(pool.map(lambda seed: make(np.random.default_rng(seed)), range(12)))
    (tmp_path / "maker").write_bytes(pickle.dumps(make))
    script = (
        "import pickle, sys, numpy; make = pickle.load(open(sys.argv[1], 'rb'));"
        "pickle.dump([make(numpy.random.default_rng(s)) for s in range(11, -1, -1)], sys.stdout.buffer);"
        "assert 'paddle' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "maker"], capture_output=True, check=True)
    for one, other in zip(here, pickle.loads(done.stdout)[::-1], strict=True):
        assert np.array_equal(one.image, other.image) and labels(one) == labels(other)
    assert len({sample.image.tobytes() for sample in here}) == 12


@pytest.mark.parametrize(
    ("kind", "count", "size"), [("scenes", 80, 384), ("pages", 30, 448), ("scenes", 30, 16), ("pages", 30, 16)]
)
def test_outlines_are_sound_and_apart(kind, count, size):
    for sample in samples(count, kind=kind, size=size):
        assert sample.image.shape == (size, size, 3) and sample.image.dtype == np.uint8
        shapes = [shapely.Polygon(polygon) for polygon in sample.instances.polygons]
        for polygon, shape, text in zip(sample.instances.polygons, shapes, sample.instances.texts, strict=True):
            assert text.split() == [text] and len(polygon) % 2 == 0
            assert shape.is_valid and shape.exterior.is_ccw  # clockwise on the screen, where y points down
            assert polygon.min() >= 0 and polygon.max() <= size
        assert shapely.union_all(shapes).area == pytest.approx(sum(shape.area for shape in shapes), rel=1e-5)


def test_all_of_a_scenes_ink_is_labelled_and_every_label_has_ink(monkeypatch):
    monkeypatch.setattr(scenes, "scenery", lambda dice, pictures, side: np.zeros((side, side, 3), np.uint8))
    monkeypatch.setattr(scenes, "letter", lambda dice, image, mask, *_: np.copyto(image, mask[..., None]))
    made = samples(60, kind="scenes", damage=0, empty=0.2)
    for sample in made:
        ink, labelled = sample.image[..., 0] > 127, np.zeros((512, 512), np.uint8)
        for patch in sample.instances.polygons:
            inside = cv2.fillPoly(np.zeros_like(labelled), [np.rint(patch - 0.5).astype(np.int32)], 1)
            assert sample.image[inside > 0].max() > 60
            labelled |= inside
        assert not ink[cv2.dilate(labelled, None) == 0].any()
    assert 4 < sum(not len(sample.instances) for sample in made) < 24
    assert any(len(polygon) > 6 for sample in made for polygon in sample.instances.polygons)


def test_built_in_text_holds_all_of_printable_ascii():
    dice = Random(0)
    seen = set("".join(token(dice, "form") for _ in range(10_000)))
    assert seen >= set(string.digits + string.ascii_letters + string.punctuation)


def test_words_are_rgb_crops_of_ascii_text():
    for sample in samples(400, size=40):
        assert sample.image.shape == (40, sample.width, 3) and sample.image.std() > 1
        assert sample.text.isascii() and 0 < len(sample.text) <= 25 and sample.text == sample.text.strip()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("chars", ["0123456789", "ABC-", "αβγ", "."])
def test_labels_keep_to_the_characters(kind, chars):
    made = samples(100 if kind == "words" else 12, kind=kind, chars=chars, size=None if kind == "words" else 256)
    assert {char for sample in made for text in labels(sample) for char in text} == set(chars)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_word_list_is_used_as_written(tmp_path, encoding):
    (tmp_path / "w.txt").write_bytes("Straße\r\n\r\n cafe\u0301 \r\nNew  York\r\nпривет".encode(encoding))
    assert {sample.text for sample in samples(60, words=tmp_path / "w.txt")} == {"Straße", "café", "New York", "привет"}


def test_a_word_list_can_be_varied(tmp_path):
    (tmp_path / "w.txt").write_text("école\n", "utf-8")
    seen = {sample.text for sample in samples(150, words=tmp_path / "w.txt", vary=True)}
    assert seen > {"école", "École", "ÉCOLE"} and any(text.isdigit() for text in seen)


def test_shaped_scripts_are_refused_where_pillow_cannot_shape(tmp_path, monkeypatch):
    monkeypatch.setattr(stock.features, "check", lambda name: False)
    (tmp_path / "w.txt").write_text("ok\nहिन्दी\n", "utf-8")
    with pytest.raises(UserError, match=r"w\.txt:2: this script needs shaping"):
        generator(Synth(words=tmp_path / "w.txt"))


@pytest.mark.parametrize("kind", ["words", "scenes"])
@pytest.mark.parametrize("size", [(1, 1), (900, 40)])
def test_the_users_backgrounds_are_used(tmp_path, kind, size):
    Image.new("RGB", size, (9, 200, 77)).save(tmp_path / "green.PNG")
    made = samples(10, kind=kind, backgrounds=tmp_path, damage=0, printed=0)
    assert np.mean([(sample.image == (9, 200, 77)).all(axis=2).mean() for sample in made]) > 0.4


def test_a_mistyped_setting_is_refused():
    with pytest.raises(ValidationError, match="font"):
        Synth(font="a.ttf")
