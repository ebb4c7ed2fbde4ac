"""COCO, YOLO, VOC and the PredictionString csv."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from ppsuite import formats
from ppsuite.errors import UserError
from ppsuite.records import Dataset, Instances, Sample

ROW, BOX = "1 0.5 0.5 0.5 0.5\n", [10, 5, 30, 15]
NAMES = "names: [cat, dog]\n"


def coco(*annotations, **more):
    rows = [{"id": n, "image_id": 7, "category_id": 3, **fields} for n, fields in enumerate(annotations)]
    image = {"id": 7, "file_name": "a.jpg", "width": 40, "height": 20}
    return {"images": [image], "annotations": rows, "categories": [{"id": 3, "name": "dog"}], **more}


def voc(*boxes, name="a.jpg"):
    corners = (
        "".join(f"<{k}>{v}</{k}>" for k, v in zip(("xmin", "ymin", "xmax", "ymax"), b, strict=True)) for b in boxes
    )
    objects = "".join(f"\n<object><name>dog</name><bndbox>{text}</bndbox></object>" for text in corners)
    size = "<size><width>40</width><height>20</height></size>"
    return f"<annotation><filename>{name}</filename>{size}{objects}</annotation>"


@pytest.mark.parametrize(
    "files",
    [
        {"d.yaml": "train: images\n" + NAMES, "images/a.jpg": None, "labels/a.txt": ROW},
        {"d.yaml": "train: images\nval: images\nnames: {1: dog, 0: cat}", "images/a.JPG": None, "labels/a.TXT": ROW},
        {"d.yaml": "train: ../train/images\n" + NAMES, "train/images/a.jpg": None, "train/labels/a.txt": ROW},
        {"d.yaml": "path: C:\\me\\set\ntrain: images\\x\n" + NAMES, "images/x/a.jpg": None, "labels/x/a.txt": ROW},
        {"d.yaml": "path: set\ntrain: [l.txt]\n" + NAMES, "set/l.txt": "./images/a.jpg", "set/images/a.jpg": None}
        | {"set/labels/a.txt": ROW},
        {"d.yaml": "train: l.txt\n" + NAMES, "l.txt": "\ufeffD:\\old\\images\\ü.jpg\r\n\r\n", "images/ü.jpg": None}
        | {"labels/ü.txt": "\ufeff\r\n1\t0,5\t0.5  .5 5e-1 \r\n"},
        {"d.yaml": "train: IMAGES\rnames: [cat, ' dog']\r", "images/a.jpg": None, "labels/a.txt": ROW},
        {"a.jpg": None, "a.json": coco({"image_id": 7.0, "category_id": 3.0, "bbox": [10, 5, 20, 10]})},
        {"a.jpg": None, "a.txt": ROW, "classes.txt": "cat\ndog\n"},
        {"images/a.jpg": None, "labels/a.txt": ROW, "d.yaml": NAMES},
        {"d.yaml": "train: images\nkpt_shape: [1, 3]\n" + NAMES, "images/a.jpg": None}
        | {"labels/a.txt": "1 .5 .5 .5 .5 .3 .3 2"},
        {"a.jpg": None, "a.txt": "1 .25 .25 .75 .25 .5 .75", "classes.txt": "cat\ndog"},
        {"JPEGImages/a.jpg": None, "Annotations/a.XML": "\ufeff" + voc(BOX).replace("\n", "\r\n")},
        {"a.jpg": None, "a.xml": voc(BOX), "out.json": [{"image_id": 1, "category_id": 1, "bbox": BOX, "score": 1}]},
        {"a.jpg": None, "a.xml": voc(BOX, name="before renaming.jpg")},
        {"pictures/a.jpg": None, "a.json": coco({"bbox": [10, 5, 20, 10]})},
        {"a.jpg": None, "a.json": coco({"image_id": "7", "segmentation": [10, 5, 30, 5, 20, 15]})},
    ],
)
@pytest.mark.parametrize("packed", [False, True])
def test_layouts(tree, files, packed):
    folder = tree(files)
    dataset = formats.read(shutil.make_archive(folder, "zip", folder) if packed else folder, "boxes")
    (sample,) = dataset.samples
    assert (sample.instances.boxes.tolist(), list(sample.instances.labels)) == ([BOX], ["dog"])
    assert (sample.pixels().shape, dataset.problems) == ((20, 40, 3), [])


def test_yolo_faults_are_all_named_by_line(tree, faults):
    rows = ROW + "0 20 10 8 8\n0 0.99 0.5 0.04 0.2\n\n5 .5 .5 .1 .1\n0 .5 .5\n0 .5 .5 0 .1\n0 nan .5 .1 .1\n"
    files = {"d.yaml": "train: images\n" + NAMES, "images/a.jpg": None, "labels/a.txt": rows}
    dataset = formats.read(tree(files | {"images/b.jpg": None, "labels/c.txt": ROW}), "boxes")
    assert sorted(faults(dataset)) == [
        ("a.txt:2", "bad-row", "error"),
        ("a.txt:3", "box-outside", "warning"),
        ("a.txt:5", "bad-row", "error"),
        ("a.txt:6", "bad-row", "error"),
        ("a.txt:7", "box-empty", "warning"),
        ("a.txt:8", "bad-row", "error"),
        ("b.jpg", "no-labels", "warning"),
        ("c.txt", "no-image", "warning"),
    ]
    assert dataset.samples[0].instances.boxes[1] == pytest.approx([38.8, 8, 40, 12])
    assert len(dataset.samples[1].instances) == 0
    with pytest.raises(UserError, match=r"a\.txt:2: .*20 looks like pixels"):
        formats.require_sound(dataset)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("train: nowhere\n" + NAMES, "'train' names nowhere"),
        ("train: images\nnc: 3\n" + NAMES, "'nc' is 3"),
        ("train: images\nnames: {0: a, 2: b}", "no gap"),
        ("train: images\nnames: !!python/name:os.getcwd", "not plain YAML"),
    ],
)
def test_bad_yaml(tree, text, cause):
    with pytest.raises(UserError, match=cause):
        formats.read(tree({"d.yaml": text, "images/a.jpg": None, "labels/a.txt": ROW}) / "d.yaml", "boxes")


def test_yolov5ds_joins_only_the_same_picture(tree):
    mask = np.repeat([0, 0, 1, 2], 200).reshape(20, 40).astype(np.uint8)
    files = {"d.yaml": "train: det/images\nroad_seg_train: seg/images\nsegnames: [road, car]\n" + NAMES}
    files |= {f"det/images/{n}.jpg": None for n in "abc"} | {f"det/labels/{n}.txt": ROW for n in "abc"}
    files |= {"seg/images/a.jpg": None, "seg/images/b.jpg": mask} | {f"seg/labels/{n}.png": mask for n in "ab"}
    dataset = formats.read(tree(files), "boxes")
    assert [(s.name, s.instances is not None, s.has_semantic) for s in dataset.samples] == [
        ("a.jpg", True, True),
        ("det/images/b.jpg", True, False),
        ("c.jpg", True, False),
        ("seg/images/b.jpg", False, True),
    ]
    assert dataset.semantic_classes == ["background", "road", "car"]
    assert np.array_equal(dataset.samples[0].semantic_map(), mask)


def test_yolo_labels_alone_keep_fractions_until_a_size_is_known(tree, tmp_path):
    alone = formats.read(tree({"labels/a.txt": "0 0.5 0.5 0.5 0.5 0.9"}, "far/away/pred"))
    (aligned,) = formats.align(formats.read(tree({"a.xml": voc(BOX)})), alone)
    assert (aligned.instances.boxes.tolist(), aligned.instances.labels[0], aligned.instances.scores[0]) == (
        [BOX],
        "dog",
        0.9,
    )
    formats.write(alone, tmp_path / "again", "yolo")
    assert (tmp_path / "again/labels/a.txt").read_text() == "0 0.500000 0.500000 0.500000 0.500000 0.900000\n"
    with pytest.raises(UserError, match="need the size of the image"):
        formats.write(alone, tmp_path / "again.json")


def test_voc_lists_make_parts_that_share_no_image(tree, faults):
    files = {f"Annotations/{n}.xml": voc(BOX, name=f"{n}.jpg") for n in "abcd"}
    lists = {"train": "a\nb\ngone\n", "val": "b\r\n", "test": "c.jpg", "trainval": "a\nb"}
    source = formats.discover(tree(files | {f"ImageSets/Main/{n}.txt": rows for n, rows in lists.items()}), "boxes")
    names = {part: [s.name for s in source.read(part).samples] for part in source.parts}
    assert names == {"train": ["a.jpg"], "val": ["b.jpg"], "test": ["c.jpg"]}
    assert [row[:2] for row in faults(source.read("train"))] == [
        ("train.txt:2", "in-two-parts"),
        ("train.txt:3", "no-labels"),
        ("d.xml", "not-listed"),
    ]


def test_voc_faults(tree, faults):
    boxes = [(30, 15, 10, 5), (-3, 5, 30, 15), (50, 5, 60, 9), (1, 1, 1, 1), (1, "x", 2, 2)]
    dataset = formats.read(tree({"a.xml": voc(*boxes), "b.xml": voc(BOX)[:-4]}))
    assert dataset.samples[0].instances.boxes.tolist() == [BOX, [0, 5, 30, 15]]
    assert sorted(faults(dataset)) == [
        ("a.xml:2", "box-reversed", "warning"),
        ("a.xml:3", "box-outside", "warning"),
        ("a.xml:4", "box-off-image", "warning"),
        ("a.xml:5", "box-empty", "warning"),
        ("a.xml:6", "bad-row", "error"),
        ("b.xml:2", "bad-file", "error"),
    ]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"bbox": [1, 2, 3]}, "x, y, width and height"),
        ({"bbox": [1, 2, 3, float("nan")]}, "fits a picture"),
        ({"bbox": BOX, "image_id": 8}, "no image has the id 8"),
        ({"bbox": BOX, "category_id": 0}, "no category has the id 0"),
        ({}, "'bbox' is missing"),
        ({"segmentation": [[1, 2, 3]]}, "pairs of x and y"),
        ({"segmentation": {"size": [20, 40], "counts": [3]}}, "do not add up"),
        ({"segmentation": {"size": [40, 20], "counts": [800]}}, "the mask is 20 x 40"),
    ],
)
def test_coco_goes_on_after_a_bad_annotation(tree, fields, cause):
    dataset = formats.read(tree({"a.json": coco(fields, {"bbox": [10, 5, 20, 10]})}))
    (problem,) = dataset.problems
    assert (problem.severity, cause in problem.message) == ("error", True)
    assert problem.where.endswith("a.json:13")
    assert dataset.samples[0].instances.boxes.tolist() == [BOX]


def test_coco_masks_equal_pycocotools(tree):
    pieces = [[2, 2, 8, 2, 8, 9, 2, 9], [20, 4, 30, 4, 30, 6, 20, 6]]
    runs = {"size": [20, 40], "counts": [45, 7, 10, 30, 708]}
    path = tree({"a.json": coco({"segmentation": pieces}, {"segmentation": runs, "iscrowd": 1})}) / "a.json"
    found, reference = formats.read(path).samples[0].instances, COCO(path)
    assert found.ignore.tolist() == [False, True]
    for patch, annotation in zip(found.masks, reference.anns.values(), strict=True):
        whole = reference.annToMask(annotation)
        assert (np.array_equal(whole[patch.window], patch.bits), patch.area) == (True, whole.sum())


def test_a_recorded_size_settles_the_orientation(tree):
    folder, exif = tree({"a.json": coco({"bbox": BOX[:2] * 2})}), Image.Exif()
    exif[0x0112] = 6
    for size in [(40, 20), (20, 40)]:
        Image.new("RGB", size).save(folder / "a.jpg", exif=exif)
        assert formats.read(folder).samples[0].pixels().shape[:2] == (20, 40)


@pytest.mark.parametrize(("name", "file"), [("coco", "p.json"), ("prediction-string", "p.csv"), ("yolo", "p")])
def test_predictions_come_back_under_the_truths_classes(tree, tmp_path, name, file):
    document = coco({"bbox": [10, 5, 20, 10]}, categories=[{"id": 3, "name": "dog"}, {"id": 1, "name": "cat"}])
    truth = formats.read(tree({"a.json": document}))
    found = Instances.of(labels="dog", boxes=[BOX], scores=[0.75])
    predictions = Dataset([Sample("x/a.jpg", None, 40, 20, found)], ["cat", "dog"], class_numbers=truth.class_numbers)
    formats.write(predictions, tmp_path / "out" / file, name)
    (back,) = formats.align(truth, formats.read(tmp_path / "out" / file, "boxes"))
    assert (back.instances.boxes.tolist(), back.instances.labels[0], back.instances.scores[0]) == ([BOX], "dog", 0.75)


def test_prediction_string_as_the_contest_has_it(tree, tmp_path, faults):
    text = "PredictionString,image_id\n2 0.5 10 5 30 15 0 0.25 1 2 3 4.5 ,test/0.jpg\n,test/1.jpg\n1 2 3,test/2.jpg\n"
    dataset = formats.read(tree({"s.csv": text}) / "s.csv")
    assert faults(dataset) == [("s.csv:4", "bad-row", "error")]
    formats.write(dataset, tmp_path / "again.csv")
    rows = (tmp_path / "again.csv").read_text().splitlines()
    assert (rows[0], rows[2]) == ("PredictionString,image_id", ",test/1.jpg")
    assert list(map(float, rows[1].removesuffix(",test/0.jpg").split())) == [2, 0.5, *BOX, 0, 0.25, 1, 2, 3, 4.5]


@pytest.mark.parametrize("name", ["formats/taco/annotations.json", "scores/coco/cocoapi_results.json"])
def test_coco_is_rewritten_as_it_was(real_data, tmp_path, name):
    def content(path):
        document = json.loads(path.read_text())
        rows = document if isinstance(document, list) else document.pop("annotations")
        return sorted(json.dumps(row, sort_keys=True) for row in rows), isinstance(document, dict) and document

    formats.write(formats.read(real_data / name), tmp_path / "again.json")
    assert content(tmp_path / "again.json") == content(real_data / name)


@pytest.mark.parametrize("form", ["coco_format_v2", "cvat_format", "labelme_format", "pascalvoc_format", "yolo_format"])
def test_every_form_gives_the_same_boxes(real_data, form):
    def rows(folder):
        samples = formats.read(real_data / "formats/same_boxes" / folder, "boxes").samples
        pairs = ((s.name, *pair) for s in samples for pair in zip(s.instances.labels, s.instances.boxes, strict=True))
        return sorted(pairs, key=lambda row: (*row[:2], row[2].round().tolist()))

    expected, found = rows("coco_format_v1"), rows(form)
    assert len(found) == 273
    assert [row[:2] for row in found] == [row[:2] for row in expected]
    assert np.abs(np.array([row[2] for row in found]) - [row[2] for row in expected]).max() <= 1
