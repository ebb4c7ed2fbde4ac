from dataclasses import replace

import numpy as np
import pytest

import ppsuite
from ppsuite import tasks
from ppsuite.images import write_image
from ppsuite.runtime.folder import open_model
from ppsuite.runtime.predictor import Predictor

QUICK = {
    "train.threads": 1,
    "train.validations": 1,
    "train.batch_size": 12,
    "data.val_fraction": 0,
    "augment.invert": 0,
}
QUICK |= {"augment.damage": 0, "augment.radius": 2, "optimizer.name": "muon", "optimizer.rate": 0.015}
SMALL = {
    "rec_lite": {
        "network.channels": [16, 16, 32],
        "network.depths": [0, 0, 0],
        "network.width": 32,
        "train.steps": 250,
    },
    "rec_aster": {
        "network.channels": [8, 16, 16, 32, 32],
        "network.depths": [1] * 5,
        "network.width": 64,
        "network.layers": 1,
        "network.max_length": 5,
        "augment.warp": "random",
        "train.steps": 250,
    },
}


@pytest.fixture(scope="module")
def words(tmp_path_factory, written):
    folder, rng = tmp_path_factory.mktemp("words"), np.random.default_rng(0)
    for part, count in (("train", 200), ("test", 30)):
        texts = ["".join(rng.choice(list("047X"), rng.integers(1, 5))) for _ in range(count)]
        texts = [text[:2] + " " + text[2:] if len(text) > 2 and rng.random() < 0.5 else text for text in texts]
        for number, text in enumerate(texts):
            write_image(folder / f"{part}{number}.png", written(text))
        (folder / f"{part}.txt").write_text("".join(f"{part}{n}.png\t{text}\n" for n, text in enumerate(texts)))
    return folder


@pytest.fixture(scope="module")
def trained(words, tmp_path_factory):
    runs = {}

    def run(recipe):
        if recipe not in runs:
            runs[recipe] = tmp_path_factory.mktemp(recipe) / "run"
            ppsuite.train(recipe, data=words, out=runs[recipe], overrides={**QUICK, **SMALL[recipe]})
        return runs[recipe]

    return run


@pytest.mark.parametrize("recipe", SMALL)
def test_learns_and_reads_alike_in_dygraph_and_both_engines(recipe, trained, words, cli):
    from ppsuite.training.export import dygraph_engine

    run = trained(recipe)
    assert cli("eval", run, "--data", words, "--threads", 1, "--json").json[0]["exact"] >= 0.8
    folder, files = open_model(run), sorted(words.glob("test*.png"))
    dygraph = Predictor(dygraph_engine(tasks.load_network(folder)), tasks.make_decoder(folder.spec), "words")
    wanted = [dygraph(file).text for file in files]
    for engine in ("onnx", "paddle"):
        assert [result.text for result in ppsuite.load(run, engine=engine, threads=1).stream(files)] == wanted


def test_reads_a_line_far_longer_than_any_that_it_saw(trained, written):
    line = "40 7X 04 X7 " * 8 + "70"
    assert ppsuite.load(trained("rec_lite"), threads=1)(written(line)).text == line


def test_padding_in_a_batch_changes_no_text(trained, written):
    model, texts = ppsuite.load(trained("rec_lite"), threads=1), ["7", "X0", "407", "X7 04"]
    for text in texts:
        planes, frame = model.prepare(written(text))
        padded = np.pad(planes, ((0, 0), (0, 0), (0, 400 - planes.shape[2])))
        outputs = {"probabilities": model.engine(padded[None])[0][0]}
        assert model.decoder.decode(outputs, replace(frame, padded=(400, 32))).text == text


@pytest.mark.parametrize("tta", [False, True])
def test_reads_words_that_run_up_or_down(trained, written, tta):
    model = ppsuite.load(trained("rec_lite"), threads=1, tta=tta)
    assert [model(np.rot90(written("47047"), quarters)).text for quarters in (1, 3)] == ["47047"] * 2
    assert model(written("7")).text == "7"
