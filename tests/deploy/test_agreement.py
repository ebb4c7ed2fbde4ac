"""The C++ program prints what `ppsuite predict` and `ppsuite ocr` print."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from ppsuite.framework import paddle

pytestmark = pytest.mark.filterwarnings("ignore:Value do not have .place.")  # Paddle says so when it traces

F = paddle.nn.functional
SHRUNK = {"side": "long", "size": 100, "pad": True}
THINGS = ["background", "a/b", "é"]


def spread(folder, pattern, count):
    files = sorted(folder.glob(pattern))
    return files[:: len(files) // count][:count]


def written(file, text, size, letters, degrees=0, mode="RGB"):
    page = Image.new(mode, size, "white")
    ImageDraw.Draw(page).text((letters // 4, letters // 8), text, "black", ImageFont.load_default(letters))
    page.rotate(degrees, expand=True).save(file)
    return file


@pytest.fixture(scope="module")
def mixed(clouds):
    return [clouds(*size) for size in ((161, 120), (47, 203), (64, 64), (1, 1), (300, 2))]


@pytest.fixture
def pages(tmp_path):
    small_print = "\n".join(["The quick brown fox jumps over the lazy dog again"] * 9)
    return [
        written(tmp_path / "sign.jpg", "OPEN DAILY\nfrom 9 until 17", (330, 110), 40),
        written(tmp_path / "turned.png", "CORNER SHOP\nWhole milk\nBread and butter", (260, 110), 28, 90),
        written(tmp_path / "print.png", small_print, (360, 170), 14, mode="L"),
        written(tmp_path / "blank.png", "", (1, 1), 10),
    ]


def test_real_scenes(agreed, bundled, real_data):
    files = spread(real_data / "total_text" / "test_images", "*", 4)
    files += spread(real_data / "icdar2015" / "ch4_training_images", "*", 1)
    assert sum(len(line["instances"]) for line in agreed(bundled("text-det"), *files)) >= 5
    assert (
        sum(len(line["instances"]) for line in agreed(bundled("text-det"), *files, "--rec", bundled("text-rec"))) >= 3
    )


def test_real_words(agreed, bundled, real_data):
    lines = agreed(bundled("text-rec"), *spread(real_data / "words", "**/*.jpg", 40))
    assert len({line["text"] for line in lines}) > 30


def test_real_nuclei(agreed, bundled, real_data):
    lines = agreed(bundled("nuclei"), *spread(real_data / "dsb2018" / "stage1_test", "*/images/*", 8))
    assert len({line["width"] for line in lines}) > 2 and sum(len(line["instances"]) for line in lines) > 100


def test_pages(agreed, bundled, pages):
    lines = agreed(bundled("text-det"), *pages, "--rec", bundled("text-rec"))
    assert "OPEN" in lines[0]["text"].upper() and "\n" in lines[2]["text"] and lines[3]["instances"] == []


def test_pages_with_few_characters_and_any_score(agreed, bundled, pages):
    options = "--rec", bundled("text-rec"), "--chars", "openda19", "--threshold", 0
    (line,) = agreed(bundled("text-det"), pages[0], *options)
    assert "open" in line["text"] and set(line["text"]) <= set("openda19 \n")


def test_words_that_run_up_and_down(agreed, bundled, tmp_path):
    files = [written(tmp_path / f"{turn}.png", "HOTEL", (110, 40), 30, turn) for turn in (0, 90, 270)]
    assert [line["text"].upper() for line in agreed(bundled("text-rec"), *files)] == ["HOTEL"] * 3


def test_nuclei_at_any_depth(agreed, bundled, tmp_path):
    y, x = np.mgrid[:90, :130]
    spots = np.exp(-((((x % 32 - 16) ** 2 + (y % 30 - 15) ** 2) / 60) ** 2))
    spots += np.random.default_rng(0).random(spots.shape) / 50
    holed = np.where(x == 32, np.nan, spots - 0.2).astype(np.float32)
    pictures = {"8.png": (spots * 200).astype(np.uint8), "16.png": (spots * 900).astype(np.uint16), "32.tif": holed}
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(tmp_path / name)
    assert all(len(line["instances"]) >= 10 for line in agreed(bundled("nuclei"), *map(tmp_path.joinpath, pictures)))


def sigmoid(x):
    return [F.sigmoid(x)]


def softmax(x):
    return [F.softmax(x, 1)]


def softmax_and_kernel(x):
    return [paddle.concat([F.softmax(x[:, :3], 1), F.sigmoid(x[:, 3:] - 2)], 1)]


@pytest.mark.parametrize(
    ("output", "classes", "planes", "heads", "fields"),
    [
        ("semantic", THINGS[:2], 1, sigmoid, {"size": SHRUNK, "decoder": {"min_area": 30, "fill_holes": 20}}),
        (
            "semantic",
            THINGS,
            3,
            softmax,
            {"decoder": {"threshold": 0.7, "fill_holes": 9}, "scaling": {"colour": "bgr"}},
        ),
        (
            "semantic",
            ["sky", "road", "car"],
            3,
            softmax,
            {"size": SHRUNK, "decoder": {"threshold": 0.8, "min_area": 9}},
        ),
        ("overlapping", THINGS[1:], 2, sigmoid, {"size": {"side": "short", "size": 70, "max_side": 200}}),
        ("instances", THINGS, 4, softmax_and_kernel, {"size": SHRUNK, "decoder": {"threshold": 0.4, "min_area": 20}}),
    ],
)
def test_masks(agreed, made_up, mixed, output, classes, planes, heads, fields):
    model = made_up({"task": "segment", "outputs": [output], "semantic_classes": classes, **fields}, planes, heads)
    first = agreed(model, *mixed)[0]
    with Image.open(first["mask"]) as mask:
        assert mask.mode == "P" and len(mask.getcolors()) >= len(classes)
        assert mask.getpalette()[:9] == [0, 0, 0, 128, 0, 0, 0, 128, 0]


def marks_edges(x):
    """Each tile's result depends on where it ends, so that only the same tiles, blended alike, can agree."""
    ramp = paddle.cumsum(paddle.ones_like(x), 2) - paddle.cumsum(paddle.ones_like(x), 3)
    return x + ramp / 200


@pytest.mark.parametrize("size", [{"pad": True}, {"side": "long", "size": 1000, "pad": True}])
def test_masks_in_tiles(agreed, made_up, clouds, size):
    fields = {"task": "segment", "outputs": ["semantic"], "semantic_classes": THINGS, "size": size}
    agreed(
        made_up(fields, 3, lambda x: softmax(marks_edges(x) * paddle.arange(3.0).reshape([3, 1, 1]))), clouds(1101, 905)
    )


def test_text_in_tiles(agreed, made_up, clouds):
    fields = {"task": "textdet", "outputs": ["maps", "similarity"], "size": {"side": "long", "size": 2700}}
    model = made_up(fields, 4, lambda x: [F.sigmoid(marks_edges(x[:, :2]) - 1), x[:, 2:]], stride=4)
    assert len(agreed(model, clouds(900, 850, cell=80))[0]["instances"]) > 3


def boxes_and_classes(x):
    """A box of about 20 pixels for each cell of 8, with three scores; and three classes for the map."""
    ones = paddle.ones_like(x[:, :1])
    centres = 8 * paddle.concat([paddle.cumsum(ones, 3), paddle.cumsum(ones, 2)], 1)
    boxes = paddle.concat([centres - 10 + x[:, :2], centres + 10 + x[:, 2:4]], 1)
    tables = [table.flatten(2).transpose([0, 2, 1]) for table in (boxes, F.sigmoid(x[:, 4:7] / 4))]
    return [*tables, F.softmax(x[:, 7:], 1)]


def test_boxes_and_their_map(agreed, made_up, mixed):
    fields = {"task": "detect", "outputs": ["boxes", "scores", "semantic"], "size": SHRUNK}
    fields |= {"classes": ["cat", "dog", "猫"], "semantic_classes": THINGS, "decoder": {"iou": 0.3, "max_boxes": 25}}
    first = agreed(made_up(fields, 10, boxes_and_classes, stride=8), *mixed[:3], "--threshold", 0.6)[0]
    assert len({item["label"] for item in first["instances"]}) > 1 and "mask" in first


def steps(x):
    """Paddle also prints a line of its own for this mean, which must not reach the results."""
    return [F.softmax(x.mean(2).transpose([0, 2, 1]))]


def test_ppocr_folders(agreed, made_up, clouds, cli, tmp_path):
    """DB's decoder and the other pairing, from folders as PaddleOCR publishes them."""
    parts = {
        "det": (1, lambda x: [F.sigmoid(x - 3)], 1, {"name": "DBPostProcess"}),
        "rec": (5, steps, 8, {"name": "CTCLabelDecode", "character_dict": ["a", "字", "א"]}),
    }
    for part, (planes, heads, stride, post) in parts.items():
        folder = made_up({"task": "", "outputs": []}, planes, heads, stride)
        (folder / "model.json").unlink()
        resize = {"transform_ops": [{"DetResizeForTest": {"resize_long": 320}}]}
        (folder / "inference.yml").write_text(json.dumps({"PreProcess": resize, "PostProcess": post}))
        assert cli("export", folder, "--out", tmp_path / part).status == 0
    pictures = clouds(161, 120), clouds(400, 90)
    assert agreed(tmp_path / "det", *pictures)[0]["instances"]
    assert agreed(tmp_path / "rec", *pictures)[1]["text"]
    assert agreed(tmp_path / "det", *pictures, "--rec", tmp_path / "rec", "--threshold", 0.2)[0]["text"]


def test_an_attention_recogniser_in_a_run_folder(agreed, made_up, clouds, bundled, pages, tmp_path):
    fields = {"task": "textrec", "outputs": ["probabilities"], "decoder": {"kind": "attention", "chars": "éz "}}
    fields |= {"classes": ["É", "é", "z", " "], "size": {"side": "height", "size": 32, "multiple": 16, "pad": True}}
    shutil.copytree(made_up(fields, 5, steps, stride=16), tmp_path / "run" / "model")
    lines = agreed(tmp_path / "run", *(clouds(width, 40) for width in range(200, 206)))
    assert set("".join(line["text"] for line in lines)) >= {"é", "z"}
    assert agreed(bundled("text-det"), pages[0], "--rec", tmp_path / "run", "--threshold", 0)[0]["text"]
