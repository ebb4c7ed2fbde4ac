"""Label files as people save them, and those made to do harm."""

import json
import re
import subprocess
import sys
import unicodedata

import numpy as np
import pytest

from ppsuite import formats
from ppsuite.curation.convert import convert
from ppsuite.errors import UserError
from ppsuite.formats import listing

RESAVED = {
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: (text + "\n \n").encode("utf-16"),
    "Mac": lambda text: unicodedata.normalize("NFD", text).rstrip("\n").replace("\n", "\r").encode(),
}


def content(dataset):
    def objects(found):
        return found and [np.asarray(column).tolist() for column in (found.boxes, found.labels, found.texts)]

    samples = [(sample.path, sample.text, objects(sample.instances)) for sample in dataset.samples]
    return dataset.format, dataset.classes, dataset.semantic_classes, samples, dataset.problems


@pytest.fixture
def edited(lay, tmp_path):
    """Reads a case in which every match of a pattern, in every label file like its first, is replaced."""

    def read(case, pattern, new, count=0):
        kind, first = lay(case)
        for file in [first] if count else first.parent.glob(f"*{first.suffix}"):
            text, changes = re.subn(pattern, lambda _: new, file.read_text("utf-8"), count=count)
            assert changes or file != first
            file.write_text(text, "utf-8")
        return formats.require_sound(formats.read(tmp_path / "data", kind))

    return read


def test_other_systems_save_the_same_labels(case, lay, tmp_path):
    kind, file = lay(case)
    text, wanted = file.read_text("utf-8"), content(formats.read(tmp_path / "data", kind))
    for system, resave in RESAVED.items():
        file.write_bytes(resave(text))
        assert content(formats.read(tmp_path / "data", kind)) == wanted, system


@pytest.mark.parametrize("spelling", ["7.5E-01", '"0.75"', " .75"])
def test_spellings_of_a_confidence(edited, spelling):
    found = edited("icdar15 results", r"0\.75", spelling).samples[0].instances
    assert (found.scores.tolist(), found.texts) == ([0.75] * 3, None)


def test_a_confidence_with_a_decimal_comma(tmp_path):
    (tmp_path / "res_a.txt").write_text("1;1;90;1;90;20;1;20;0,75\n1;31;90;31;90;50;1;50;0,5\n")
    assert formats.read(tmp_path, "text").samples[0].instances.scores.tolist() == [0.75, 0.5]


@pytest.mark.parametrize(
    ("case", "old", "new", "said"),
    [
        ("icdar15 results", r"0\.75", "#DIV/0!", r"res_a.txt:1: expected a confidence"),
        ("words csv", '"12,500"', "12,500", r"labels.csv:4: .*3 cells and the header 2"),
        ("words csv", '"OPEN 24"\nimages/c.png,"12,500"', '"OPEN 24\nimages/c.png,12', r"labels.csv:3: .*quotation"),
        ("mask colours", "200,0,0", "red,0,0", r"class_dict.csv:3: a row is a class's name"),
        ("jsonl", '"width": 160', '"width": 9999999', r"results.jsonl:1: .*the limit is"),
        ("cvat", r"(?s).+", "", "Found no masks"),
    ],
    ids=range(6),
)
def test_a_fault_is_named_and_not_read_as_something_else(edited, case, old, new, said):
    with pytest.raises(UserError, match=said):
        edited(case, old, new, count=1)


def test_a_space_before_a_quoted_cell(edited):
    assert edited("words csv", ',"', ', "').samples[2].text == "12,500"


def test_colours_that_a_spreadsheet_made_decimal(edited):
    assert edited("mask colours", "200", "200.0").semantic_classes == ["background", "cell", "débris"]


def test_yaml_names_stay_as_they_were_typed(edited):
    dataset = edited("yolo yaml", r"(?s)nc: .*", "names: [no, 007, 1.50, 2024-01-01]")
    assert dataset.classes == ["no", "007", "1.50", "2024-01-01"]


def test_a_category_with_no_name_is_called_by_its_id(edited):
    dataset = edited("coco", '"cell"', "null")
    assert (dataset.classes, [problem.code for problem in dataset.problems]) == (["1", "débris"], ["class-missing"])


def test_half_a_character_is_replaced(edited):
    assert edited("coco", '"cell"', '"a\\ud800"').classes[0] == "a?"


MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{i + 1}: &a{i + 1} {{<<: [*a{i}, *a{i}]}}\n" for i in range(40))
PAIRS = "a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} !!pairs [k: *a{i}, l: *a{i}]\n" for i in range(40))
ENTITIES = '<!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;"><!ENTITY d SYSTEM "../secret">]><{}>&c;&d;'


@pytest.mark.parametrize(
    ("case", "old", "new", "said"),
    [
        ("yolo yaml", "^", MERGES, "aliases"),
        ("yolo yaml", "^", PAIRS, "aliases"),
        ("yolo yaml", "^", f"a: &a {'x' * 20_000}\nb: [{'*a,' * 5000}]\n", "aliases"),
        ("yolo yaml", "cell", "!!python/object/apply:builtins.str [x]", "data.yaml:5: this is not plain YAML"),
        ("yolo yaml", "nc: 2", "nc: !!int ''\nsegnc: !!bool x\nnames: [", "not plain YAML"),
        ("voc", "<annotation>", ENTITIES.format("annotation"), "entities"),
        ("cvat", "<annotations>", ENTITIES.format("annotations"), "entities"),
        ("ctw1500 xml", "<Annotations>", ENTITIES.format("Annotations"), "entities"),
    ],
    ids=range(8),
)
def test_expansions_and_tags_are_refused(edited, case, old, new, said):
    with pytest.raises(UserError, match=said):
        edited(case, old, new, count=1)


def test_a_yaml_cannot_have_the_folders_far_above_it_searched(tmp_path):
    (home := tmp_path / "far/above/set").mkdir(parents=True)
    (tmp_path / "far/private.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    (home / "data.yaml").write_text("train: ../..\nnames: [cell]\n")
    with pytest.raises(UserError, match="where there is no image or label"):
        formats.read(home / "data.yaml")


@pytest.mark.parametrize("case", ["jsonl", "yolo list", "paddleocr", "coco", "labelme", "via", "cvat", "words"])
def test_a_label_file_cannot_have_a_private_file_copied(lay, tmp_path, monkeypatch, cli, case):
    _, file = lay(case)
    (tmp_path / "private.key").write_text("secret")
    file.write_text(re.sub(r"(images/)?a\.png", "../private.key", file.read_text("utf-8")), "utf-8")
    monkeypatch.chdir(tmp_path / "data")
    outcome = cli("data", "convert", ".", "--to", "words" if case == "words" else "coco", "--out", tmp_path / "out")
    assert "private.key" in outcome.out + outcome.err or case == "labelme"  # which falls back on the file's own name
    assert not any(path.read_bytes() == b"secret" for path in (tmp_path / "out").rglob("*.*"))


@pytest.mark.parametrize("to", [format.name for format in formats.base.every() if format.write])
def test_no_writer_follows_a_name_out_of_its_folder(lay, tmp_path, to):
    dataset = formats.read(lay("coco")[1])
    dataset.classes = ["../../up"]
    for sample, name in zip(dataset.samples, ["../../a.png", f"{tmp_path}/b.png", "..\\..\\c.png"], strict=True):
        sample.name, sample.text, sample.instances.labels[:] = name, "word", "../../up"
    before = set(tmp_path.rglob("*"))
    formats.write(dataset, out := tmp_path / "one/two/out", to, images=True)
    new = [path for path in set(tmp_path.rglob("*")) - before if path.is_file()]
    assert new and all(out in path.parents for path in new)


@pytest.mark.parametrize("to", ["masks", "voc", "bowl", "kaggle", "csv", "instance-masks"])
def test_a_stated_size_is_not_allocated(lay, tmp_path, to):
    _, file = lay("labelme", names=("a",))
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"imageWidth": 9_000_000, "imageHeight": 9_000_000}))
    with pytest.raises(UserError, match="9000000 x 9000000 pixels, and the limit"):
        convert(tmp_path / "data", tmp_path / "out", to)


def test_rows_of_many_numbers_do_not_stall_recognition(tmp_path):
    """A pattern that can match a number in several ways would need 4 to the 30th steps, so it runs in a process."""
    (tmp_path / "a.txt").write_text(" ".join(f"{1000 + i} {2000 + i % 2}" for i in range(15)) + " word\n")
    program = "import sys; from ppsuite import formats; print(formats.discover(sys.argv[1]).format)"
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True, timeout=120) == "totaltext\n"


@pytest.mark.parametrize("case", ["totaltext", "voc", "yolo", "coco", "paddleseg", "mask colours"])
def test_namesakes_in_many_folders_are_not_all_compared(lay, tmp_path, monkeypatch, case):
    kind, _ = lay(case, names=[f"clip{i}/1" for i in range(20)])
    fit, compared = listing._fit, []
    monkeypatch.setattr(listing, "_fit", lambda *given: compared.append(1) or fit(*given))
    samples = formats.read(tmp_path / "data", kind).samples
    assert sorted(sample.path.parent.name for sample in samples) == sorted(f"clip{i}" for i in range(20))
    assert case in ("coco", "paddleseg") or all(f"/{sample.path.parent.name}/" in sample.origin for sample in samples)
    assert len(compared) <= 20
