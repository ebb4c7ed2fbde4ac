"""Whatever is wrong, the C++ program gives one message and an exit status."""

import json
import shutil
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from ppsuite.framework import paddle
from ppsuite.runtime.folder import BUNDLED


@pytest.fixture(scope="module")
def sound(made_up):
    fields = {"task": "segment", "outputs": ["semantic"], "semantic_classes": ["a", "b", "c"]}
    return made_up(fields, 3, lambda x: [paddle.nn.functional.softmax(x, 1)])


@pytest.fixture
def model(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "model")


@pytest.fixture
def picture(clouds):
    return clouds(40, 30)


def assert_refused(done, message):
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    assert done.stderr.startswith("Error: ") and message in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--threshold", "1.5"], "from 0 to 1"),
        (["--threshold=nan"], "from 0 to 1"),
        (["--threads", "2x"], "not '2x'"),
        (["--threads"], "needs a value"),
        (["--device", "tpu"], "Use cpu, gpu or gpu:N"),
        (["--tta"], "Only the ppsuite command"),
        (["--outt", "x"], "Unknown option --outt"),
        (["--chars", "abc"], "is a segment model"),
        (["--rec", "nowhere"], "not a text detector"),
    ],
)
def test_bad_options(infer, sound, picture, options, message):
    assert_refused(infer(sound, picture, *options), message)


def test_usage(infer, sound):
    assert_refused(infer(sound), "at least one image")
    assert infer("--help").stdout.startswith("Usage: ppsuite_infer MODEL_FOLDER IMAGE...")


@pytest.mark.skipif(paddle.is_compiled_with_cuda(), reason="this Paddle has GPU support")
def test_a_gpu_is_not_swapped_for_the_cpu(infer, sound, picture):
    done = infer(sound, picture, "--device", "gpu:0")
    assert done.returncode == 2 and "Paddle's CPU build" in done.stderr


def test_allowed_characters_are_checked(infer, bundled, picture):
    assert_refused(infer(bundled("text-rec"), picture, "--chars", "猫"), "can read none")
    assert_refused(infer(bundled("text-rec"), picture, "--chars", "a\udcff"), "UTF-8")
    done = infer(bundled("text-rec"), picture, "--chars", "a猫")
    assert done.returncode == 0 and done.stderr == "Warning: The model cannot read these characters: 猫\n"


def test_folders_with_no_paddle_graph_name_the_command(infer, picture, tmp_path):
    assert_refused(infer(BUNDLED / "nuclei", picture), f"ppsuite export {BUNDLED / 'nuclei'} --out")
    assert_refused(infer(tmp_path, picture), "has no model.json. Make a model folder")
    assert_refused(infer("text-det", picture), "ppsuite export")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2}, "newer ppsuite"),
        ({"task": "pose"}, "unknown task 'pose'"),
        ({"size": {"multiple": 0}}, "size.multiple"),
        ({"size": {"side": "long", "size": 1_000_000}}, "too large"),
        ({"scaling": {"mean": [0, 1]}}, "scaling.mean"),
        ({"scaling": {"colour": "bands", "channels": 6, "mean": [0], "std": [1]}}, "takes 6 bands"),
        ({"scaling": {"colour": "grey", "channels": 1, "mean": [0], "std": [1]}}, "does not run"),
        ({"decoder": {"sharpen": True}}, "unknown key decoder.sharpen"),
        ({"decoder": None}, "damaged"),
        ({"outputs": []}, "not the outputs"),
        ({"semantic_classes": []}, "semantic_classes"),
        ({"semantic_classes": list("abcd")}, "does not give the classes"),
        ({"task": "textrec", "outputs": ["probabilities"]}, "does not give the classes"),
        ({"task": "textdet", "outputs": ["maps", "similarity"]}, "not those of model.json"),
    ],
)
def test_bad_descriptions(infer, model, picture, changes, message):
    file = model / "model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))
    assert_refused(infer(model, picture), message)


@pytest.mark.parametrize("name", ["model.json", "inference.json", "inference.pdiparams"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: b"{}"])
def test_damaged_files(infer, model, picture, name, damage):
    (model / name).write_bytes(damage((model / name).read_bytes()))
    assert_refused(infer(model, picture), str(model))


def test_a_graph_that_crashes_paddle(infer, model, picture):
    file = model / "inference.json"
    file.write_text(file.read_text().replace('"OA"', '"XX"', 1))  # a key that its loader takes for granted
    assert_refused(infer(model, picture), f"Paddle crashed on the graph in {model}")


def test_a_bad_picture_costs_only_itself(infer, sound, picture, tmp_path):
    with Image.open(picture) as image:
        for name in ("a.pdf", "a.gif", "cut.jpg", "huge.png"):
            image.save(tmp_path / name)
        image.save(tmp_path / "pages.tif", save_all=True, append_images=[image])
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "cut.jpg").read_bytes()[:-100])
    with (tmp_path / "huge.png").open("r+b") as stream:
        stream.seek(16)
        stream.write(struct.pack(">II", 30_000, 30_000))
    tifffile.imwrite(tmp_path / "bands.tif", np.zeros((9, 9, 5), np.uint8), photometric=1, planarconfig=1)
    (tmp_path / "empty.png").touch()
    (tmp_path / "text.jpg").write_text("no picture")
    causes = {"a.pdf": "a PDF", "a.gif": "a GIF", "pages.tif": "several pages", "bands.tif": "bands"}
    causes |= {"cut.jpg": "cut short", "huge.png": "30000 x 30000", "empty.png": "empty", "text.jpg": "not a JPEG"}
    causes |= {"missing.png": "No such file", "": "a folder"}
    odd_name = shutil.copy(picture, tmp_path / 'é "\\.png')

    done = infer(sound, picture, *map(tmp_path.joinpath, causes), odd_name, "--threads", 3)
    assert done.returncode == 1
    assert [json.loads(line)["image"] for line in done.stdout.splitlines()] == [str(picture), str(odd_name)]
    *messages, summary = done.stderr.splitlines()
    for (name, cause), message in zip(causes.items(), messages, strict=True):
        assert cause in message.removeprefix(f"Error: Cannot read {tmp_path / name}: ") and name in message
    assert summary == "10 of 12 pictures failed."
    assert_refused(infer(sound, tmp_path / "a.pdf"), "only the ppsuite command reads")


def test_pictures_of_one_name_keep_their_own_files(infer, sound, picture, tmp_path):
    lines = infer(sound, picture, picture, picture, "--out", tmp_path / "new" / "out").stdout.splitlines()
    wanted = [str(tmp_path / "new" / "out" / f"40x30{number}.mask.png") for number in ("", "_2", "_3")]
    assert [json.loads(line)["mask"] for line in lines] == wanted


def test_a_place_that_cannot_be_written(infer, sound, picture, tmp_path):
    assert_refused(infer(sound, picture, "--out", picture), "Cannot make the folder")
    (tmp_path / "40x30.overlay.jpg").mkdir()
    assert_refused(infer(sound, picture, picture, "--out", tmp_path, "--threads", 1), "Cannot write")
    assert len(list(tmp_path.iterdir())) == 1
