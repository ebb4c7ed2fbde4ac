import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder's tests stay in one process, as they share trained models and builds."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.parent.name))


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["PPSUITE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets."""
    if not os.environ.get("PPSUITE_DATA"):
        pytest.skip("PPSUITE_DATA does not name the folder of real data")
    return Path(os.environ["PPSUITE_DATA"])


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 1), self.err
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys):
    """Runs `ppsuite ARGUMENTS` in this process."""
    from ppsuite.cli import run

    def call(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def bars(tmp_path_factory):
    """A text-detection set that is learnt in seconds: striped bars for words, with parts train and test."""
    import cv2
    import numpy as np

    root, rng = tmp_path_factory.mktemp("bars"), np.random.default_rng(0)
    for part, count in (("train", 20), ("test", 6)):
        (root / f"{part}_images").mkdir()
        (root / f"{part}_gts").mkdir()
        for number in range(count):
            image, rows = rng.integers(0, 60, (96, 128, 3), np.uint8), []
            for top in (rng.integers(4, 20), rng.integers(52, 68)):
                left, width = rng.integers(4, 40), rng.integers(48, 80)
                image[top : top + 22, left : left + width] = 255 - 80 * (np.arange(width) % 4 == 0)[:, None]
                rows.append(f"{left},{top},{left + width},{top},{left + width},{top + 22},{left},{top + 22},bar\n")
            cv2.imwrite(str(root / f"{part}_images" / f"{part}{number}.png"), image)
            (root / f"{part}_gts" / f"{part}{number}.png.txt").write_text("".join(rows))
    return root


@pytest.fixture(scope="session")
def tiny():
    """Overrides that make a text recipe's steps small."""
    return ["size.size=96", "augment.crop=64", "augment.scale=[0.8,1.2]", "train.batch_size=4", "train.threads=1"]


@pytest.fixture(scope="session")
def detector(bars, tiny, tmp_path_factory):
    """A finished run of `pan_lite` on the bars. Copy it before you change it."""
    import ppsuite

    overrides = dict(pair.split("=") for pair in [*tiny, "train.steps=100", "train.validations=2"])
    return ppsuite.train("pan_lite", overrides, data=bars, out=tmp_path_factory.mktemp("runs") / "bars")
