"""labelme, VIA and CVAT."""

import base64
import json
import os
import random
import re

import numpy as np
import pytest
from PIL import Image

from ppsuite import formats
from ppsuite.errors import UserError
from ppsuite.formats.semantic import rasterize


def labelme(*shapes, **fields):
    shapes = [{"label": "dog", "shape_type": kind, "points": points, **dict(*more)} for kind, points, *more in shapes]
    return {"a.json": {"shapes": shapes, "imagePath": "..\\old\\a.jpg", **fields}}


def via(name, attributes=(), **figure):
    region = {"shape_attributes": {"name": name, **figure}, "region_attributes": dict(attributes or {"kind": "dog"})}
    return {"v.json": {"a.jpg1": {"filename": "a.jpg", "regions": [region]}}}


def cvat(shape):
    return {"c.xml": f'<annotations><image name="a.jpg" width="40" height="20">{shape}</image></annotations>'}


TOKENS = [r"[\d.]+", r'"[^"]*"', r"\[[^][]*\]", r"\{[^{}]*\}", r"<[^<>]*>", r"\w+"]
SHAPES = [
    (labelme(("rectangle", [[30, 15], [10, 5]])), [10, 5, 30, 15], 200),
    (labelme(("polygon", [[0, 0], [20, 0], [0, 10]])), [0, 0, 20, 10], 100),
    (labelme(("circle", [[20, 10], [23, 14]])), [15, 5, 25, 15], 78.5),
    (labelme(("point", [[20, 10]])), [15, 5, 25, 15], 78.5),
    (labelme(("line", [[10, 10], [30, 10]])), [10, 5, 30, 15], 200),
    (labelme(("linestrip", [[10, 10], [20, 10], [30, 10]])), [10, 5, 30, 15], 200),
    (
        labelme(*[("polygon", [[x, 0], [x + 4, 0], [x + 4, 5], [x, 5]], {"group_id": 0}) for x in (0, 10)]),
        [0, 0, 14, 5],
        40,
    ),
    (via("rect", x=10, y=5, width=20, height=10), [10, 5, 30, 15], 200),
    (via("circle", {"type": {"dog": True, "cat": False}}, cx=20, cy=10, r=5), [15, 5, 25, 15], 78.5),
    (via("ellipse", cx=20, cy=10, rx=8, ry=4, theta=np.pi / 2), [16, 2, 24, 18], 100.5),
    (via("polygon", all_points_x=[20, 60, 20], all_points_y=[0, 0, 20]), [20, 0, 40, 20], 300),
    (via("polyline", all_points_x=[0, 20, 0, 0], all_points_y=[0, 0, 10, 0]), [0, 0, 20, 10], 100),
    (cvat('<box label="dog" xtl="12" ytl="6" xbr="28" ybr="14" rotation="90"/>'), [16, 2, 24, 18], 128),
    (cvat('<mask label="dog" rle="1, 3, 2" left="5" top="2" width="3" height="2"/>'), [5, 2, 8, 4], 3),
    (cvat('<points label="dog" points="5,5;30,10"/>'), [0, 0, 35, 15], 157),
]


@pytest.mark.parametrize(("files", "box", "area"), SHAPES)
@pytest.mark.parametrize("through", [None, "labelme", "via", "cvat", "coco"])
def test_every_shape_is_an_area_in_every_tool(tree, tmp_path, files, box, area, through):
    dataset = formats.require_sound(formats.read(tree(files | {"a.jpg": None}), "masks"))
    if through:
        formats.write(dataset, tmp_path / "out", through, images=True)
        dataset = formats.read(tmp_path / "out", "masks")
    (found,) = (sample.instances for sample in dataset.samples)
    assert (list(found.labels), found.boxes.ravel()) == (["dog"], pytest.approx(box, abs=1e-3))
    assert found.patches(40, 20)[0].area == pytest.approx(area, rel=0.04)


def test_a_circle_stays_a_circle_through_other_tools(tree, tmp_path):
    path = tree(labelme(("circle", [[20, 10], [25, 10]], {"flags": {"old": True}})) | {"a.jpg": None})
    for name in ("via", "cvat", "labelme"):
        formats.write(formats.read(path), path := tmp_path / name, name, images=True)
    (shape,) = json.loads((path / "a.json").read_text())["shapes"]
    assert (shape["shape_type"], shape["points"], shape["flags"]) == ("circle", [[20, 10], [25, 10]], {"old": True})


def test_labelme_holds_its_picture_and_a_damaged_file_is_named(tree, faults):
    data = base64.b64encode((tree({"a.png": None}, "x/y/elsewhere") / "a.png").read_bytes()).decode()
    dataset = formats.read(tree(labelme(imageData=data) | {"b.json": "", "b.jpg": None}))
    assert dataset.samples[0].loaded().width == 40
    assert faults(dataset) == [("b.json:1", "bad-file", "error")]


def test_spellings_of_a_class_are_joined_or_named(tree, faults):
    names = ["café", "cafe\u0301 ", "Café"]
    dataset = formats.read(tree(labelme(*[("point", [[9, 9]], {"label": name}) for name in names])))
    assert (dataset.classes, faults(dataset)) == (["Café", "café"], [("a.json", "similar-classes", "warning")])


def test_cvat_projects_and_tracks(tree):
    box = '<box label="dog" frame="{}" outside="{}" xtl="1" ytl="1" xbr="5" ybr="5"/>'
    images = "".join(f'<image name="{n}.jpg" subset="{n}">{box}</image>' for n in ("Train", "Validation"))
    files = {"p.xml": f"<annotations><meta><project></project></meta>{images}</annotations>"}
    files["t.xml"] = f'<annotations><track label="cat">{box.format(3, 0)}{box.format(4, 1)}</track></annotations>'
    assert formats.discover(tree(files) / "p.xml").parts == ("train", "val")
    assert [(s.name, *s.instances.labels) for s in formats.read(tree({}) / "t.xml").samples] == [
        ("frame_000003", "cat")
    ]


@pytest.mark.parametrize("to", ["coco", "labelme", "via", "cvat", "voc", "yolo", "kaggle", "prediction-string"])
def test_damaged_files_give_messages_and_never_crash(tree, tmp_path, to):
    shapes = [shape for files, *_ in SHAPES[:7] for shape in files["a.json"]["shapes"]]
    dataset = formats.read(tree({"a.json": {"shapes": shapes[:2] + shapes[5:]}, "a.jpg": None}))
    formats.write(dataset, tmp_path / "out", to, images=True)
    files = [path for path in sorted((tmp_path / "out").rglob("*.*")) if path.suffix not in (".jpg", ".png")]
    junk = [
        "",
        "null",
        "[]",
        "{}",
        '"x"',
        "-1",
        "1e999",
        "99999999999999999999",
        "NaN",
        "true",
        "[[]]",
        "<",
        "\0",
        "0.5",
    ]
    rng, complaints = random.Random(0), 0
    for _ in range(int(os.environ.get("PPSUITE_FUZZ", 60))):
        path = rng.choice(files)
        text = path.read_text()
        start, end = rng.choice([match.span() for match in re.finditer(rng.choice(TOKENS), text)] or [(0, 1)])
        path.write_text(text[:start] + rng.choice(junk) + text[end:])
        try:
            read = formats.require_sound(formats.read(tmp_path / "out", format=to))
            formats.write(read, tmp_path / "again", rng.choice(["coco", "labelme", "via", "cvat", "voc", "yolo"]))
        except UserError:
            complaints += 1
        path.write_text(text)
    assert complaints > 5


@pytest.mark.parametrize("task", ["semantic_segmentation", "instance_segmentation"])
def test_polygons_fill_as_in_labelmes_own_masks(real_data, task):
    folder = real_data / "formats/labelme" / task
    classes = (folder / "data_dataset_voc/class_names.txt").read_text().splitlines()
    for sample in formats.read(folder / "data_annotated").samples:
        theirs = np.asarray(Image.open(folder / "data_dataset_voc/SegmentationClass" / f"{sample.path.stem}.png"))
        assert (rasterize(sample, classes) == theirs).mean() > 0.985  # labelme also fills the pixels on an edge


@pytest.mark.parametrize(
    ("name", "images", "objects"),
    [
        ("labelme/primitives", 1, 8),
        ("labelme/tutorial", 1, 4),
        ("labelme/classification", 2, 0),
        ("labelme/bbox_detection", 3, 9),
        ("labelme/instance_segmentation/data_dataset_coco", 3, 12),
        ("labelme/instance_segmentation/data_dataset_voc", 3, 12),
        ("labelme/semantic_segmentation/data_dataset_voc", 3, 0),
        ("via/via-1.x.y", 3, 12),
        ("via/via-2.x.y", 266, 427),
        ("via2_export", 6, 18),
        ("voc2012", 4, 0),
    ],
)
def test_the_tools_own_files_read(real_data, name, images, objects):
    dataset = formats.require_sound(formats.read(real_data / "formats" / name))
    assert (len(dataset), sum(len(sample.instances or ()) for sample in dataset.samples)) == (images, objects)
