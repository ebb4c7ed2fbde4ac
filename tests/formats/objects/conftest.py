import json

import numpy as np
import pytest
import tifffile
from PIL import Image

PHOTO = np.random.default_rng(0).integers(0, 256, (20, 40, 3), np.uint8)


@pytest.fixture
def tree(tmp_path):
    """Makes files from {path: content}: None for a 40 x 20 photograph, an array, a PIL image, text or JSON."""

    def make(files, under="data"):
        for name, content in files.items():
            path = tmp_path / under / name
            path.parent.mkdir(parents=True, exist_ok=True)
            content = PHOTO if content is None else content
            if isinstance(content, np.ndarray) and path.suffix == ".tif":
                tifffile.imwrite(
                    path, content, photometric="minisblack", planarconfig="contig" if content.ndim > 2 else None
                )
            elif isinstance(content, np.ndarray | Image.Image):
                (Image.fromarray(content) if isinstance(content, np.ndarray) else content).save(path)
            else:
                path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=1)).encode())
        return tmp_path / under

    return make


@pytest.fixture
def faults():
    """A data set's problems as (file name and line, code, severity)."""
    return lambda dataset: [
        (p.where.replace("\\", "/").rpartition("/")[2], p.code, p.severity) for p in dataset.problems
    ]
