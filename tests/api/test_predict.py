import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import ppsuite
from ppsuite import tasks
from ppsuite.runtime.folder import open_model
from ppsuite.runtime.predictor import Predictor


@pytest.fixture(scope="module")
def model(detector):
    return ppsuite.load(detector)


@pytest.fixture
def picture(bars):
    return bars / "test_images" / "test0.png"


def test_dygraph_and_both_engines_give_the_same_polygons(detector, model, picture):
    from ppsuite.training.export import dygraph_engine

    dygraph = Predictor(dygraph_engine(tasks.load_network(open_model(detector))), model.decoder, model.kind)
    others = [ppsuite.load(detector, engine="paddle"), dygraph]
    tile = np.asarray(Image.open(picture))
    for image in (tile, np.tile(tile, (1, 3, 1)), tile[3:, :-9], np.repeat(np.repeat(tile, 5, 0), 5, 1)):
        wanted = model(image).instances
        assert len(wanted) >= 2
        for other in others:
            got = other(image).instances
            assert np.allclose(np.concatenate(got.polygons), np.concatenate(wanted.polygons), atol=0.01)
            assert np.allclose(got.scores, wanted.scores, atol=1e-4)


def test_every_kind_of_input_gives_the_same_result(model, picture):
    wanted = model(picture).instances.boxes
    for image in (str(picture), picture.read_bytes(), Image.open(picture), np.asarray(Image.open(picture))):
        assert np.array_equal(model(image).instances.boxes, wanted)
    assert model(picture).draw().size == (128, 96)


@pytest.mark.parametrize("shape", [(1, 1), (20, 20000), (20000, 20)])
def test_a_blank_picture_of_any_shape_has_no_instances(model, shape):
    result = model(np.full(shape, 30, np.uint8))
    assert result.to_json() == {"image": "", "width": shape[1], "height": shape[0], "instances": []}


def test_streaming_is_ordered_and_reads_only_a_little_ahead(model):
    taken = []
    inputs = (taken.append(width) or np.zeros((40, width, 3), np.uint8) for width in range(40, 70))
    for number, result in enumerate(model.stream(inputs)):
        assert result.width == 40 + number and len(taken) <= number + 8


def test_a_bad_file_costs_only_itself_and_equal_names_do_not_collide(detector, picture, tmp_path, cli):
    for name in ("b10/x.png", "b2/x.png"):
        (tmp_path / "in" / name).parent.mkdir(parents=True)
        shutil.copy(picture, tmp_path / "in" / name)
    (tmp_path / "in" / "a.jpg").write_bytes(picture.read_bytes()[:200])
    Image.open(picture).save(tmp_path / "in" / "c.tif", save_all=True, append_images=[Image.new("RGB", (50, 60))])
    outcome = cli("predict", detector, tmp_path / "in", "--out", tmp_path / "out", "--json")
    assert (outcome.status, "a.jpg" in outcome.err) == (1, True)
    seen = [
        (line["image"].removeprefix(f"{tmp_path}/in/"), line.get("page"), len(line["instances"]))
        for line in outcome.json
    ]
    assert seen == [("b2/x.png", None, 2), ("b10/x.png", None, 2), ("c.tif", 1, 2), ("c.tif", 2, 0)]
    assert len(list((tmp_path / "out").glob("*.overlay.jpg"))) == 4
    assert (tmp_path / "out" / "results.jsonl").read_text() == outcome.out
    assert cli("predict", detector, tmp_path / "in" / "a.jpg").status == 2


@pytest.mark.parametrize("to", ["jsonl", "icdar15-submission", "totaltext-submission"])
def test_written_results_score_as_eval_does(detector, bars, tmp_path, cli, to):
    assert cli("predict", detector, bars / "test_images", "--out", tmp_path, "--to", to).status == 0
    points = ["--points", "yx"] if to == "totaltext-submission" else []
    written = tmp_path / ("results.jsonl" if to == "jsonl" else to)
    (scores,) = cli("score", "--truth", bars, "--pred", written, "--metric", "icdar15", *points, "--json").json
    assert scores["f"] == ppsuite.evaluate(detector, bars)["f"] > 0


def test_the_threshold_can_be_raised(detector, picture, cli):
    assert cli("predict", detector, picture, "--threshold", 1, "--json").json[0]["instances"] == []
    assert cli("predict", detector, picture, "--threshold", 7).status == 2


def test_predicting_never_imports_paddle(detector, picture):
    program = f"import ppsuite, sys; ppsuite.load('{detector}')('{picture}').draw(); sys.exit('paddle' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("model.json", lambda data: data[:50], "model.json is damaged"),
        ("model.json", lambda data: json.dumps({**json.loads(data), "format_version": 99}).encode(), "newer ppsuite"),
        ("model.onnx", lambda data: data[:500], "does not load"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(detector, picture, tmp_path, cli, file, change, message):
    folder = shutil.copytree(detector.model, tmp_path / "model")
    (folder / file).write_bytes(change((folder / file).read_bytes()))
    outcome = cli("predict", folder, picture)
    assert (outcome.status, message in outcome.err) == (2, True)


def test_the_doctor_finds_nothing_wrong(cli):
    assert [finding for finding in cli("doctor", "--json").json if not finding["ok"]] == []
