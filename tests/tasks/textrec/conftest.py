import cv2
import numpy as np
import pytest

from ppsuite.records import Dataset, Sample


@pytest.fixture(scope="session")
def written():
    """Draws a text as a crop."""

    def crop(text):
        image = np.full((32, 14 * len(text) + 8, 3), 230, np.uint8)
        for place, char in enumerate(text):
            cv2.putText(image, char, (4 + 14 * place, 23), cv2.FONT_HERSHEY_SIMPLEX, 0.65, (20, 20, 20), 2, cv2.LINE_AA)
        return image

    return crop


@pytest.fixture
def make_job(written):
    """Makes a small job from texts, or (text, picture) pairs, and changes to `rec_lite`."""
    from ppsuite.api.recipes import load_recipe, override
    from ppsuite.framework import paddle
    from ppsuite.tasks.textrec.step import Job

    def make(words, changes=None, init=None):
        small = {"data.path": "words", "network.channels": [8, 8, 16], "network.width": 16}
        pairs = [(word, written(word)) if isinstance(word, str) else word for word in words]
        samples = [
            Sample(f"{n}.png", image=im, text=text, origin=f"gt.txt:{n}") for n, (text, im) in enumerate(pairs, 1)
        ]
        paddle.seed(0)
        return Job(override(load_recipe("rec_lite"), {**small, **(changes or {})}), Dataset(samples), init)

    return make
