import cv2
import numpy as np
import pytest
from PIL import Image

import ppsuite

COLOURS = [(230, 40, 40), (40, 60, 230)]
YAML = """path: .
train: det/images/train
val: det/images/val
road_seg_train: seg/images/train
road_seg_val: seg/images/val
nc: 3
segnc: 3
names: [red, blue, absent]
segnames: [ground, block, absent]
"""


def scene(rng, count):
    """A picture of 128 x 90 pixels with a block in each half, their YOLO rows, and the map."""
    image, mask, rows = rng.integers(60, 130, (90, 128, 3), np.uint8), np.zeros((90, 128), np.uint8), []
    for half in range(count):
        label, (width, height) = rng.integers(2), rng.integers(20, 40, 2)
        left, top = 64 * half + rng.integers(2, 62 - width), rng.integers(2, 88 - height)
        cv2.rectangle(image, (left, top, width, height), COLOURS[label], -1)
        mask[top : top + height, left : left + width] = 1
        rows.append(f"{label} {(left + width / 2) / 128} {(top + height / 2) / 90} {width / 128} {height / 90}\n")
    return image, "".join(rows), mask


@pytest.fixture(scope="session")
def blocks(tmp_path_factory):
    """A yolov5ds YAML. Training pictures have boxes or a mask, never both, and some have no objects."""
    root, rng = tmp_path_factory.mktemp("blocks"), np.random.default_rng(0)
    for part, heads, count in (("train", ["det"], 16), ("train", ["seg"], 12), ("val", ["det", "seg"], 6)):
        for number in range(count):
            image, rows, mask = scene(rng, 0 if number == 5 else 2)
            for head in heads:
                pictures, labels = (root / head / kind / part for kind in ("images", "labels"))
                for folder in (pictures, labels):
                    folder.mkdir(parents=True, exist_ok=True)
                name = f"{heads[0]}_{part}{number}"
                Image.fromarray(image).save(pictures / f"{name}.png")
                if head == "det":
                    (labels / f"{name}.txt").write_text(rows)
                else:
                    Image.fromarray(mask).save(labels / f"{name}.png")
    (root / "blocks.yaml").write_text(YAML)
    return root / "blocks.yaml"


@pytest.fixture(scope="session")
def run(blocks, tmp_path_factory):
    overrides = {"size": 128, "augment.crop": 96, "augment.mosaic": 0.2, "train.batch_size": 4, "train.threads": 1}
    overrides |= {"train.steps": 120, "train.validations": 1}
    return ppsuite.train("yolods_lite", overrides, data=blocks, out=tmp_path_factory.mktemp("runs") / "blocks")
