import json
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from ppsuite.curation.check import check_data
from ppsuite.curation.pictures import alike, look_at
from ppsuite.errors import UserError
from ppsuite.records import Sample
from ppsuite.training.data import read_parts
from ppsuite.training.settings import Data


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])


def test_a_sound_set_passes(cli, contest):
    (found,) = cli("data", "check", contest, "--strict", "--json").json
    assert found["problems"] == [] and found["parts"] == {"": {"images": 12, "objects": 24, "maps": 0}}


def test_every_problem_is_found_in_one_pass_with_its_line(cli, contest, dump):
    document, pictures = json.loads(contest.read_text()), contest.parent / "train"
    (pictures / "0001.jpg").unlink()
    cut_short(pictures / "0002.jpg")
    document["images"][3]["width"] = 65
    shutil.copyfile(pictures / "0004.jpg", pictures / "0005.jpg")
    Image.open(pictures / "0006.jpg").resize((128, 96)).save(contest.parent / "test/0001.jpg")
    first, second, third, fourth, fifth, sixth = document["annotations"][:6]
    first["bbox"][2], second["bbox"][2], third["category_id"], fourth["id"] = 100, 0, 9, first["id"]
    fifth["segmentation"] = [[22.5, 7, 38, 27, 38, 7, 22, 27]]
    document["annotations"].append(sixth | {"id": 1})
    dump("contest/train.json", document)
    test = json.loads((contest.parent / "test.json").read_text())
    test["images"][1] |= {"width": 128, "height": 96}
    test["categories"].append({"id": 3, "name": "cow"})
    dump("contest/test.json", test | {"annotations": [first | {"image_id": 0, "category_id": 3, "bbox": [1] * 4}]})

    done = cli("data", "check", contest.parent, "--json")
    lines = {}
    for problem in done.json[0]["problems"]:
        file, _, line = problem["where"].rpartition(":")
        with open(file) as text:  # noqa: PTH123
            lines[problem["code"]] = text.readlines()[int(line) - 1].strip(" ,\n")
    assert done.status == 1 and len(done.json[0]["problems"]) == len(lines)
    assert lines == {
        "image-missing": '"file_name": "train/0001.jpg"',
        "image-unreadable": '"file_name": "train/0002.jpg"',
        "image-size": '"file_name": "train/0003.jpg"',
        "duplicate-image": '"file_name": "train/0005.jpg"',
        "duplicate-across-parts": '"file_name": "test/0001.jpg"',
        "box-outside": '"image_id": 10',
        "box-empty": '"image_id": 13',
        "bad-row": '"image_id": 13',
        "repeated-id": '"image_id": 16',
        "polygon-crossed": "22.5",
        "repeated-object": '"file_name": "train/0002.jpg"',
        "unknown-class": '"name": "cow"',
    }


def test_text_outlines_and_undeclared_classes(cli, contest, picture, tmp_path):
    picture(tmp_path / "text/a.png")
    (tmp_path / "text/gt_a.txt").write_text("1,1,9,1,9,9,1,9,ok\n\n1,1,20,20,20,1,1,20,bow\n50,1,70,1,70,9,50,9,out\n")
    found = [(problem.code, problem.where[-10:]) for problem in check_data(tmp_path / "text").problems]
    assert found == [("polygon-crossed", "gt_a.txt:3"), ("box-outside", "gt_a.txt:4")]
    cli("data", "convert", contest, "--to", "voc", "--out", tmp_path / "voc")
    file = tmp_path / "voc/Annotations/0001.xml"
    file.write_text(file.read_text().replace("dog", "dgo"))
    assert [problem.code for problem in check_data(tmp_path / "voc").problems] == ["unknown-class"]
    assert [cli("data", "check", tmp_path / "voc", *flags).status for flags in ([], ["--strict"])] == [0, 1]


def test_copies_look_alike_and_other_pictures_do_not(picture, tmp_path):
    paths = [picture(tmp_path / f"{n}.png", (320, 240), seed=n) for n in range(30)]
    Image.open(paths[3]).resize((200, 150)).save(tmp_path / "small.jpg", quality=60)
    Image.open(paths[4]).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(tmp_path / "mirror.jpg")
    assert alike(look_at([Sample("", path) for path in [*paths, *sorted(tmp_path.glob("*.jpg"))]])) == [(3, 31)]


@pytest.mark.parametrize("quick", [True, False])
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".webp", ".tif"])
def test_a_picture_that_was_cut_short_is_unreadable(tmp_path, suffix, quick):
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (500, 600, 3), np.uint8)).save(
        path := tmp_path / f"a{suffix}"
    )
    assert look_at([Sample("a", path)], quick)[0].size == (600, 500)
    cut_short(path)
    assert "Cannot read" in look_at([Sample("a", path)], quick)[0].fault


@pytest.mark.parametrize(("resized", "message"), [(False, "Cannot read .*0003.jpg"), (True, "is 64 x 48 .* 32 x 24")])
def test_training_stops_at_a_bad_picture_but_never_opens_the_test_part(contest, picture, resized, message):
    cut_short(contest.parent / "test/0000.jpg")
    assert sum(map(len, read_parts(Data(path=str(contest.parent)), "boxes"))) == 12
    damaged = contest.parent / "train/0003.jpg"
    picture(damaged, (32, 24)) if resized else cut_short(damaged)
    with pytest.raises(UserError, match=message):
        read_parts(Data(path=str(contest.parent)), "boxes")


def test_training_stops_at_a_bad_mask(cli, contest, tmp_path):
    cli("data", "convert", contest, "--to", "masks", "--out", tmp_path / "set")
    Image.new("L", (5, 5)).save(next((tmp_path / "set").rglob("0003.png")))
    with pytest.raises(UserError, match="the mask is 5 x 5"):
        read_parts(Data(path=str(tmp_path / "set")), "masks")


def test_training_does_not_validate_on_a_picture_that_it_trains_on(cli, contest, monkeypatch):
    warnings = []
    monkeypatch.setattr("ppsuite.training.data.log.warning", lambda text, *values: warnings.append(text % values))
    data = Data(path=str(contest), val_fraction=0.25)
    train, val = read_parts(data, "boxes")
    shutil.copyfile(train.samples[0].path, val.samples[1].path)
    assert list(map(len, read_parts(data, "boxes"))) == [10, 2]
    assert "1 of 3 validation pictures" in warnings[0] and val.samples[1].name in warnings[0]
    assert list(map(len, read_parts(Data(path=str(contest), val=str(contest)), "boxes"))) == [12, 12]
    assert "memorised" in warnings[1]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts += [data.strip()] * bool(data.strip())


def test_the_report_is_self_contained_and_keeps_text_as_text(cli, contest, tmp_path):
    contest.write_text(contest.read_text().replace("dog", "\\\"'><script>é</script>"))
    cut_short(contest.parent / "train/0002.jpg")
    assert cli("data", "report", contest, "--out", tmp_path / "report.html").status == 0
    page = Page(tmp_path / "report.html")
    assert "script" not in page.tags and "\"'><script>é</script>" in page.texts and "x" not in page.texts
    assert page.texts[page.texts.index("<b>x</b>") :][1:3] == ["4", "16.7%"]
    assert len(page.links) == 11 and all(link.startswith("data:image/jpeg") for link in page.links)
    assert page.tags.count("polygon") == 24 and "1 × image-unreadable" in page.texts


def test_total_text_has_test_pictures_that_are_in_train(real_data):
    samples = [
        Sample("", real_data / "total_text" / f"{name}.jpg") for name in ("train_images/img81", "test_images/img656")
    ]
    assert alike(look_at(samples)) == [(0, 1)]
