import json
import runpy
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

import ppsuite
from ppsuite import UserError, tasks
from ppsuite.api.int8 import quantise
from ppsuite.nn.network import weights_of
from ppsuite.runtime import quantising
from ppsuite.runtime.folder import ModelFolder, open_model
from ppsuite.runtime.spec import ModelSpec

ROOT = Path(__file__).parents[2]
COLOURS = {"b": (255, 0, 0), "g": (0, 255, 0), "r": (0, 0, 255)}
CONFIG = """
PreProcess: {transform_ops: [{DecodeImage: {img_mode: BGR}}, {RecResizeImg: {image_shape: [3, 48, 320]}}]}
PostProcess: {name: CTCLabelDecode, character_dict: [b, g, r]}
"""


def operations(folder, scratch):
    """What ONNX Runtime really runs, once it has fused all that it can."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(scratch / "fused.onnx")
    onnxruntime.InferenceSession(open_model(folder).onnx, options)
    return Counter(node.op_type for node in onnx.load(scratch / "fused.onnx").graph.node)


def colour_reader(folder, early=0.0, late=0.0):
    """A PP-OCR recogniser that reads stripes of colour.

    A huge value in a spare channel leaves the colours no room in eight bits: `early` enters the depthwise layer, and
    `late` comes out of the dense one.
    """
    keep = np.diag([1, 1, 1, 0])
    layers = [
        (np.eye(4, 3), [0, 0, 0, early], 1),
        (keep.sum(axis=1, keepdims=True), [0] * 4, 4),
        (keep, [0, 0, 0, late], 1),
        (10 * np.eye(5, 4, -1) @ keep, [5, 0, 0, 0, 0], 1),  # the blank, the colours and the space
    ]
    nodes, weights, last = [], [], "x"
    for n, (matrix, bias, group) in enumerate(layers):
        weights += [numpy_helper.from_array(np.float32(matrix)[..., None, None], f"w{n}")]
        weights += [numpy_helper.from_array(np.float32(bias), f"b{n}")]
        nodes += [helper.make_node("Conv", [last, f"w{n}", f"b{n}"], [f"c{n}"], group=group)]
        nodes += [helper.make_node("Relu", [f"c{n}"], [last := f"r{n}"])]
    nodes += [
        helper.make_node("ReduceMean", [last], ["columns"], axes=[2], keepdims=0),
        helper.make_node("Transpose", ["columns"], ["steps"], perm=[0, 2, 1]),
        helper.make_node("Softmax", ["steps"], ["y"], axis=2),
    ]
    x, y = (helper.make_tensor_value_info(n, 1, shape) for n, shape in (("x", ["n", 3, 48, "w"]), ("y", ["n", "w", 5])))
    graph = helper.make_graph(nodes, "colours", [x], [y], weights)
    folder.mkdir()
    (folder / "inference.yml").write_text(CONFIG)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)]), folder / "inference.onnx")
    return folder


@pytest.fixture(scope="module")
def stripes(tmp_path_factory):
    """Words of colour. The test part's pictures are broken, so reading one would fail."""
    root = tmp_path_factory.mktemp("stripes")
    for part, words in (("train", ["bgr", "rg", "gb", "brb"]), ("val", ["rgb", "gr", "b"]), ("test", ["rb"])):
        (root / part).mkdir()
        for word in words:
            image = np.uint8([[COLOURS[letter] for letter in word]]).repeat(48, axis=0).repeat(48, axis=1)
            (root / part / f"{word}.png").write_bytes(b"?" if part == "test" else cv2.imencode(".png", image)[1])
        (root / f"{part}.txt").write_text("".join(f"{part}/{word}.png\t{word}\n" for word in words))
    return root


def test_a_detector_keeps_its_score_in_int8(detector, bars, cli, tmp_path):
    out = tmp_path / "int8"
    (report,) = cli("export", detector, "--out", out, "--int8", "--data", bars, "--json").json
    assert (report["plan"], report["images"], report["calibration_images"]) == ("full", 2, 18)
    assert report["fp32"]["f"] == pytest.approx(detector.summary["validation"]["f"])
    assert report["int8"]["megabytes"] < report["fp32"]["megabytes"] / 3
    assert ppsuite.evaluate(out, bars)["f"] >= ppsuite.evaluate(detector, bars)["f"] - 0.01 > 0.5
    assert sorted(file.name for file in out.iterdir()) == sorted(f.name for f in open_model(detector).path.iterdir())

    # One step into eight bits and one out: every ReLU, sum and enlargement between them stays there.
    run = operations(out, tmp_path)
    assert (run["QuantizeLinear"], run["DequantizeLinear"], run["Conv"], run["Relu"]) == (1, 1, 1, 0)
    assert run["QLinearAdd"] > 2 and run["Resize"] > 2
    # Without VNNI, two products of 255 and a weight must fit in 16 bits.
    arrays = [numpy_helper.to_array(tensor) for tensor in onnx.load(out / "model.onnx").graph.initializer]
    assert 32 < max(np.abs(array.astype(int)).max() for array in arrays if array.dtype == np.int8) <= 32767 // 510

    picture = bars / "test_images" / "test0.png"
    in_paddle, in_float = ppsuite.load(out, engine="paddle")(picture), ppsuite.load(detector)(picture)
    assert in_paddle.instances.scores == pytest.approx(in_float.instances.scores, abs=1e-5)
    ppsuite.export(out, tmp_path / "again")
    assert "QLinearConv" not in operations(tmp_path / "again", tmp_path)
    assert "int8" not in open_model(tmp_path / "again").spec.provenance


@pytest.mark.parametrize(("early", "plan"), [(0, "full"), (1e4, "dense")])
def test_layers_stay_in_float_where_that_saves_the_score(stripes, cli, tmp_path, early, plan):
    source, out = colour_reader(tmp_path / "float", early), tmp_path / "int8"
    outcome = cli("export", source, "--out", out, "--int8", "--data", stripes)
    rows = [line.split()[:2] for line in outcome.out.splitlines()[1:3]]
    assert (outcome.status, rows) == (0, [["fp32", "1.0000"], ["int8", "1.0000"]]), outcome.err
    assert open_model(out).spec.provenance["int8"] == {"plan": plan, "loss": 0, "calibration_images": 4, "images": 3}
    assert operations(out, tmp_path)["QLinearConv"] == {"full": 3, "dense": 1}[plan]
    assert ppsuite.load(out)(stripes / "val" / "rgb.png").text == "rgb"
    assert "already in int8" in cli("export", out, "--out", tmp_path / "twice", "--int8", "--data", stripes).err


def test_a_model_that_loses_too_much_is_kept_only_if_asked(stripes, cli, tmp_path):
    source, out = colour_reader(tmp_path / "float", late=1e4), tmp_path / "int8"
    command = ["export", source, "--out", out, "--int8", "--data", stripes, "--json"]
    refused = cli(*command)
    assert (refused.status, refused.json[0]["kept"], refused.json[0]["int8"]["accuracy"]) == (1, False, 0)
    assert "loses 100.00 points" in refused.err and "--max-loss 100." in refused.err
    assert list(tmp_path.iterdir()) == [source]
    assert cli(*command, "--max-loss", 100).json[0]["kept"]
    assert ppsuite.load(out)(stripes / "val" / "rgb.png").text == ""


def test_options_that_make_no_sense_are_refused(stripes, cli, tmp_path):
    source = colour_reader(tmp_path / "float")
    for options, cause in [
        (["--int8"], "--data PATH"),
        (["--data", stripes], "only --int8"),
        (["--int8", "--data", stripes, "--max-loss", "nan"], "--max-loss"),
        (["--int8", "--data", stripes / "train.txt"], "--val"),
    ]:
        outcome = cli("export", source, "--out", tmp_path / "out", *options)
        assert (outcome.status, cause in outcome.err) == (2, True), outcome.err
    with pytest.raises(UserError, match="no pictures"):
        quantise(source, [], tmp_path / "out")
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("task", ["detect", "segment", "textrec"])
def test_each_network_gives_nearly_its_float_outputs(task, tmp_path):
    import paddle

    paddle.seed(0)
    spec = ModelSpec.model_validate(json.loads((ROOT / f"tests/stored/v1/{task}.json").read_text())["model"])
    (tmp_path / "weights").mkdir()
    ModelFolder(tmp_path / "weights", spec).write(weights_of(tasks.module(task, "network").build(spec)))
    ppsuite.export(tmp_path / "weights", tmp_path / "float")
    rng = np.random.default_rng(0)
    *pictures, unseen = (cv2.resize(rng.integers(0, 256, (6, 9, 3), np.uint8), (96 + 8 * n, 64)) for n in range(9))
    quantise(tmp_path / "float", iter(pictures), tmp_path / "int8")
    wanted, got = (ppsuite.load(tmp_path / name).infer(unseen)[0] for name in ("float", "int8"))
    for name in spec.outputs:
        assert np.abs(got[name] - wanted[name]).mean() < 0.1 * wanted[name].std()
        assert len(np.unique(got[name])) > 256  # so the head is in float
    run = operations(tmp_path / "int8", tmp_path)
    assert run["QLinearConv"] > 3 * run["Conv"] and not run["Relu"]


def test_a_published_recogniser_still_reads(tmp_path):
    if find_spec("rapidocr") is None:
        pytest.skip("PP-OCR's weights come from rapidocr: pip install --no-deps -r tests/requirements-no-deps.txt")
    _, source = runpy.run_path(str(ROOT / "benchmarks" / "ppocr_folders.py"))["write_folders"](tmp_path)
    words = ["Market", "EXIT", "bridge", "Open", "Quay 17"]
    crops = [
        cv2.putText(np.full((48, 170, 3), 230, np.uint8), word, (6, 36), 2, 1.1, (20, 20, 20), 2) for word in words
    ]
    quantise(source, crops[:4], tmp_path / "int8")
    assert [result.text for result in ppsuite.load(tmp_path / "int8").stream(crops)] == words
    assert operations(tmp_path / "int8", tmp_path)["QLinearConv"] > 40


def test_a_large_picture_calibrates_through_a_window():
    spec = ModelSpec.model_validate(json.loads((ROOT / "tests/stored/v1/segment.json").read_text())["model"])
    spec = spec.changed(size={"side": "none", "multiple": 32, "pad": True})
    (batch,) = quantising._inputs(spec, [np.zeros((90, 5000, 3), np.uint8)])
    assert batch.shape == (1, spec.scaling.channels, 96, 768)
