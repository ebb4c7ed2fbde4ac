import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import Image

from ppsuite import formats
from ppsuite.api.results import Results
from ppsuite.runtime.prediction import Prediction


def test_overlapping_classes_survive_out(tmp_path):
    layers, classes = np.array([[[1, 0], [1, 1], [0, 0]]], bool), ("roof", "tree/bush")
    image = np.zeros((1, 3, 3), np.uint8)
    results = Results(tmp_path)
    results.add(Prediction("a.png", None, 3, 1, semantic=layers, image=image, semantic_classes=classes))
    results.finish(SimpleNamespace(classes=(), semantic_classes=classes, pixel_size=None))

    line = json.loads((tmp_path / "results.jsonl").read_text())
    assert np.asarray(Image.open(line["mask"])).tolist() == [[1, 2, 0]]
    assert [Path(file).name for file in line["masks"].values()] == ["a.1-roof.mask.png", "a.2-tree_bush.mask.png"]
    assert np.array_equal(formats.read(tmp_path / "results.jsonl", "masks").samples[0].semantic_map(), layers)
    assert not (tmp_path / "a.png").exists() and not results.samples
