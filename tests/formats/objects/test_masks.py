"""Mask files in all their layouts, Kaggle's csv and the spreadsheet."""

import csv
import os
import pickle

import numpy as np
import pytest
from PIL import Image

from ppsuite import formats
from ppsuite.errors import UserError
from ppsuite.formats.semantic import rasterize
from ppsuite.geometry.masks import Patch
from ppsuite.records import Dataset, Instances, Sample

BANDS = np.repeat([0, 0, 1, 2], 200).reshape(20, 40).astype(np.uint8)
SPOT = (BANDS == 2).astype(np.uint8)


def values(*table, dtype=np.uint8):
    return np.array(table, dtype)[BANDS]


def palette(indices, colours):
    picture = Image.fromarray(indices)
    picture.putpalette(colours)
    return picture


@pytest.mark.parametrize(
    ("mask", "names", "classes", "expected"),
    [
        (SPOT, {}, ["background", "object"], SPOT),
        (SPOT * 255, {}, ["background", "object"], SPOT),
        (SPOT.astype(bool), {"classes.txt": "road"}, ["background", "road"], SPOT),
        (SPOT * np.uint16(65535), {}, ["background", "object"], SPOT),
        (values([0, 0, 0], [0, 0, 0], [255, 255, 255]), {}, ["background", "object"], SPOT),
        (values([9, 9, 9, 0], [9, 9, 9, 0], [0, 0, 0, 255]), {}, ["background", "object"], SPOT),
        (values(0, 1, 255), {}, ["background", "object"], values(0, 1, 255)),
        (BANDS, {}, ["background", "1", "2"], BANDS),
        (BANDS.astype(np.uint16), {"classes.txt": "\ufeffa\r\n\r\nb\r\nc"}, ["a", "b", "c"], BANDS),
        (BANDS, {"classes.txt": "a\nb\nvoid"}, ["a", "b"], values(0, 1, 255)),
        (palette(BANDS, [0, 0, 0, 255, 0, 0, 0, 130, 0]), {}, ["background", "1", "2"], BANDS),  # both are grey 76
        (values(0, 128, 255), {}, ["background", "128", "255"], BANDS),
        (values(0, 128, 255), {"classes.txt": "a\nb\nc"}, ["a", "b", "c"], BANDS),
        (values([0, 0, 0], [0, 0, 255], [255, 0, 0]), {}, ["background", "#0000ff", "#ff0000"], BANDS),
        (values([0, 0, 0], [128, 0, 0], [224, 224, 192]), {}, ["background", "1"], values(0, 1, 255)),
        (
            values([9, 9, 9], [0, 0, 255], [255, 0, 0]),
            {"labelmap.txt": "a:255,0,0::\nb:0,0,255::\nc:9,9,9::"},
            list("abc"),
            2 - BANDS,
        ),
        (
            values([0, 0, 0], [1, 2, 3], [4, 5, 6]),
            {"class_dict.csv": "name,r,g,b\nx,1,2,3\ny,4,5,6\nVoid,0,0,0"},
            list("xy"),
            values(255, 0, 1),
        ),
    ],
)
def test_mask_values(tree, mask, names, classes, expected):
    dataset = formats.require_sound(formats.read(tree({"images/a.jpg": None, "masks/a.png": mask} | names), "masks"))
    assert dataset.semantic_classes == classes
    assert np.array_equal(pickle.loads(pickle.dumps(dataset.samples[0])).loaded().semantic, expected)


def test_a_jpeg_mask_is_thresholded(tree, faults):
    disc = (np.hypot(*np.mgrid[-40:40, -80:80]) < 30).astype(np.uint8)
    dataset = formats.read(tree({"images/a.jpg": disc, "masks/a.jpg": disc * 255}), "masks")
    assert np.array_equal(dataset.samples[0].semantic_map(), disc)
    assert faults(dataset) == [("a.jpg", "mask-legend", "warning")]


@pytest.mark.parametrize(
    "layout",
    [
        "images/{}/a.jpg masks/{}/a.png",
        "{}/imgs/a.png {}/GT/a.PNG",
        "img_dir/{}/a.jpg ann_dir/{}/a.png",
        "{}_images/a.jpg {}_masks/a_mask.gif",
        "{}/a.png {}annot/a.png",
        "{}/a.png {}/a_mask.png",
        "{}/a_sat.jpg {}/a_mask.png",
        "{}/a.jpg {}/a.png",
        "segmentation/{}/a.png segmentation/{}_labels/a.png",
        "{}/JPEGImages/a.jpg {}/SegmentationClass/a.png",
    ],
)
def test_folder_layouts(tree, layout):
    files = {}
    for part, mask in (("train", SPOT), ("val", 1 - SPOT)):
        files |= dict(zip(layout.format(part, part).split(), (None, mask * 255), strict=True))
    folder = tree(files)
    source = formats.discover(folder, "masks")
    assert source.parts == ("train", "val")
    (sample,) = source.read("val").samples
    assert sample.path == folder / layout.format("val", "val").split()[0]
    assert np.array_equal(sample.semantic_map(), 1 - SPOT)


@pytest.mark.parametrize(
    ("mask", "code", "cause"),
    [
        (values(0, 1, 7), "mask-value", "the value 7, outside its 3 classes"),
        (BANDS[:10], "mask-size", "40 x 10 pixels"),
    ],
)
def test_a_bad_mask_is_named_on_reading_and_on_loading(tree, faults, mask, code, cause):
    files = {"images/a.jpg": None, "masks/a.png": mask, "images/b.jpg": None, "masks/b.png": "junk"}
    dataset = formats.read(tree(files | {"images/c.jpg": None, "classes.txt": "a\nb\nc"}), "masks")
    expected = [("a.png", code, "error"), ("b.png", "mask-unreadable", "error"), ("c.jpg", "no-labels", "warning")]
    assert sorted(faults(dataset)) == expected
    with pytest.raises(UserError, match=rf"a\.png: .*{cause}"):
        dataset.samples[0].loaded()


def test_a_colour_that_only_the_test_part_has_moves_no_class(tree):
    files = {f"{part}/images/a.jpg": None for part in ("train", "test")}
    files["train/masks/a.png"] = values([0, 0, 0], [0, 200, 0], [200, 0, 0])
    files["test/masks/a.png"] = values([0, 0, 0], [0, 0, 200], [200, 0, 0])
    source = formats.discover(tree(files), "masks")
    assert source.read("train").semantic_classes == ["background", "#00c800", "#c80000"]
    assert np.array_equal(source.read("test").samples[0].semantic_map(), values(0, 3, 2))


def test_overlapping_classes(tree, tmp_path):
    files = {"images/a.jpg": None, "images/b.jpg": None, "masks/water/b.png": SPOT}
    dataset = formats.read(tree(files | {"masks/road/a.png": values(0, 255, 255), "masks/water/a.png": SPOT}), "masks")
    formats.write(dataset, tmp_path / "again", "masks", images=True)
    for read in (dataset, formats.read(tmp_path / "again", "masks")):
        assert read.semantic_classes == ["road", "water"]
        assert [s.semantic_map().sum(axis=(0, 1)).tolist() for s in read.samples] == [[400, 200], [0, 200]]


@pytest.mark.parametrize(
    ("name", "mask", "named"),
    [
        ("instances/a.png", BANDS, None),
        ("masks/a.tif", values(0, 9, 300, dtype=np.uint16), None),
        ("masks/a.png", BANDS, "instance-masks"),
    ],
)
def test_numbered_objects(tree, name, mask, named):
    (sample,) = formats.read(tree({"images/a.jpg": None, name: mask}), "masks", format=named).samples
    assert (sample.instances.boxes.tolist(), sample.has_semantic) == ([[0, 10, 40, 15], [0, 15, 40, 20]], False)


@pytest.mark.parametrize("to", ["masks", "paddleseg", "voc"])
def test_two_dates_stack_and_keep_their_depth(tree, cli, tmp_path, to):
    before = np.arange(3200, dtype=np.uint16).reshape(20, 40, 4)
    files = {f"{date}/{n}.tif": pixels for n in "ab" for date, pixels in (("A", before), ("B", before + 9000))}
    files |= {f"label/{n}.png": SPOT * 255 for n in "ab"} | {"list/train.txt": "a.tif", "list/val.txt": "b.tif"}
    folder = tree(files)
    assert cli("data", "convert", folder, "--to", to, "--out", tmp_path / "again").status == 0
    for path in (folder, tmp_path / "again"):
        (sample,) = formats.read(path, "masks", "val").samples
        assert (sample.name[-5:], sample.width) == ("b.tif", 40)
        assert np.array_equal(pickle.loads(pickle.dumps(sample)).pixels(), np.dstack([before, before + 9000]))


def test_paddleseg_lists(tree, faults):
    files = {"p/my a.jpg": None, "q/1.png": BANDS, "labels.txt": "x\ny\nz", "val.txt": "p/my a.jpg q/1.png"}
    folder = tree(files | {"train_list.txt": "\ufeffp\\my a.JPG\tq\\1.png\r\n\r\np/b.jpg q/2.png\r\nwhat\r\n"})
    dataset = formats.read(folder, "masks", "train")
    assert (dataset.semantic_classes, dataset.samples[0].path) == (["x", "y", "z"], folder / "p/my a.jpg")
    assert np.array_equal(dataset.samples[0].semantic_map(), BANDS)
    assert [row[0] for row in faults(dataset)] == ["train_list.txt:3", "train_list.txt:4"]


def test_the_bowl_layout_and_its_cache(tree):
    dots = {f"stage1_train/x/masks/{n}.png": np.arange(800).reshape(20, 40) == n for n in range(100, 160)}
    files = {"stage1_train/x/images/x.png": None, "stage1_test/y/images/y.png": None}
    folder = tree(
        dots | files | {"stage1_solution.csv": "ImageId,EncodedPixels,Height,Width,Usage\ny,22 3,20,40,Public"}
    )
    for path in (folder, folder / "stage1_test", folder / "stage1_solution.csv"):
        (sample,) = formats.read(path, "masks").samples
        assert (sample.path.name, sample.instances.boxes.tolist()) == ("y.png", [[1, 1, 2, 4]])
    for _ in range(2):
        assert formats.read(folder, "masks", "train").samples[0].instances.boxes[0].tolist() == [20, 2, 21, 3]
    changed = tree({"stage1_train/x/masks/100.png": SPOT}) / "stage1_train/x/masks/100.png"
    os.utime(changed, (0, 0))
    assert formats.read(folder / "stage1_train").samples[0].instances.boxes[0].tolist() == [0, 15, 40, 20]


def test_a_submission_has_no_overlaps_and_a_row_for_every_image(tmp_path):
    masks = [Patch(0, 0, np.ones((3, 1), bool)), Patch(0, 2, np.ones((2, 1), bool))]
    found = Instances.of(labels="cell", masks=masks, scores=[0.9, 0.5])
    samples = [Sample("p/a.png", None, 3, 4, found), Sample("=b.png", None, 3, 4, Instances.of())]
    formats.write(Dataset(samples), tmp_path / "s.csv", "kaggle")
    assert (tmp_path / "s.csv").read_text() == "ImageId,EncodedPixels\na,1 3\na,4 1\n'=b,\n"
    aligned = formats.align(Dataset(samples), formats.read(tmp_path / "s.csv", "masks"))
    assert [sample.instances.boxes.tolist() for sample in aligned] == [[[0, 0, 1, 3], [0, 3, 1, 4]], []]


def test_the_spreadsheet(tmp_path):
    pixels = np.arange(30, dtype=np.uint16).reshape(5, 6, 1) * 1000
    found = Instances.of(
        labels=["=1+1", "cell"], masks=[Patch(1, 1, np.ones((2, 2), bool)), Patch(5, 2, np.ones((1, 1), bool))]
    )
    samples = [Sample("a.tif", instances=found, image=pixels), Sample("b.tif", instances=Instances.of())]
    formats.write(Dataset(samples, extras={"pixel_size": 0.5}), tmp_path, "csv")
    objects, counts = (
        list(csv.reader((tmp_path / n).read_text("utf-8-sig").splitlines())) for n in ("objects.csv", "counts.csv")
    )
    assert [row[:8] for row in objects] == [
        ["image", "object", "label", "area", "centroid_x", "centroid_y", "mean_intensity", "touches_border"],
        ["a.tif", "1", "'=1+1", "1.0", "1.0", "1.0", "10500.0", "0"],
        ["a.tif", "2", "cell", "0.25", "2.75", "1.25", "17000.0", "1"],
    ]
    assert counts == [
        ["image", "count", "count_=1+1", "count_cell"],
        ["a.tif", "2", "1", "1"],
        ["b.tif", "0", "0", "0"],
    ]


def test_rasterize():
    found = Instances.of(labels=["a", "b", "c"], boxes=[[0, 0, 2, 1], [1, 0, 3, 1], [4, 0, 5, 1]], ignore=[0, 0, 1])
    sample = Sample("x", None, 5, 1, found)
    assert rasterize(sample, ["background", "a", "b"]).tolist() == [[1, 2, 2, 0, 255]]
    assert rasterize(sample, ["a", "b"], overlapping=True)[0].T.tolist() == [[1, 1, 0, 0, 0], [0, 1, 1, 0, 0]]
    with pytest.raises(UserError, match="'b' is not among"):
        rasterize(sample, ["background", "a"])
