"""Many small pictures of one height through a network at once."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.geometry.sizing import Frame
from ppsuite.runtime.decoder import Outputs
from ppsuite.runtime.predictor import Predictor

_BATCH_PIXELS = 2**16  # a larger batch no longer fits a processor's cache, and runs slower


def infer_batches(predictor: Predictor, images: Sequence[NDArray[Any]]) -> Iterator[tuple[int, Outputs, Frame]]:
    """Each picture's place in `images`, with what `predictor.infer` would give for it; the narrowest come first.

    Only pictures that the size policy pads to one size share a batch, so no result depends on the other pictures.
    """
    sizes = [predictor.spec.size.frame(image.shape[1], image.shape[0]).padded for image in images]
    for (width, height), group in groupby(sorted(range(len(images)), key=sizes.__getitem__), sizes.__getitem__):
        places, count = list(group), max(_BATCH_PIXELS // (width * height), 1)
        for start in range(0, len(places), count):
            batch = places[start : start + count]
            planes, frames = zip(*(predictor.prepare(images[place]) for place in batch), strict=True)
            outputs = zip(*predictor.engine(np.stack(planes)), strict=True)
            for place, own, frame in zip(batch, outputs, frames, strict=True):
                yield place, dict(zip(predictor.spec.outputs, own, strict=True)), frame
