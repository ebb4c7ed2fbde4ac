"""A small set in every format that is text, as its own tool writes it, and a disk that is full."""

import json
import resource
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

TEXTS = ["Café", "OPEN 24", "12,500"]
CLASSES = ["cell", "débris"]
BOXES = [(10, 20, 50, 40), (60, 24, 120, 48), (16, 60, 80, 90)]
LABELS = [0, 1, 0]
QUADS = [[[x0, y0], [x1, y0], [x1, y1], [x0, y1]] for x0, y0, x1, y1 in BOXES]
BENT = [[a, [a[0] + 9, a[1] - 3], b, c, [d[0] + 9, d[1] - 3], d] for a, b, c, d in QUADS]
LONG = [np.r_[np.linspace(a, b, 7), np.linspace(c, d, 7)].astype(int) for a, b, c, d in QUADS]


def flat(points, separator=","):
    return separator.join(map(str, np.ravel(points)))


def lines(rows):
    return "".join(f"{row}\n" for row in rows)


def pretty(document):
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def quoted(value):
    return '"{}"'.format(json.dumps(value, ensure_ascii=False).replace('"', '""'))


def label_sets(names=("a", "b", "c"), times=1):
    """{case: (kind, {path: text})}, with `times` x 3 objects on each picture. The first file is the one to vary."""
    texts, boxes, quads, bent, long = (items * times for items in (TEXTS, BOXES, QUADS, BENT, LONG))
    numbered = list(zip(LABELS * times, boxes, strict=True))
    named = [(CLASSES[number], box) for number, box in numbered]
    outlined = [(name, points) for (name, _), points in zip(named, bent, strict=True)]
    worded = list(zip(texts, quads, strict=True))
    words = [(f"images/{name}.png", TEXTS[i % 3]) for i, name in enumerate(names)]

    def each(pattern, text):
        return {pattern.format(name): text(name) if callable(text) else text for name in names}

    def rect(x0, y0, x1, y1):
        return {"name": "rect", "x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0}

    def voc(name):
        corners = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
        found = lines(f" <object><name>{n}</name><bndbox>{corners.format(*b)}</bndbox></object>" for n, b in named)
        size = "<size><width>160</width><height>100</height></size>"
        return f"<annotation>\n <filename>{name}.png</filename>\n {size}\n{found}</annotation>\n"

    def labelme(name):
        shapes = [{"label": n, "points": p, "group_id": None, "shape_type": "polygon"} for n, p in outlined]
        return pretty({"shapes": shapes, "imagePath": f"{name}.png", "imageHeight": 100, "imageWidth": 160})

    annotations = [
        {"image_id": i, "category_id": n + 1, "bbox": [b[0], b[1], b[2] - b[0], b[3] - b[1]], "iscrowd": 0}
        for i in range(len(names))
        for n, b in numbered
    ]
    masks = [{"segmentation": [np.ravel(QUADS[0]).tolist()]}, {}]
    masks += [{"segmentation": {"size": [100, 160], "counts": [1660, 30, 14310]}}]
    coco = {
        "images": [{"id": i, "file_name": f"{n}.png", "width": 160, "height": 100} for i, n in enumerate(names)],
        "annotations": [{"id": i, **entry, **masks[i % 3]} for i, entry in enumerate(annotations)],
        "categories": [{"id": i, "name": name} for i, name in enumerate(CLASSES, 1)],
    }
    regions = [{"shape_attributes": rect(*box), "region_attributes": {"label": name}} for name, box in named]
    figures = [
        ' <box label="cell" xtl="10.5" ytl="20" xbr="50" ybr="40"><attribute name="text">Café</attribute></box>',
        ' <polygon label="débris" points="60,24;120,24;120,48" z_order="1" group_id="2"/>',
        ' <mask label="cell" rle="1, 4, 1" left="16" top="60" width="3" height="2"/>',
    ]
    cvat = (f'<image name="{n}.png" width="160" height="100">\n{lines(figures * times)}</image>' for n in names)
    fractions = [
        (n, (b[0] + b[2]) / 320, (b[1] + b[3]) / 200, (b[2] - b[0]) / 160, (b[3] - b[1]) / 100) for n, b in numbered
    ]
    yolo = each("labels/{}.txt", lines(" ".join(map(str, row)) for row in fractions))
    record = "x: [[{}]], y: [[{}]], ornt: [u'h'], transcriptions: [u'{}']"
    records = (record.format(*(flat(v, " ") for v in np.transpose(p)), t) for t, p in zip(texts, bent, strict=True))
    segments = (f"<box><label>{t}</label><segs>{flat(p)}</segs></box>" for t, p in zip(texts, long, strict=True))
    offsets = (flat([*box, *np.ravel(points - box[:2])]) for box, points in zip(boxes, long, strict=True))
    rotated = (f"{i} 0 {x0} {y0} {x1 - x0} {y1 - y0} 0.125" for i, (x0, y0, x1, y1) in enumerate(boxes))
    paddle = json.dumps([{"transcription": text, "points": quad} for text, quad in worded], ensure_ascii=False)
    found = [{"label": "text", "score": 0.75, "polygon": quad, "text": text, "rle": "5 3"} for text, quad in worded]
    results = ({"image": f"images/{n}.png", "width": 160, "height": 100, "instances": found} for n in names)
    via_header = "filename,file_size,file_attributes,region_count,region_id,region_shape_attributes,region_attributes"
    via_rows = (f"{n}.png,9,{{}},3,0,{','.join(map(quoted, r.values()))}" for n in names for r in regions)
    runs = (f"{name},{start} 5 {start + 100} 6" for name in names for start in (11, 531, 1251) * times)
    guesses = " ".join(f"{number} 0.75 {flat(box, ' ')}" for number, box in numbered)
    return {
        "icdar15": ("text", each("gts/gt_{}.txt", lines(f"{flat(quad)},{text}" for text, quad in worded))),
        "icdar15 results": ("text", each("res/res_{}.txt", lines(f"{flat(quad)},0.75" for quad in quads))),
        "totaltext": ("text", each("gts/{}.txt", lines(f"{flat(p)},{t}" for t, p in zip(texts, bent, strict=True)))),
        "totaltext records": ("text", each("gts/poly_gt_{}.txt", lines(records))),
        "ctw1500": ("text", each("gts/{}.txt", lines(f"{flat(p)},####{t}" for t, p in zip(texts, long, strict=True)))),
        "ctw1500 offsets": ("text", each("gts/{}.txt", lines(offsets))),
        "ctw1500 xml": ("text", each("gts/{}.xml", f"<Annotations><image>\n{lines(segments)}</image></Annotations>\n")),
        "msra": ("text", each("images/{}.gt", lines(rotated))),
        "paddleocr": ("text", {"Label.txt": lines(f"images/{name}.png\t{paddle}" for name in names)}),
        "jsonl": ("text", {"results.jsonl": lines(json.dumps(line, ensure_ascii=False) for line in results)}),
        "words": ("words", {"labels.tsv": lines(f"{image}\t{text}" for image, text in words)}),
        "words csv": ("words", {"labels.csv": lines(["filename,text", *(f'{i},"{t}"' for i, t in words)])}),
        "word files": ("words", each("images/{}.gt.txt", "Café 24\n")),
        "coco": ("boxes", {"coco.json": pretty(coco)}),
        "coco results": ("boxes", {"results.json": pretty([entry | {"score": 0.75} for entry in annotations])}),
        "labelme": ("masks", each("images/{}.json", labelme)),
        "cvat": ("masks", {"cvat.xml": f"<annotations>\n<version>1.1</version>\n{lines(cvat)}</annotations>\n"}),
        "voc": ("boxes", each("Annotations/{}.xml", voc)),
        "voc list": ("boxes", {"ImageSets/Main/train.txt": lines(names), **each("Annotations/{}.xml", voc)}),
        "yolo": ("boxes", {**yolo, "classes.txt": lines(CLASSES)}),
        "yolo classes": ("boxes", {"classes.txt": lines(CLASSES), **yolo}),
        "yolo yaml": (
            "boxes",
            {"data.yaml": "path: .\ntrain: images\nnc: 2\nnames:\n  0: cell\n  1: débris\n", **yolo},
        ),
        "yolo list": (
            "boxes",
            {"all.txt": lines(i for i, _ in words), "data.yaml": "train: all.txt\nnames: [cell, débris]\n", **yolo},
        ),
        "via": ("masks", {"via.json": pretty({n: {"filename": f"{n}.png", "regions": regions} for n in names})}),
        "via csv": ("masks", {"via.csv": lines([via_header, *via_rows])}),
        "kaggle": ("masks", {"runs.csv": lines(["ImageId,EncodedPixels", *runs])}),
        "prediction string": (
            "boxes",
            {"sent.csv": lines(["PredictionString,image_id", *(f"{guesses},{image}" for image, _ in words)])},
        ),
        "paddleseg": ("masks", {"all.txt": lines(f"images/{n}.png masks/{n}.png" for n in names)}),
        "mask colours": ("masks", {"class_dict.csv": "name,r,g,b\nbackground,0,0,0\ncell,200,0,0\ndébris,0,0,200\n"}),
        "mask labelmap": ("masks", {"labelmap.txt": "background:0,0,0::\ncell:200,0,0::\ndébris:0,0,200::\n"}),
    }


def lay_out(root, case, names=("a", "b", "c"), times=1):
    """Write one case with its pictures. Gives its kind and its first label file."""
    kind, files = label_sets(names, times)[case]
    mask = np.zeros((100, 160, 3), np.uint8)
    mask[20:40, 10:50, 0] = mask[24:48, 60:120, 2] = 200
    pictures = {"images": mask + 9} | ({"masks": mask} if case.startswith(("mask", "paddleseg")) else {})
    for folder, pixels in pictures.items():
        for name in names:
            (root / folder / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(root / folder / f"{name}.png")
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return kind, root / next(iter(files))


@pytest.fixture(params=list(label_sets()))
def case(request):
    return request.param


@pytest.fixture
def lay(tmp_path):
    """Writes a case in `tmp_path`/data."""
    return lambda case, **options: lay_out(tmp_path / "data", case, **options)


@pytest.fixture
def full_disk():
    """Within its block, no file can grow past `room` bytes."""

    @contextmanager
    def limit(room):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limit
