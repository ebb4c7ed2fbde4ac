import json

import cv2
import numpy as np
import pytest
from PIL import Image

import ppsuite
from ppsuite import formats, metrics, tasks
from ppsuite.geometry.boxes import box_iou
from ppsuite.runtime.folder import open_model
from ppsuite.runtime.predictor import Predictor
from ppsuite.training.export import dygraph_engine


@pytest.fixture(scope="module")
def truth(blocks):
    return formats.read(blocks, "boxes", "val")


@pytest.fixture(scope="module")
def model(run):
    return ppsuite.load(run, threshold=0.3, threads=1)


def test_one_network_learns_boxes_and_masks_from_separate_pictures(run, blocks, cli):
    (scores,) = cli("eval", run, "--data", blocks, "--json").json
    assert (scores["split"], scores["images"]) == ("val", 6)
    assert scores["map50"] > 0.9
    assert scores["miou"] > 0.85
    assert scores["map"] == pytest.approx(run.summary["validation"]["map"], abs=1e-3)
    assert cli("eval", run, "--data", blocks, "--metric", "voc07", "--json").json[0]["map50"] > 0.85


def test_the_run_has_charts_and_a_threshold_from_validation(run):
    wanted = {
        "precision-recall.png",
        "confusion-boxes.png",
        "confusion-masks.png",
        "batch-boxes.jpg",
        "batch-masks.jpg",
    }
    assert wanted <= {file.name for file in run.pictures.iterdir()}
    assert open_model(run).spec.decoder["threshold"] == run.summary["validation"]["best_threshold"] > 0.05


def test_dygraph_and_both_engines_give_the_same_boxes_and_masks(run, model, truth):
    dygraph = Predictor(dygraph_engine(tasks.load_network(open_model(run))), model.decoder, model.kind)
    others, image = [ppsuite.load(run, engine="paddle", threshold=0.3, threads=1), dygraph], truth.samples[0].pixels()
    for picture in (image, np.rot90(image), image[3:, :-9], image.repeat(5, 0).repeat(5, 1)):
        wanted = model(picture)
        assert len(wanted.instances) >= 2
        for got in (other(picture) for other in others):
            assert got.instances.labels.tolist() == wanted.instances.labels.tolist()
            assert np.allclose(got.instances.boxes, wanted.instances.boxes, atol=0.01)
            assert np.allclose(got.instances.scores, wanted.instances.scores, atol=1e-4)
            assert (got.semantic != wanted.semantic).mean() < 1e-4


@pytest.mark.parametrize("shape", [(1, 1), (3, 4000), (4000, 3)])
def test_a_picture_of_any_shape_gets_a_map_of_that_shape(model, shape):
    assert model(np.full(shape, 95, np.uint8)).semantic.shape == shape


@pytest.mark.parametrize(("form", "out"), [("coco", "r.json"), ("yolo", "r"), ("prediction-string", "r.csv")])
def test_result_files_score_as_the_model_does(run, blocks, cli, tmp_path, form, out):
    (direct,) = cli("eval", run, "--data", blocks, "--out", tmp_path / out, "--to", form, "--json").json
    written = tmp_path / out / form if form == "yolo" else tmp_path / out
    (scores,) = cli("score", "--truth", blocks, "--pred", written, "--metric", "coco", "--json").json
    assert scores["map50"] == pytest.approx(direct["map50"], abs=1e-3)


@pytest.mark.parametrize("members", [1, 2])
def test_views_and_models_merge_into_one_box_for_each_object(run, truth, members):
    merged = ppsuite.load(",".join([str(run)] * members), tta=True, threshold=0.4, threads=1)
    found = list(merged.stream(truth.samples))
    assert [len(result.instances) for result in found] == [len(sample.instances) for sample in truth.samples]
    scores = metrics.score(["coco", "miou"], truth, found)
    assert min(scores["map50"], scores["miou"]) > 0.85


def test_a_model_with_itself_is_that_model(run, model, truth):
    alone, twice = model(truth.samples[0]), ppsuite.load(f"{run},{run}", threshold=0.3, threads=1)(truth.samples[0])
    assert np.allclose(alone.instances.boxes, twice.instances.boxes, atol=1e-3)
    assert np.allclose(alone.instances.scores, twice.instances.scores, atol=1e-6)
    assert (alone.semantic == twice.semantic).mean() > 0.999


def test_tiles_find_what_shrinking_would_lose(run, truth):
    sample = truth.samples[0].loaded()
    shifts = np.array([(128 * x, 90 * y) * 2 for y in range(4) for x in range(4)])
    boxes = (sample.instances.boxes + shifts[:, None]).reshape(-1, 4)
    found = ppsuite.load(run, tile=128, threshold=0.5, threads=1)(np.tile(sample.image, (4, 4, 1)))
    assert (box_iou(boxes[:, None], found.instances.boxes).max(axis=1) > 0.5).all()
    assert len(found.instances) <= len(boxes) + 1
    assert (found.semantic == np.tile(sample.semantic, (4, 4))).mean() > 0.95


def test_a_video_gives_a_result_for_each_frame_and_one_overlay(run, truth, cli, tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "Clip.AVI"), cv2.VideoWriter.fourcc(*"MJPG"), 12, (128, 90))
    for sample in truth.samples:
        writer.write(sample.pixels()[..., ::-1].copy())
    writer.release()
    lines = cli("predict", run, tmp_path, "--out", tmp_path / "out", "--to", "yolo", "--json").json
    assert [line["page"] for line in lines] == [1, 2, 3, 4, 5, 6]
    for line, sample in zip(lines, truth.samples, strict=True):
        assert sorted(found["label"] for found in line["instances"]) == sorted(sample.instances.labels)
        assert (np.asarray(Image.open(line["mask"])) == sample.semantic_map()).mean() > 0.95
    overlay = cv2.VideoCapture(str(tmp_path / "out" / "Clip.overlay.mp4"))
    assert (overlay.get(cv2.CAP_PROP_FRAME_COUNT), overlay.get(cv2.CAP_PROP_FPS)) == (6, 12)
    assert len(list((tmp_path / "out" / "yolo").rglob("Clip_page?.txt"))) == 6


def test_labels_without_class_names_are_scored_by_number(run, blocks, cli):
    named, numbered = (cli("eval", run, "--data", data, "--json").json[0] for data in (blocks, blocks.parent / "det"))
    assert (numbered["map"], numbered["miou"]) == (pytest.approx(named["map"]), None)


def test_the_reference_recipe_trains_and_exports_both_heads(blocks, tmp_path):
    overrides = {"size": 64, "train.steps": 2, "train.batch_size": 2, "train.accumulate": 2, "train.validations": 1}
    overrides |= {"network.backbone": "cspdarknet_n", "network.width": 16, "network.head_width": 16}
    run = ppsuite.train("yolods_s_voc", overrides, data=blocks, out=tmp_path / "run")
    assert json.loads((run.model / "model.json").read_text())["outputs"] == ["boxes", "scores", "semantic"]
    image = np.zeros((150, 200, 3), np.uint8)
    assert ppsuite.load(run)(image).semantic.shape == ppsuite.load(run, tile=64)(image).semantic.shape == (150, 200)
