import json

import numpy as np
import pytest
import yaml
from PIL import Image
from pycocotools.coco import COCO

from ppsuite import formats
from ppsuite.formats.semantic import rasterize

CLASSES = ["background", "<b>x</b>", "犬"]
TRIANGLE = [[2, 2], [18, 2], [2, 14]]


@pytest.fixture
def labelled(tmp_path):
    """labelme files in two parts. Two pictures share a name, one is empty, and val lacks a class."""
    triangle = {"label": CLASSES[1], "shape_type": "polygon", "points": TRIANGLE, "flags": {"blurred": True}}
    box = {"label": CLASSES[2], "shape_type": "rectangle", "points": [[20, 5], [30, 15]]}
    files = {"train/p/ä b": [triangle, box], "train/q/ä b": [box], "train/q/empty": [], "val/c": [box]}
    for shade, (name, shapes) in enumerate(files.items()):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (40, 20), shade).save(f"{path}.png")
        path.with_suffix(".json").write_text(json.dumps({"shapes": shapes, "imagePath": f"{path.name}.png"}))
    return tmp_path / "in"


def maps(path, classed=True):
    """Each picture's part and pixels' classes, by its shade."""
    source, found = formats.discover(path, "masks"), {}
    for part in source.parts:
        dataset = formats.require_sound(source.read(part))
        for sample in dataset.samples:
            classes = dataset.semantic_classes if sample.has_semantic else ["background", *dataset.classes]
            indices = sample.semantic_map() if sample.has_semantic else rasterize(sample, classes)
            found[sample.pixels().max()] = part, (np.array(classes)[indices] if classed else indices > 0).tolist()
    return found


@pytest.mark.parametrize(
    "to",
    [
        "coco",
        "yolo",
        "voc",
        "labelme",
        "via",
        "cvat",
        "masks",
        "instance-masks",
        "paddleseg",
        "bowl",
        "kaggle",
        "jsonl",
    ],
)
def test_parts_pictures_and_pixels_survive(cli, labelled, tmp_path, to):
    (report,) = cli("data", "convert", labelled, "--to", to, "--out", tmp_path / "out", "--json").json
    assert report["parts"]["train"] == {"images": 3, "objects": 3, "maps": 0}
    assert maps(tmp_path / "out", to != "bowl") == maps(labelled, to != "bowl")


def test_other_tools_can_open_the_output(cli, labelled, tmp_path):
    for to in ("coco", "yolo", "voc"):
        cli("data", "convert", labelled, "--to", to, "--out", tmp_path / to)
    val = COCO(tmp_path / "coco/val/annotations.json")
    assert [(a["category_id"], a["bbox"], a["area"]) for a in val.anns.values()] == [(2, [20, 5, 10, 10], 100)]
    config = yaml.safe_load((tmp_path / "yolo/data.yaml").read_text("utf-8"))
    assert config == {"train": "images/train", "val": "images/val", "nc": 2, "names": CLASSES[1:]}
    mask = Image.open(tmp_path / "voc/SegmentationClass/c.png")
    assert (mask.mode, mask.getpixel((25, 10)), mask.getpalette()[:9]) == ("P", 2, [0, 0, 0, 128, 0, 0, 0, 128, 0])


def test_losses_are_told(cli, labelled, tmp_path):
    out = cli("data", "convert", labelled, "--to", "icdar15", "--out", tmp_path / "out").out
    assert "holds no class names: those of 4 objects" in out
    assert "holds no attributes or flags: those of 1 objects" in out
    assert "left out: blurred" in cli("data", "convert", labelled, "--to", "voc", "--out", tmp_path / "voc").out
    assert formats.discover(tmp_path / "out", "text").parts == ("train", "val")


def test_a_file_is_written_for_each_part_and_nothing_is_replaced(cli, labelled, tmp_path):
    assert cli("data", "convert", labelled, "--out", tmp_path / "o/x.json").status == 0
    assert all(sample.path for sample in formats.read(tmp_path / "o/x_train.json").samples)
    before = sorted(tmp_path.rglob("*"))
    for out in (tmp_path / "o/x.json", tmp_path / "o/x_val.json", labelled):
        refused = cli("data", "convert", labelled, "--to", "coco", "--out", out)
        assert (refused.status, "already exists" in refused.err) == (2, True)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(("to", "cause"), [("yollo", "Did you mean 'yolo'"), ("words", "data crops")])
def test_a_target_that_cannot_serve_is_refused(cli, labelled, tmp_path, to, cause):
    refused = cli("data", "convert", labelled, "--to", to, "--out", tmp_path / "out")
    assert (refused.status, cause in refused.err, (tmp_path / "out").exists()) == (2, True, False)


@pytest.mark.parametrize("to", ["coco", "labelme", "via", "cvat", "paddleocr"])
def test_text_survives(cli, tmp_path, to):
    (tmp_path / "in").mkdir()
    Image.new("L", (40, 20)).save(tmp_path / "in/a.png")
    rows = '1,1,9,2,9,8,1,7,Größe, "5"\n20,1,29,1,29,8,20,8,###\n'
    (tmp_path / "in/gt_a.txt").write_text(rows, "utf-8")
    cli("data", "convert", tmp_path / "in", "--to", to, "--out", tmp_path / "there")
    cli("data", "convert", tmp_path / "there", "--to", "icdar15", "--out", tmp_path / "back")
    assert next((tmp_path / "back").rglob("gt_a.txt")).read_text("utf-8") == rows


def test_names_never_lead_out_of_the_folder(cli, tmp_path):
    document = {"images": [{"id": 1, "file_name": "../../up.jpg", "width": 9, "height": 9}], "annotations": []}
    (tmp_path / "a.json").write_text(json.dumps(document))
    for to in ("yolo", "voc", "labelme", "masks"):
        assert cli("data", "convert", tmp_path / "a.json", "--to", to, "--out", tmp_path / "x/y" / to).status == 0
    assert {path.relative_to(tmp_path / "x/y").parts[0] for path in tmp_path.rglob("up.*")} == {
        "yolo",
        "voc",
        "labelme",
        "masks",
    }


def test_voc_to_yolo_equals_the_published_yolo_files(cli, real_data, tmp_path):
    def rows(folder, names):
        cells = ((path.name, row.split()) for path in folder.glob("*.txt") for row in path.read_text().splitlines())
        return sorted((name, names[int(row[0])], *map(float, row[1:])) for name, row in cells)

    same = real_data / "formats/same_boxes"
    cli("data", "convert", same / "pascalvoc_format", "--to", "yolo", "--out", tmp_path / "out")
    ours = rows(tmp_path / "out/labels", yaml.safe_load((tmp_path / "out/data.yaml").read_text())["names"])
    theirs = rows(same / "yolo_format/obj_train_data", (same / "yolo_format/obj.names").read_text().split())
    assert [row[:2] for row in ours] == [row[:2] for row in theirs]
    assert np.allclose([row[2:] for row in ours], [row[2:] for row in theirs], atol=2e-6)
