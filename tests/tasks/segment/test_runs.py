"""Tiny runs, used as a user would: touching discs, and change between two dates. All is generated."""

import csv
import importlib.util
import json
import runpy
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import ppsuite
from ppsuite.api.results import Results
from ppsuite.images import read_image

SMALL = {"augment.crop": 64, "train.batch_size": 4, "train.threads": 1, "train.validations": 1, "calibrate": False}
SMALL |= {"network.backbone": None, "network.widths": [16, 16, 16], "optimizer.rate": 0.02}


def discs(rng, side=96):
    """A 12-bit field with a pair of touching discs in each cell of 48 pixels, and their numbers."""
    numbers, image = np.zeros((side, side), np.uint16), rng.normal(300, 15, (side, side))
    y, x = np.mgrid[:side, :side]
    for cell, corner in enumerate(np.ndindex(side // 48, side // 48)):
        middle, angle = 48 * np.array(corner) + rng.uniform(20, 28, 2), rng.uniform(0, np.pi)
        for number, sign in enumerate((1, -1), 2 * cell + 1):
            centre = middle + 7.7 * sign * np.array([np.cos(angle), np.sin(angle)])
            distance = np.hypot(x - centre[0], y - centre[1])
            numbers[distance < 8], image[distance < 8] = number, 3000 - 20 * distance[distance < 8] ** 2
    return image.astype(np.uint16), numbers


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("cells"), np.random.default_rng(0)
    for part, number in [*(("train", n) for n in range(6)), ("test", 6), ("test", 7)]:
        for folder, array in zip(("images", "instances"), discs(rng), strict=True):
            (root / part / folder).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(root / part / folder / f"{number}.png"), array)
    return root


@pytest.fixture(scope="module")
def run(cells, tmp_path_factory):
    plain = {f"augment.{key}": 0 for key in ("invert", "restain", "clutter", "tissue")}
    return ppsuite.train(
        "unet_nuclei",
        {**SMALL, **plain, "decoder.threshold": 0.6, "train.steps": 100},
        data=cells,
        out=tmp_path_factory.mktemp("run"),
    )


def test_it_separates_touching_objects(run, cells, cli):
    for model, options in [(run, []), (f"{run},{run}", ["--tta", "--tile", 64, "--merge", "gmean"])]:
        (scores,) = cli("eval", model, "--data", cells, "--json", *options).json
        assert scores["bowl"] > 0.6 and scores["miou"] > 0.85 and scores["split"] == "test"


def test_tiles_and_depths_agree_and_an_empty_field_is_empty(run):
    image, _ = discs(np.random.default_rng(1), 336)
    model = ppsuite.load(run)
    whole = model(image)
    for other in (ppsuite.load(run, tile=128)(image), model((image // 16).astype(np.uint8))):
        assert len(other.instances) == len(whole.instances) == 98
        assert (other.semantic & whole.semantic).sum() > 0.98 * (other.semantic | whole.semantic).sum()
    assert not model(np.random.default_rng(0).normal(300, 15, (75, 50)).astype(np.uint16)).instances


def test_out_holds_masks_and_measurements(run, cells, cli, tmp_path):
    images = cells / "test" / "images"
    line, _ = cli("predict", run, images, "--out", tmp_path, "--to", "csv", "--pixel-size", 0.5, "--json").json
    assert line == json.loads((tmp_path / "results.jsonl").read_text().splitlines()[0])
    assert set(line["instances"][0]) == {"label", "score", "box", "polygon", "rle"}
    mask = np.asarray(Image.open(line["mask"])) == 1
    with (tmp_path / "csv" / "objects.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["image"] == line["image"]]
    areas, means = (np.array([float(row[key]) for row in rows]) for key in ("area", "mean_intensity"))
    assert areas.sum() == mask.sum() / 4
    assert np.average(means, weights=areas) == pytest.approx(read_image(line["image"])[mask].mean())
    assert [row["area"] for row in ppsuite.load(run, pixel_size=0.5)(line["image"]).measurements()] == areas.tolist()
    assert cli("predict", run, tmp_path).status == 2  # masks and overlays are not taken for inputs


@pytest.mark.parametrize(("name", "format"), [("a.csv", "kaggle"), ("a.json", "coco"), ("a.jsonl", "jsonl")])
def test_written_results_score_as_eval_does(run, cells, cli, tmp_path, name, format):
    assert cli("predict", run, cells / "test" / "images", "--out", tmp_path / name, "--to", format).status == 0
    (scores,) = cli("score", "--truth", cells, "--pred", tmp_path / name, "--metric", "bowl", "--json").json
    assert scores["bowl"] == pytest.approx(ppsuite.evaluate(run, cells)["bowl"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--tile", 8], "at least 64"),
        (["--merge", "man", "--tta"], "Did you mean 'mean'"),
        (["--merge", "max"], "--tta or MODEL,MODEL"),
        (["--pixel-size", 0], "above 0"),
    ],
)
def test_bad_options(run, cells, cli, options, message):
    outcome = cli("predict", run, cells, *options)
    assert outcome.status == 2 and message in outcome.err


@pytest.mark.skipif(not importlib.util.find_spec("paddleseg"), reason="paddleseg is not installed")
def test_a_paddleseg_network_goes_through_the_same_commands(cells, cli, tmp_path):
    network = ["network.name=paddleseg", "network.model=PPLiteSeg", "network.backbone=STDC1", "optimizer.name=adamw"]
    short = ["train.steps=6", "train.batch_size=2", "train.validations=1", "train.threads=1", "augment.crop=64"]
    (summary,) = cli("train", "unet_semantic", *network, *short, "--data", cells, "--out", tmp_path, "--json").json
    image = read_image(cells / "test" / "images" / "6.png")
    onnx, paddle = (ppsuite.load(tmp_path, engine=name).infer(image)[0]["semantic"] for name in ("onnx", "paddle"))
    assert summary["finished"] and onnx.std() > 1e-3 and np.abs(onnx - paddle).max() < 1e-4
    assert 0 < cli("eval", tmp_path, "--data", cells, "--json").json[0]["miou"] <= 1


def test_change_is_learnt_from_two_dates(cli, tmp_path):
    generate = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "change_pairs.py"))["generate"]
    data = generate(tmp_path / "data", {"train": 8, "test": 2}, 96)
    run = ppsuite.train("unet_change", {**SMALL, "train.steps": 80}, data=data, out=tmp_path / "run")
    scores = ppsuite.evaluate(run, data)
    assert scores["per_class"]["object"]["dice"] > 0.7

    lines = cli("predict", run, data / "test" / "A", data / "test" / "B", "--out", tmp_path / "out", "--json").json
    assert [Path(line["mask"]).name for line in lines] == ["0.mask.png", "1.mask.png"]
    results = tmp_path / "out" / "results.jsonl"
    assert (
        cli("score", "--truth", data, "--pred", results, "--metric", "miou", "--json").json[0]["miou"] == scores["miou"]
    )
    alone = cli("predict", run, data / "test" / "label" / "0.png")
    assert alone.status == 2 and "takes 8 bands" in alone.err

    model, kept = ppsuite.load(run), Results(tmp_path / "one.csv", "kaggle")
    kept.add(result := model(data / "test" / "B" / "0.tif"))
    assert kept.samples[0].semantic is None and np.array_equal(kept.samples[0].semantic_map(), result.semantic)
    kept.finish(model)
