import pickle
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from ppsuite import formats
from ppsuite.errors import UserError
from ppsuite.formats import reading
from ppsuite.formats.listing import Listing, part_of
from ppsuite.geometry.masks import Patch
from ppsuite.records import Dataset, Instances, Sample

ROW = "10,20,50,20,50,40,10,40,word\n"


def lay(folder, names):
    for name in names.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".txt"):
            (folder / name).write_text(ROW)
        else:
            Image.new("RGB", (8, 6)).save(folder / name)
    return folder


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("ch4_training_images", "train"),
        ("Challenge4_Test_Task1_GT", "test"),
        ("train_data/test_label.txt", "test"),
        ("instances_val2017.json", "val"),
        ("VALID/images", "val"),
        ("train_val", "trainval"),
        ("latest/contest/interval", ""),
    ],
)
def test_part_of(name, part):
    assert part_of(name) == part


@pytest.mark.parametrize(
    "layout",
    [
        "train_gts/a.jpg.txt train_images/a.jpg test_gts/a.jpg.txt test_images/a.jpg",
        "ch4_training_gt/gt_a.txt ch4_training_images/a.jpg Challenge4_Test_GT/gt_a.txt ch4_test_images/a.JPG",
        "txt/Train/poly_gt_a.txt Images/Train/a.jpg txt/Test/poly_gt_a.txt Images/Test/a.jpg",
        "train/text_label_curve/a.txt train/text_image/a.jpg test/text_label_circum/a.txt test/text_image/a.jpg",
        "ctw_train_labels/0001.txt train_images/0001.jpg gt_ctw1500/0001001.txt test_images/1001.jpg",
    ],
)
def test_layouts(tmp_path, layout):
    names = layout.split()
    source = formats.discover(lay(tmp_path, layout + " __MACOSX/train/b.txt .cache/test/c.txt"), "text")
    assert source.parts == ("train", "test")
    assert [[s.path for s in source.read(part).samples] for part in source.parts] == [
        [tmp_path / name] for name in names[1::2]
    ]
    alone = formats.read((tmp_path / names[2]).parent)
    assert (alone.part, alone.samples[0].path) == ("", tmp_path / names[3])


@pytest.mark.parametrize(
    ("layout", "written", "found"),
    [
        ("test/l.txt train/a.jpg", "a", None),
        ("test/l.txt train/a.jpg", "a.jpg", None),
        ("l.txt train/a.jpg", "test/a.jpg", None),
        ("l.txt x/a.jpg y/b.jpg", "y/a.jpg", None),
        ("l.txt x/a.jpg y/a.jpg", "a.jpg", None),
        ("l.txt x/a.jpg y/a.jpg", "C:\\photos\\Y\\A.JPG", "y/a.jpg"),
        ("val.txt train/a.jpg", "a.jpg", "train/a.jpg"),
        ("labels/l.txt masks/a.png images/a.png", "a", "images/a.png"),
        ("l.txt e\u0301.jpg", "é.jpg", "e\u0301.jpg"),
    ],
)
def test_finding_an_image(tmp_path, layout, written, found):
    listing = Listing(lay(tmp_path, layout))
    image = listing.find_image(written, listing.get(layout.split()[0]))
    assert (image and image.name) == found


def test_zips_of_labels_and_images(tmp_path):
    for name in ("train_gt/gt_a.txt", "train_images/a.jpg"):
        folder = (lay(tmp_path / "plain", name) / name).parent
        shutil.make_archive(tmp_path / "packed" / folder.name, "zip", folder)
    (sample,) = pickle.loads(pickle.dumps(formats.read(tmp_path / "packed", part="train"))).samples
    assert sample.pixels().shape == (6, 8, 3)


def test_reading_train_does_not_depend_on_test(tmp_path):
    lay(tmp_path, "train/gt_a.txt test/gt_a.txt").joinpath("test/gt_a.txt").write_bytes(b"\xff\xff\xff")
    assert len(formats.require_sound(formats.read(tmp_path, part="train"))) == 1
    with pytest.raises(UserError, match=r"gt_a\.txt:1"):
        formats.require_sound(formats.read(tmp_path))


def test_rivals_must_agree(tmp_path):
    truth = formats.read(lay(tmp_path, "gt/gt_a.txt img/a.jpg"))
    formats.write(truth, tmp_path / "Label.txt", "paddleocr")
    assert len(formats.read(tmp_path)) == 1
    (tmp_path / "gt/gt_a.txt").write_text(ROW * 2)
    with pytest.raises(UserError, match="--from icdar15 or --from paddleocr"):
        formats.read(tmp_path)
    assert len(formats.read(tmp_path, format="paddleocr").samples[0].instances) == 1


def test_nothing_fits(tmp_path):
    with pytest.raises(UserError, match=r"(?s)It holds 2 \.jpg files.*icdar15: "):
        formats.discover(lay(tmp_path, "a.jpg b.jpg"), "text")


def test_an_image_without_labels_is_named(tmp_path):
    (problem,) = formats.read(lay(tmp_path, "a.txt a.jpg b.jpg")).problems
    assert problem.where == str(tmp_path / "b.jpg")


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))


@pytest.mark.parametrize(
    ("method", "text", "said"),
    [
        ("xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"),
        ("xml", "<a>\n<b></a>", "file:2"),
        ("yaml", "a: 1\nb: !!python/name:len", "file:2"),
        ("yaml", LAUGHS, "aliases"),
        ("json", '{\n"a": }', "file:2"),
        ("json", "[" * 100_000, "nested"),
    ],
    ids=range(6),
)
def test_unsafe_or_broken_documents(tmp_path, method, text, said):
    (tmp_path / "file").write_text(text)
    with pytest.raises(UserError, match=said):
        getattr(reading.File("file", str(tmp_path / "file")), method)()


def test_csv_under_a_title(tmp_path):
    (tmp_path / "a.csv").write_text('Results\n\nImage_Id;Note\n\n7;"a;b"\n8\n')
    rows = Listing(tmp_path).files[0].table("imageid")
    assert rows == [(5, {"imageid": "7", "note": "a;b"}), (6, {"imageid": "8", "note": ""})]


def test_size_limit_and_cut_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("a.yaml", " " * (reading.MAX_YAML_BYTES + 1))
    with pytest.raises(UserError, match="limit"):
        Listing(tmp_path / "a.zip").files[0].yaml()
    (tmp_path / "b.zip").write_bytes((tmp_path / "a.zip").read_bytes()[:-30])
    with pytest.raises(UserError, match=r"b\.zip as a zip"):
        formats.discover(tmp_path / "b.zip")


def test_names_never_lead_out_of_the_output(tmp_path):
    samples = [
        Sample(name, text="x", image=np.zeros((2, 2, 3), np.uint8)) for name in ("../../a.png", "..\\A.png", "..")
    ]
    formats.write(Dataset(samples), tmp_path / "in/out", "words")
    written = sorted(path.relative_to(tmp_path / "in/out").as_posix() for path in tmp_path.rglob("*.*"))
    assert written == ["images/A_2.png", "images/a.png", "images/image.png", "labels.txt"]


@pytest.mark.parametrize(
    ("true", "predicted", "order"),
    [
        (["x/a.jpg", "y/a.jpg"], ["/data/y/a.jpg", "X\\A.jpg"], ["1", "0"]),
        (["a.jpg", "a.png"], ["a.png"], ["", "0"]),
        (["1001.jpg", "b.jpg"], ["res_b", "0001001", "stranger"], ["1", "0"]),
        (["x/a.jpg", "y/a.jpg"], ["a.jpg"], "could be"),
        (["a.jpg"], ["x/a.jpg", "y/a.jpg"], "second result"),
    ],
)
def test_align(true, predicted, order):
    truth = Dataset([Sample(name, text="?") for name in true])
    predictions = Dataset([Sample(name, text=str(i)) for i, name in enumerate(predicted)])
    if isinstance(order, str):
        with pytest.raises(UserError, match=order):
            formats.align(truth, predictions)
    else:
        assert [sample.text for sample in formats.align(truth, predictions)] == order


@pytest.mark.parametrize(("numbering", "label"), [("id", "cat"), ("index", "dog")])
def test_align_by_ids_and_class_numbers(numbering, label):
    samples = [Sample("7.jpg", extras={"id": 1}), Sample("1.jpg", extras={"id": 7})]
    truth = Dataset(samples, ["cat", "dog"], class_numbers={"cat": 1, "dog": 5})
    result = Sample("7", instances=Instances.of(boxes=[0, 0, 1, 1], labels="1"), extras={"id": 7})
    aligned = formats.align(truth, Dataset([result], extras={"numbered_classes": numbering}))
    assert [sample.instances.labels.tolist() for sample in aligned] == [[], [label]]


def test_json_lines(tmp_path):
    found = Instances.of(labels="cell", masks=[Patch(1, 0, np.ones((2, 1), bool))], scores=[0.5])
    line = {"image": "a.tif", "page": 2, "width": 3, "height": 4}
    line["instances"] = [{"label": "cell", "score": 0.5, "box": [1, 0, 2, 2], "rle": "5 2"}]
    formats.write(Dataset([Sample("a.tif", width=3, height=4, page=2, instances=found)]), tmp_path / "p.jsonl")
    assert [formats.jsonl.to_json(sample) for sample in formats.read(tmp_path / "p.jsonl").samples] == [line]


def test_json_lines_find_their_masks_in_a_moved_folder(tmp_path):
    Image.fromarray(np.array([[0, 2]], np.uint8)).save(tmp_path / "a.mask.png")
    (tmp_path / "p.jsonl").write_text('{"image": "a.jpg", "mask": "old/out/a.mask.png"}')
    assert formats.read(tmp_path / "p.jsonl", "masks").samples[0].semantic_map().tolist() == [[0, 2]]
