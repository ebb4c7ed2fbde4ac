import io
import pickle
import re
import zipfile
from pathlib import Path

import lmdb
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.io import savemat

from ppsuite import formats
from ppsuite.errors import UserError
from ppsuite.geometry.polygons import areas, overlaps
from ppsuite.records import Dataset, Instances, Sample, objects

QUAD = [10, 20, 50, 20, 50, 40, 10, 40]
ROW = ",".join(map(str, QUAD))
BENT = [10, 20, 30, 10, 50, 20, 50, 40, 30, 30, 10, 40]
BENT_ROW = ",".join(map(str, BENT))
LINE = [v for x in range(0, 70, 10) for v in (x, 0)] + [v for x in range(60, -10, -10) for v in (x, 9)]
LINE_ROW = ",".join(map(str, LINE))
POINTS = "[[10, 20], [50, 20], [50, 40], [10, 40]]"


def png(shade=0):
    stream = io.BytesIO()
    Image.new("RGB", (80, 60), (shade,) * 3).save(stream, "PNG")
    return stream.getvalue()


def lay(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def contents(sample):
    found = sample.instances
    texts = [None] * len(found) if found.texts is None else found.texts
    return [(np.round(p, 3).ravel().tolist(), text) for p, text in zip(found.polygons, texts, strict=True)]


CASES = [
    ("icdar15", "gt_a.txt", f"{ROW},a,b\n{ROW},###\n{ROW},2015\n", [(QUAD, "a,b"), (QUAD, "###"), (QUAD, "2015")]),
    ("icdar15", "gt_a.txt", f"{ROW},x\n{ROW},1,000\n{ROW},12,30\n", [(QUAD, "x"), (QUAD, "1,000"), (QUAD, "12,30")]),
    ("icdar15", "gt_a.txt", f'{ROW},"SCAN"\n{ROW},7,up\n{ROW},,\n', [(QUAD, '"SCAN"'), (QUAD, "7,up"), (QUAD, "")]),
    ("icdar15", "gt_a.txt", f"{ROW},Latin,a\n{ROW},Arabic,ب\n", [(QUAD, "a"), (QUAD, "ب")]),
    ("icdar15", "gt_a.txt", '10 20 50 40 "a b"\n10 20 50 40 "c\\""\n', [(QUAD, "a b"), (QUAD, 'c"')]),
    ("icdar15", "gt_a.txt", f"{ROW},e\u0301,\n{ROW},###,\n", [(QUAD, "é"), (QUAD, "###")]),
    ("icdar15", "a.txt", f"{ROW},x\n".replace(",", "\t"), [(QUAD, "x")]),
    ("totaltext", "a.png.txt", f"{BENT_ROW},1996\n{ROW},007\n", [(BENT, "1996"), (QUAD, "007")]),
    ("totaltext", "poly_gt_a.txt", f"{BENT_ROW},12,500\n{BENT_ROW},x\n", [(BENT, "12,500"), (BENT, "x")]),
    (
        "totaltext",
        "poly_gt_a.txt",
        "x: [[10 50\n 50 10]], y: [[ 20 20 40 40]], ornt: [u'h'], transcriptions: [u\"caf\\xe9's\"]\n"
        "x: [[-1 5 5]], y: [[0 0 9]], ornt: [u'#'], transcriptions: [u'#']\n"
        "x: [[-1 5 5]], y: [[0 0 9]], ornt: [], transcriptions: []\n",
        [(QUAD, "café's"), ([-1, 0, 5, 0, 5, 9], "###"), ([-1, 0, 5, 0, 5, 9], "")],
    ),
    ("ctw1500", "a.txt", f"5,5,65,14,{LINE_ROW}\n", [([value + 5 for value in LINE], None)]),
    ("ctw1500", "a.txt", f"{LINE_ROW},####1, a\n{LINE_ROW},#######\n", [(LINE, "1, a"), (LINE, "###")]),
    (
        "ctw1500",
        "a.xml",
        f'<Annotations><image file="a.png"><box><label>A&amp;B</label>\n<segs>{LINE_ROW}</segs></box></image>'
        "</Annotations>",
        [(LINE, "A&B")],
    ),
    ("msra", "a.gt", "0 0 10 20 40 20 0\n1 0 20 10 20 40 1.5707963\n", [(QUAD, None), (QUAD[2:] + QUAD[:2], None)]),
    ("paddleocr", "Label.txt", f'gone/a.png\t[{{"transcription": "*", "points": {POINTS}}}]\n', [(QUAD, "###")]),
    ("paddleocr", "det_results.txt", f"a.png\t[{POINTS}]\n", [(QUAD, None)]),
    ("icdar15-submission", "res_a.txt", f"{ROW},0.5\n{ROW},1\n", [(QUAD, None)] * 2),
    ("icdar15-submission", "a.txt", f"{BENT_ROW}\n{ROW}\n", [(BENT, None), (QUAD, None)]),
]
SAVINGS = {
    "clean": lambda name, text: (name, text),
    "windows": lambda name, text: (name.upper(), "\ufeff" + text.replace("\n", "\r\n\r\n")),
    "utf-16": lambda name, text: (name, text.replace("\n", "\r").encode("utf-16")),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize(("format", "name", "text", "expected"), CASES)
def test_label_files(tmp_path, saving, format, name, text, expected):
    dataset = formats.read(lay(tmp_path, dict([SAVINGS[saving](name, text), ("a.png", png())])), "text")
    (sample,) = dataset.samples
    assert (dataset.format, dataset.problems, sample.path) == (format, [], tmp_path / "a.png")
    assert contents(sample) == expected
    assert sample.instances.ignore.tolist() == [text == "###" for _, text in expected]


def test_total_text_matrix(tmp_path):
    rows = [objects(["x:", QUAD[::2], "y:", QUAD[1::2], text, way]) for text, way in (("Bar", "h"), ("#", "#"))]
    savemat(tmp_path / "poly_gt_a.mat", {"polygt": np.stack(rows)})
    assert contents(formats.read(tmp_path).samples[0]) == [(QUAD, "Bar"), (QUAD, "###")]


@pytest.mark.parametrize(
    ("name", "text", "where", "code"),
    [
        ("gt_a.txt", f"{ROW},a\n\n{ROW[3:]},b\n", "gt_a.txt:3", "bad-row"),
        ("gt_a.txt", f"{ROW[3:]},b\n", "gt_a.txt:1", "bad-row"),
        ("gt_a.txt", "not a label\n", "gt_a.txt:1", "bad-row"),
        ("gt_a.txt", f"{ROW},a\n1e999,{ROW[3:]},b\n", "gt_a.txt:2", "bad-row"),
        ("gt_a.txt", f"{ROW},a\n{ROW},caf\xe9".encode("latin-1"), "gt_a.txt:2", "bad-file"),
        ("a.txt", f"{BENT_ROW},a\n{BENT_ROW[3:]},b\n", "a.txt:2", "bad-row"),
        ("a.txt", f"{BENT_ROW},a\n{BENT_ROW.replace('50', '5O')},b\n", "a.txt:2", "bad-row"),
        ("a.txt", f"{BENT_ROW},a\n5,5,###\n", "a.txt:2", "few-points"),
        ("a.txt", "x: [[1 2 3]], y: [[1 2]], ornt: [u'h'], transcriptions: [u'a']", "a.txt:1", "bad-row"),
        ("a.gt", "0 0 1 2 3\n", "a.gt:1", "bad-row"),
        ("poly_gt_a.mat", "nonsense", "poly_gt_a.mat", "bad-file"),
        ("Label.txt", 'a.png\t[{"points": [[1, 2], [3\n', "Label.txt:1", "bad-row"),
        ("Label.txt", f'a.png\t[{{"transcription": "待识别", "points": {POINTS}}}]', "Label.txt:1", "placeholder-text"),
        ("list.txt", "a.png\tx\nno tab here\n", "list.txt:2", "bad-row"),
        ("p.jsonl", '{"image": "a", "instances": [{"box": [0, 0, NaN, 1]}]}', "p.jsonl:1", "bad-row"),
    ],
)
def test_faults_name_their_line(tmp_path, name, text, where, code):
    problems = formats.read(lay(tmp_path, {name: text})).problems
    assert [(problem.where, problem.code) for problem in problems] == [(str(tmp_path / where), code)]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.mark.parametrize("case", CASES[::2])
@given(edits=st.lists(st.tuples(st.integers(0, 200), st.text('0159.,-e"#[]{}\t\n x<', max_size=4)), max_size=5))
def test_damaged_files_give_samples_or_a_message(scratch, case, edits):
    _, name, text, _ = case
    for place, junk in edits:
        text = text[:place] + junk + text[place + 2 :]
    try:
        dataset = formats.read(lay(scratch, {name: text}) / name, "text")
    except UserError as error:
        assert name in str(error)
    else:
        assert all(np.isfinite(sample.instances.boxes).all() for sample in dataset.samples)


@pytest.mark.parametrize(
    ("format", "keeps_bends", "keeps_texts"),
    [("totaltext", 1, 1), ("ctw1500", 1, 1), ("paddleocr", 1, 1), ("jsonl", 1, 1), ("icdar15", 0, 1), ("msra", 0, 0)],
)
def test_written_sets_train_as_they_stand(tmp_path, format, keeps_bends, keeps_texts):
    texts = ["12,30", "###", '3,a "b"']
    found = Instances.of(polygons=[QUAD, QUAD, BENT], texts=texts, ignore=[0, 1, 0])
    samples = [Sample(f"{i}/é.png", instances=found, image=np.full((60, 80, 3), i, np.uint8)) for i in range(2)]
    notes = formats.write(Dataset(samples), tmp_path / "out", format, images=True)
    back = formats.read(tmp_path / "out", "text")
    assert (back.format, back.problems, bool(notes)) == (format, [], not keeps_bends)
    assert sorted(sample.pixels().max() for sample in back.samples) == [0, 1]
    again = back.samples[0].instances
    assert again.ignore.tolist() == [False, True, False]
    assert (again.texts.tolist() == texts) if keeps_texts else again.texts is None
    assert areas(again.outlines()) == pytest.approx([800, 800, 800 if keeps_bends else 1200], rel=0.03)


@pytest.mark.parametrize(
    ("format", "files"),
    [
        (None, {"res_a.txt": "10,20,50,20,50,40,10,40\n", "res_b.txt": ""}),  # clockwise, as ICDAR demands
        ("ctw1500-submission", {"a.txt": "20,10,40,10,40,50,20,50\n", "b.txt": ""}),
    ],
)
def test_submissions(tmp_path, format, files):
    found = Instances.of(polygons=[[10, 20, 10, 40, 50, 40, 50, 20]], scores=[0.9])
    formats.write(Dataset([Sample("a.jpg", instances=found), Sample("b.jpg")]), tmp_path / "out.zip", format)
    with zipfile.ZipFile(tmp_path / "out.zip") as packed:
        assert {name: packed.read(name).decode() for name in packed.namelist()} == files


@pytest.mark.parametrize(
    ("files", "texts"),
    [
        ({"l.txt": 'IMG\\A.png\t"Hi"\r\n\r\nimg/b c.png\tNew York\r\n'}, ['"Hi"', "New York"]),
        ({"gt.txt": '\ufeffa.png, "say \\"a\\""\nb c.png, "1,2"\n'}, ['say "a"', "1,2"]),
        ({"l.txt": "img/a.png two words\nimg/b c.png 007\n"}, ["two words", "007"]),
        ({"l.csv": 'My words\nfilename;text\na.png;"a;""b"\n;\nb c.png;\n'}, ['a;"b', ""]),
        ({"l.csv": "Text,Image Path,Checked\ne\u0301,a.png,yes\n007,b c.png,no\n"}, ["é", "007"]),
        ({"l.txt": "a.png\tone\t0.98\nb c.png\t\t0.0\n"}, ["one", ""]),
        ({"img/a.txt": "12\n", "img/b c.gt.txt": "Straße"}, ["12", "Straße"]),
    ],
)
def test_word_sets(tmp_path, files, texts):
    dataset = formats.read(lay(tmp_path, files | {"img/a.png": png(), "img/b c.png": png()}), "words")
    assert [(sample.path.name, sample.text) for sample in dataset.samples] == [
        ("a.png", texts[0]),
        ("b c.png", texts[1]),
    ]
    assert dataset.problems == []


@pytest.mark.parametrize("format", ["words", "word-files"])
def test_lmdb_to_a_word_set(tmp_path, format):
    with lmdb.open(str(tmp_path / "db")) as database, database.begin(write=True) as transaction:
        transaction.put(b"num-samples", b"2")
        for number, text in enumerate(["出口", "b c"], 1):
            transaction.put(b"label-%09d" % number, text.encode())
            transaction.put(b"image-%09d" % number, png(number))
    formats.write(pickle.loads(pickle.dumps(formats.read(tmp_path / "db"))), tmp_path / "out", format)
    assert [(s.text, s.pixels().max()) for s in formats.read(tmp_path / "out").samples] == [("出口", 1), ("b c", 2)]


@pytest.mark.parametrize("orientation", range(2, 9))
def test_labels_follow_an_exif_orientation(tmp_path, orientation):
    pixels = np.zeros((60, 80), np.uint8)
    pixels[20:40, 10:50] = 255
    pixels, exif = np.pad(pixels, ((0, 10), (0, 0))), Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(pixels).save(lay(tmp_path, {"in/a.txt": f"{ROW},x"}) / "in/a.png", exif=exif)
    truth = formats.read(tmp_path / "in")
    formats.write(truth, tmp_path / "in/shown.txt", "paddleocr")
    formats.write(truth, tmp_path / "copy", "paddleocr", images=True)
    for path in (tmp_path / "in/a.txt", tmp_path / "in/shown.txt", tmp_path / "copy"):
        written = formats.read(path)
        left, top, right, bottom = written.samples[0].instances.boxes[0].astype(int)
        assert np.count_nonzero(written.samples[0].pixels()[top:bottom, left:right]) == 800
    (back,) = formats.align(truth, formats.read(tmp_path / "in/shown.txt"))
    assert overlaps(back.instances.outlines(), truth.samples[0].instances.outlines()).iou == [1]


def test_total_text_reads_as_a_plain_parser_does(real_data):
    for sample in formats.read(real_data / "total_text", part="train").samples:
        rows = Path(sample.origin).read_text().splitlines()
        plain = (re.fullmatch(r"((?:-?\d+,-?\d+,){3,})(.*)", row) for row in rows)
        assert contents(sample) == [(list(map(int, row[1][:-1].split(","))), row[2].strip()) for row in plain if row]


@pytest.mark.parametrize(
    ("path", "kind", "format", "sizes"),
    [
        ("total_text", "text", "totaltext", {"train": 1251, "test": 297}),
        ("icdar2015", "text", "icdar15", {"train": 160}),  # its PaddleOCR list agrees with it
        ("words/iiit5k", "words", "words", {"train": 2000, "test": 3000}),
        ("words/icdar2015", None, "words", {"": 4468}),
        ("formats/ctw1500", None, "ctw1500", {"": 1}),
        ("formats/msra_td500", None, "msra", {"": 3}),
        ("formats/ppocrlabel/train_data", None, "paddleocr", {"": 4355}),
        ("formats/ppocrlabel/train_data", "words", "words", {"": 4455}),
    ],
)
def test_real_sets(real_data, path, kind, format, sizes):
    source = formats.discover(real_data / path, kind)
    parts = {part: formats.require_sound(source.read(part)) for part in source.parts}
    assert (source.format, {part: len(dataset) for part, dataset in parts.items()}) == (format, sizes)
    assert path.startswith("formats") or all(s.path for dataset in parts.values() for s in dataset.samples)
