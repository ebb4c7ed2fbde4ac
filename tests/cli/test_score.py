import json

import numpy as np
import pytest

from ppsuite import formats
from ppsuite.geometry.polygons import overlaps


@pytest.mark.parametrize(
    ("truth", "pred", "flags", "expected", "digits"),
    [
        ("icdar2015/truth.zip", "icdar2015/pixellink.zip", "--metric icdar15", (0.8289, 0.8166, 0.8227), 4),
        ("ctw1500/truth.zip", "ctw1500/ctd.zip", "--metric ctw1500", (0.7497, 0.8162, 0.7815), 4),
        ("ctw1500/truth.zip", "ctw1500/pan_yx", "--metric icdar15 --points yx", (0.849, 0.802, 0.825), 3),
    ],
)
def test_published_scores(cli, real_data, truth, pred, flags, expected, digits):
    folder = real_data / "scores"
    (scores,) = cli("score", "--truth", folder / truth, "--pred", folder / pred, *flags.split(), "--json").json
    assert tuple(round(scores[key], digits) for key in ("precision", "recall", "f")) == expected


def test_overlaps_match_those_of_the_official_deteval_script(real_data):
    folder = real_data / "scores/total_text_deteval"
    truth, predicted = formats.read(folder / "Groundtruth"), formats.read(folder / "Prediction")
    ours = []
    for true, found in zip(truth.samples, formats.align(truth, predicted), strict=True):
        pairs = overlaps(true.instances.outlines(), found.instances.outlines())
        ours += zip(pairs.of_column, pairs.of_row, strict=True)
    np.testing.assert_allclose(ours, np.loadtxt(folder / "Result.txt", usecols=(1, 2)), atol=1e-6)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    files = {
        "gt/gt_a.txt": "0,0,90,0,90,20,0,20,OPEN\n",
        "gt/gt_b.txt": "0,50,90,50,90,70,0,70,SHUT\n",
        "half/res_a.txt": "0,0,90,0,90,20,0,20,0.93\n",
        "yx/a.txt": "0,0,0,90,20,90,20,0\n",
        "other/res_z.txt": "0,0,90,0,90,20,0,20\n",
        "bad/res_a.txt": "0,0,90,0,90,20,0,20\n0,0,90,0,90,20,0,20\n0,0,90,0,90,20,0\n",
        "none/a.txt": "",
        "read.jsonl": json.dumps({"image": "x/A.JPG", "instances": [{"box": [0, 0, 90, 20], "text": "open"}]}),
        "words.txt": "a.png\tOpen\nb.png\tshut\n",
        "words.jsonl": '{"image": "a.png", "text": "OPEN"}\n',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "expected", "said"),
    [
        ("gt --pred half --metric icdar15", {"precision": 1, "recall": 0.5}, "1 of 2 images have no result"),
        ("gt --pred yx --metric deteval --points yx", {"recall": 0.5}, ""),
        ("gt --pred yx --metric ctw1500 --pred-from ctw1500-submission", {"recall": 0.5}, ""),
        ("gt --pred yx --metric icdar15", {"f": 0}, "--points yx"),
        ("gt --pred none --metric icdar15", {"f": 0}, ""),
        ("gt --pred read.jsonl --metric OCR", {"precision": 1, "recall": 0.5}, ""),
        ("words.txt --pred words.jsonl --metric words", {"accuracy": 0.5, "cer": 7 / 8}, "b.png"),
    ],
)
def test_scores(cli, folder, arguments, expected, said):
    outcome = cli("score", "--truth", *arguments.split(), "--json")
    assert {key: outcome.json[0][key] for key in expected} == expected
    assert said in outcome.err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("gt --pred half --metric icdr15", "Did you mean 'icdar15'"),
        ("gt --pred nowhere --metric icdar15", "nowhere does not exist"),
        ("gt --pred other --metric icdar15", "no predicted image, such as z,"),
        ("gt --pred bad --metric icdar15", "res_a.txt:3"),
        ("gt --pred half --metric ocr", "only outlines"),
        ("gt --pred read.jsonl --metric words", "--metric ocr"),
        ("gt --pred words.jsonl --metric icdar15", "compares shapes"),
        ("gt --pred half --metric icdar15 --split test", "has no parts"),
        ("gt --pred half --metric icdar15 --points zz", "xy, yx"),
    ],
)
def test_refusals(cli, folder, arguments, said):
    outcome = cli("score", "--truth", *arguments.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert said in outcome.err
