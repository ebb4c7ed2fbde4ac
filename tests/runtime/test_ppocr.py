import json
import shutil

import numpy as np
import pytest

import ppsuite
from ppsuite import UserError
from ppsuite.runtime.batching import infer_batches
from ppsuite.runtime.folder import open_model

DETECTOR = """
Global: {model_name: PP-OCRv5_mobile_det}
Hpi:
  backend_configs:
    paddle_infer: {trt_dynamic_shapes: &id001 {x: [[1, 3, 32, 32]]}}
    tensorrt: {dynamic_shapes: *id001}
PreProcess:
  transform_ops:
  - DecodeImage: {channel_first: false, img_mode: BGR}
  - DetLabelEncode: null
  - DetResizeForTest: {resize_long: 960}
  - NormalizeImage: {scale: 1./255., mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225], order: hwc}
  - ToCHWImage:
PostProcess: {name: DBPostProcess, thresh: 0.3, box_thresh: 0.6, unclip_ratio: 1.5, max_candidates: 1000}
"""
RECOGNISER = """
PreProcess:
  transform_ops:
  - DecodeImage: {img_mode: BGR}
  - RecResizeImg: {image_shape: [3, 48, 320]}
PostProcess:
  name: CTCLabelDecode
  character_dict: [b, g, r]
"""


def described(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "inference.yml").write_bytes(text.encode())
    return folder


@pytest.mark.parametrize(
    ("name", "resize", "large", "small"),
    [
        ("v5", "{resize_long: 960}", (960, 480), (192, 96)),
        ("v4", "null", (960, 480), (192, 96)),
        ("v6", "null", (2016, 992), (1472, 736)),
        ("v5", "{limit_type: min, limit_side_len: 64}", (2016, 992), (192, 96)),
    ],
)
def test_a_detectors_size_rule_is_paddleocrs(tmp_path, name, resize, large, small):
    size = open_model(described(tmp_path, DETECTOR.replace("v5", name).replace("{resize_long: 960}", resize))).spec.size
    assert (size.frame(2000, 1000).resized, size.frame(200, 100).resized) == (large, small)


def test_characters_stay_as_they_are_written(tmp_path):
    text = "\ufeff" + RECOGNISER.replace(" [b, g, r]", "\n  - \u3000\n  - '0'\n  - 1\n  - '~'\n  - =\n  - N\n  - ''''")
    spec = open_model(described(tmp_path, text.replace("\n", "\r\n"))).spec
    assert spec.classes == ("\u3000", "0", "1", "~", "=", "N", "'", " ")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "damaged"),
        ("a: [", "damaged"),
        (DETECTOR.replace("PostProcess:", "Other:"), "no 'PostProcess'"),
        (DETECTOR.replace("DBPostProcess", "Topk"), "describes a Topk model"),
        (DETECTOR.replace("1./255.", "\"__import__('os').getpid()\""), "damaged"),
        (DETECTOR.replace("960", "!!python/object/apply:os.getpid []"), "damaged"),
        (DETECTOR.replace("960", "inf"), "out of range"),
        (RECOGNISER.replace("[b, g, r]", "keys.txt"), "not a list"),
        (RECOGNISER, "neither inference.onnx, nor inference.json"),
    ],
)
def test_a_bad_folder_is_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message) as error:
        ppsuite.load(described(tmp_path, text))
    assert str(tmp_path) in str(error.value)


@pytest.fixture(scope="module")
def paddle_form(tmp_path_factory):
    """A recogniser that reads the first, second and third channel as b, g and r, and black as the blank."""
    from ppsuite.framework import paddle

    class Colours(paddle.nn.Layer):
        def __init__(self):
            super().__init__()
            self.classes = paddle.nn.Linear(3, 5)
            self.classes.weight.set_value(np.eye(3, 5, 1, np.float32) * 9)
            self.classes.bias.set_value(np.array([3, 0, 0, 0, -30], np.float32))

        def forward(self, x):
            steps = paddle.nn.functional.avg_pool2d(x, (48, 8)).squeeze(2).transpose([0, 2, 1])
            return paddle.nn.functional.softmax(self.classes(steps))

    folder = described(tmp_path_factory.mktemp("ppocr"), RECOGNISER)
    shape = paddle.static.InputSpec([None, 3, 48, None], "float32", "x")
    paddle.jit.save(paddle.jit.to_static(Colours(), [shape], full_graph=True), str(folder / "inference"))
    return folder


def strip(text):
    colours = {"r": (255, 0, 0), "g": (0, 255, 0), "b": (0, 0, 255), "-": (0, 0, 0)}
    return np.array([[colours[letter] for letter in text]], np.uint8).repeat(48, axis=0).repeat(16, axis=1)


@pytest.mark.parametrize("engine", ["onnx", "paddle"])
def test_the_paddle_form_runs_on_either_engine(paddle_form, engine):
    assert ppsuite.load(paddle_form, engine=engine)(strip("r-rggb")).text == "rrgb"
    assert not (paddle_form / "inference.onnx").exists()  # the user's folder may be read-only


def test_batches_give_what_single_strips_do(paddle_form):
    model, sizes = ppsuite.load(paddle_form), []
    strips = [strip("rg-b" * count) for count in (9, 1, 2, 9, 1, 5) * 3]
    wanted, engine = [model.infer(one)[0]["probabilities"] for one in strips], model.engine
    model.engine = lambda batch: sizes.append(batch.shape[::3]) or engine(batch)
    got = {place: outputs["probabilities"] for place, outputs, _ in infer_batches(model, strips)}
    assert all(np.allclose(got[place], one, atol=1e-6) for place, one in enumerate(wanted))
    assert sizes == [(8, 160), (1, 160), (3, 320), (2, 576), (2, 576), (2, 576)]


def test_export_gives_both_forms_and_a_description(cli, paddle_form, tmp_path):
    (report,) = cli("export", paddle_form, "--out", tmp_path / "ours", "--json").json
    files = {file.name for file in (tmp_path / "ours").iterdir()}
    assert files == {"model.json", "model.onnx", "inference.json", "inference.pdiparams"} and report["max_error"] < 1e-4
    assert json.loads((tmp_path / "ours" / "model.json").read_text())["classes"] == ["b", "g", "r", " "]
    assert [ppsuite.load(tmp_path / "ours", engine=name)(strip("bgr")).text for name in ("onnx", "paddle")] == [
        "bgr"
    ] * 2

    onnx_form = described(tmp_path / "onnx", RECOGNISER)
    shutil.copyfile(tmp_path / "ours" / "model.onnx", onnx_form / "inference.onnx")
    (onnx_form / "inference.json").write_text("{}")  # ONNX repositories can hold a stray one
    ppsuite.export(onnx_form, tmp_path / "again")
    assert ppsuite.load(tmp_path / "again")(strip("bgr")).text == "bgr"
    with pytest.raises(UserError, match="Use --engine onnx"):
        ppsuite.load(onnx_form, engine="paddle")


def test_a_hugging_face_id_is_opened_like_a_folder(paddle_form, monkeypatch):
    asked = []
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda name, **_: asked.append(name) or paddle_form)
    assert ppsuite.load("PaddlePaddle/PP-OCRv5_mobile_rec")(strip("gb")).text == "gb"
    assert asked == ["PaddlePaddle/PP-OCRv5_mobile_rec"]


def test_it_cannot_be_trained_from(cli, paddle_form, bars, tmp_path):
    outcome = cli("train", "rec_lite", "--data", bars, "--init", paddle_form, "--out", tmp_path / "run")
    assert outcome.status == 2 and "no weights to train from" in outcome.err
