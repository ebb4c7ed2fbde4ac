import json

import numpy as np
import pytest
from PIL import Image

CLASSES = ["cat", "dog", "<b>x</b>"]


@pytest.fixture
def picture():
    """Saves a smooth random picture."""

    def save(path, size=(64, 48), seed=0):
        path.parent.mkdir(parents=True, exist_ok=True)
        coarse = np.random.default_rng(seed).integers(0, 255, (6, 8, 3), np.uint8)
        Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC).save(path)
        return path

    return save


@pytest.fixture
def dump(tmp_path):
    """Saves JSON under the test's folder."""

    def save(name, value):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(value, indent=1))
        return path

    return save


@pytest.fixture
def contest(tmp_path, picture, dump):
    """A detection contest's folder: train.json for 12 pictures in train, and test.json for 3 namesakes in test."""
    categories = [{"id": i, "name": name, "supercategory": "thing"} for i, name in enumerate(CLASSES)]
    images, annotations = [], []
    for n in range(12):
        picture(tmp_path / f"contest/train/{n:04}.jpg", seed=n)
        images.append({"id": 10 + 3 * n, "file_name": f"train/{n:04}.jpg", "width": 64, "height": 48, "day": n // 2})
        for i in range(1 + n % 3):
            box = {"bbox": [2 + 20 * i, 5 + n, 16, 20.5], "area": 328, "iscrowd": 0, "note": f"{n}/{i}"}
            annotations.append({"id": 500 - len(annotations), "image_id": 10 + 3 * n, "category_id": i, **box})
    for n in range(3):
        picture(tmp_path / f"contest/test/{n:04}.jpg", (80 + n, 60), seed=100 + n)
    unlabelled = [{"id": n, "file_name": f"test/{n:04}.jpg", "width": 80 + n, "height": 60} for n in range(3)]
    dump("contest/test.json", {"images": unlabelled, "annotations": [], "categories": categories})
    document = {"info": {"year": 2022}, "images": images, "annotations": annotations, "categories": categories}
    return dump("contest/train.json", document)


@pytest.fixture
def submission(tmp_path):
    rows = ["0 0.9 1 2 30 40 1 0.29 1 2 30 40 ,test/0000.jpg", ",test/0001.jpg", "2 0.3 50 10 99 30,test/0002.jpg"]
    (path := tmp_path / "results" / "submission.csv").parent.mkdir()
    path.write_text("\n".join(["PredictionString,image_id", *rows]))
    return path
