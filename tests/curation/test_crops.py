import pickle

import numpy as np
import pytest

from ppsuite import formats
from ppsuite.curation.crops import word_crops
from ppsuite.images import write_image
from ppsuite.records import Dataset, Instances, Sample

PHOTO = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
WIDE = np.array([[10, 20], [110, 20], [110, 45], [10, 45]])
TALL = WIDE[:, ::-1][[0, 3, 2, 1]]


def photo(polygons, texts, ignore=None, **fields):
    return Sample("a.jpg", instances=Instances.of(polygons=polygons, texts=texts, ignore=ignore), **fields)


@pytest.mark.parametrize(
    ("polygon", "text", "wanted"),
    [
        (WIDE, "level", PHOTO[20:45, 10:110]),
        (np.roll(WIDE, 2, axis=0), "upside", np.rot90(PHOTO[20:45, 10:110], 2)),
        (np.roll(TALL, 1, axis=0), "upwards", np.rot90(PHOTO[10:110, 20:45], -1)),
        (TALL, "from the top left", np.rot90(PHOTO[10:110, 20:45])),
        ([[20, 10], [30, 10], [30, 50], [20, 50]], "I", PHOTO[10:50, 20:30]),
        ([[20, 50], [30, 50], [30, 10], [20, 10]], "I", PHOTO[10:50, 20:30]),
    ],
)
def test_a_crop_reads_from_left_to_right(polygon, text, wanted):
    (crop,) = word_crops(Dataset([photo([polygon], [text], image=PHOTO)])).samples
    assert crop.text == text and np.array_equal(crop.pixels(), wanted)


def test_unusable_words_are_named_and_ignored_ones_left_out():
    polygons = [WIDE, WIDE, WIDE, [[5, 5], [50, 5], [90, 5]]]
    crops = word_crops(Dataset([photo(polygons, ["ok", "###", " ", "flat"], [0, 1, 0, 0], origin="a.txt")]))
    assert [crop.text for crop in crops.samples] == ["ok"]
    assert [(problem.where, problem.code) for problem in crops.problems] == [
        ("a.txt", "no-text"),
        ("a.txt", "tiny-word"),
    ]


def test_a_pass_in_any_order_decodes_each_picture_once():
    decoded = []
    samples = [photo([WIDE] * 3, "abc", load_image=lambda: decoded.append(1) or PHOTO) for _ in range(4)]
    crops = word_crops(Dataset(samples)).samples
    assert not decoded and len({crop.name for crop in crops}) == 12
    for place in np.random.default_rng(0).permutation(12):
        crops[place].pixels()
    assert len(decoded) == 4


def test_crops_can_be_sent_to_another_process():
    crops = pickle.loads(pickle.dumps(word_crops(Dataset([photo([WIDE], ["ok"], image=PHOTO)]))))
    assert np.array_equal(crops.samples[0].pixels(), PHOTO[20:45, 10:110])


@pytest.fixture
def labelled(tmp_path):
    for part, text in (("train", "café, 2"), ("test", "held")):
        write_image(tmp_path / "data" / f"{part}_images" / "a.png", PHOTO)
        (labels := tmp_path / "data" / f"{part}_gts").mkdir()
        rows = f"10,20,110,20,110,45,10,45,{text}\n1,1,9,1,9,9,1,9,###\n"
        (labels / "a.png.txt").write_text(rows, encoding="utf-8")
    return tmp_path / "data"


def test_the_command_writes_a_recognition_set_with_its_parts_apart(cli, labelled, tmp_path):
    rows = cli("data", "crops", labelled, "--out", tmp_path / "words", "--json").json
    assert [(row["part"], row["words"], row["left_out"]) for row in rows] == [("train", 1, 1), ("test", 1, 1)]
    for part, text in (("train", "café, 2"), ("test", "held")):
        (crop,) = formats.read(tmp_path / "words", "words", part).samples
        assert crop.text == text and np.array_equal(crop.pixels(), PHOTO[20:45, 10:110])


def test_a_failed_command_leaves_nothing(cli, labelled, tmp_path):
    (labelled / "test_images" / "a.png").write_bytes(b"no picture")
    outcome = cli("data", "crops", labelled, "--out", tmp_path / "words")
    assert outcome.status == 2 and "a.png" in outcome.err and not (tmp_path / "words").exists()
    assert "not empty" in cli("data", "crops", labelled, "--out", labelled).err
