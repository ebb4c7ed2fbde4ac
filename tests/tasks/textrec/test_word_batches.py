import pickle
from collections import Counter

import numpy as np
import pytest
from PIL import ImageFont

from ppsuite.api.recipes import load_recipe, override
from ppsuite.errors import UserError
from ppsuite.images import write_image
from ppsuite.nn.network import weights_of
from ppsuite.tasks.textrec.targets import groups
from ppsuite.training.transfer import transfer

PLAIN = {"augment.warp": "none", "augment.stretch": 0, "augment.invert": 0, "augment.damage": 0}
ATTENTION = {"network.head": "attention", "network.context": "lstm"}


def whole_epoch(job, seed=0):
    stream = job.streams["words"]
    return stream.batch(range(len(stream)), np.random.default_rng(seed), 0)


def texts_of(job, batch):
    return ["".join(job.spec.classes[number - 1] for number in label if number) for label in batch["labels"]]


def test_characters_come_from_the_labels_in_any_script(make_job, written):
    job = make_job([("é 中", written("abc")), ("אב 12", written("abcde")), ("a \t b", written("abcd"))], PLAIN)
    assert "".join(job.spec.classes) == " 12abéאב中"
    assert texts_of(job, whole_epoch(job)) == ["é 中", "a b", "12 בא"]


@pytest.mark.parametrize("content", ["b\na\n1\n", "\ufeffb\r\na\r\n\r\n1\r\n", "ba1", "b a 1 a"])
def test_characters_come_from_a_file(make_job, tmp_path, caplog, content):
    (tmp_path / "chars.txt").write_bytes(content.encode())
    job = make_job(["ab", "a 1", "abc"], {"characters": str(tmp_path / "chars.txt")})
    assert (job.spec.classes, len(job.streams["words"])) == (("b", "a", "1", " "), 2)
    assert "gt.txt:3: the label 'abc' of 3.png holds 'c'" in caplog.text


@pytest.mark.parametrize(
    ("label", "changes", "message"),
    [
        ("aabbccd", {}, "cannot fit: it needs 10 steps, and a crop of this shape gives 9"),
        ("abcdef", {**ATTENTION, "network.max_length": 5}, "has 6 characters, and network.max_length allows 5"),
        (" ", {}, "is empty"),
    ],
)
def test_a_label_that_cannot_fit_is_named(make_job, written, caplog, label, changes, message):
    assert len(make_job(["ab", (label, written("ab"))], changes).streams["words"]) == 1
    assert "gt.txt:2" in caplog.text
    assert message in caplog.text
    with pytest.raises(UserError, match=message):
        make_job([(label, written("ab"))], changes)


def test_attention_makes_room_for_the_longest_line(make_job):
    job = make_job(["ab", "a long line " * 4 + "ends"], ATTENTION)
    assert job.spec.network["max_length"] == 52


def test_groups_hold_like_widths_and_lose_no_crop(make_job):
    texts = ["1" * (1 + number % 12) for number in range(60)] + ["a whole line of text " * 6 + "ends"]
    job = make_job(texts)
    for seed in range(5):
        batch = whole_epoch(job, seed)
        assert Counter(texts_of(job, batch)) == Counter(texts)
        assert sum((rows.stop - rows.start) * width for rows, width in groups(batch)) < 1.6 * batch["widths"].sum()
        for rows, width in groups(batch):
            assert batch["widths"][rows].max() <= width
        for planes, width in zip(batch["images"], batch["widths"], strict=True):
            assert planes[..., width - 1].any()
            assert not planes[..., width:].any()
    assert np.isfinite(float(job.losses("words", batch, np.random.default_rng(0))["ctc"]))


@pytest.mark.parametrize("quarters", [1, 3])
def test_a_vertical_word_is_offered_both_ways_up_and_the_better_counts(make_job, written, quarters):
    job = make_job([("word", np.rot90(written("word"), quarters))], PLAIN)
    batch, upright = whole_epoch(job), whole_epoch(make_job(["word"], PLAIN))["images"][0]
    assert sorted(np.allclose(image, upright, atol=1e-5) for image in batch["images"]) == [False, True]
    job.network.eval()

    def loss(images):
        return float(job.losses("words", {**batch, "images": images}, None)["ctc"])

    alone = [loss(batch["images"][[row, row]]) for row in (0, 1)]
    assert alone[0] != alone[1]
    assert loss(batch["images"]) == pytest.approx(min(alone))


def test_a_narrow_letter_stays_upright(make_job, written):
    assert whole_epoch(make_job(["1"], PLAIN))["widths"].tolist() == [22]


def test_sources_are_drawn_by_weight_and_repeat_in_other_processes(make_job, written, tmp_path):
    for part, text in (("train", "bb"), ("test", "cc")):
        write_image(tmp_path / f"{text}.png", written(text))
        (tmp_path / f"{part}.txt").write_text(f"{text}.png\t{text}\n")
    (tmp_path / "fonts").mkdir()
    (tmp_path / "fonts" / "pillow.ttf").write_bytes(ImageFont.load_default(20).font_bytes)
    mix = {"sources": [{"path": str(tmp_path), "weight": 2}], "synth": [{"chars": "0123", "fonts": tmp_path / "fonts"}]}
    job = make_job(["aa"] * 60, mix)
    assert "".join(job.spec.classes) == "0123ab"
    batch = whole_epoch(job)
    drawn = Counter("digits" if text.isdigit() else text for text in texts_of(job, batch))
    assert drawn == {"aa": 60, "bb": pytest.approx(120, abs=20), "digits": pytest.approx(60, abs=20)}
    job.streams = pickle.loads(pickle.dumps(job.streams))
    assert (whole_epoch(job)["images"] == batch["images"]).all()


@pytest.mark.parametrize("changes", [{}, ATTENTION])
def test_init_keeps_its_characters_and_its_input(make_job, changes):
    start = make_job(["bd"], {**changes, "size.size": 48})
    job = make_job(["abc"], changes, init=start.spec)
    assert (job.spec.classes, job.spec.size.size) == (tuple("abcd"), 48)
    transfer(start.network, job.network, "start")
    theirs, ours = weights_of(start.network), weights_of(job.network)
    for key, (axis, _) in job.network.class_rows().items():
        assert (ours.pop(key).take([0, 2, 4], axis) == theirs[key]).all()
    assert all((weight == theirs[key]).all() for key, weight in ours.items())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"augment.warp": "agnet"}, "'none', 'random' or 'agent'"),
        ({"size.side": "short"}, "one height"),
        ({"scaling.colour": "rgb"}, "channels=3"),
        ({"network.depths": "[1, 1]"}, "3 channels need as many depths"),
        ({"synth": "[{kind: pages}]"}, "kind=words"),
    ],
)
def test_settings_that_cannot_work_are_refused(changes, message):
    with pytest.raises(UserError, match=message):
        override(load_recipe("rec_lite"), changes)
