"""Predicted semantic maps on disk, so that a long job holds none in memory."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ppsuite.formats.objects.legend import MaskLayers
from ppsuite.formats.objects.mask_files import read_values, write_indices
from ppsuite.formats.objects.mask_writing import folder_name
from ppsuite.formats.reading import File
from ppsuite.formats.semantic import flattened
from ppsuite.images import write_image
from ppsuite.runtime.inputs import MASK_SUFFIX
from ppsuite.runtime.prediction import Prediction


def store_masks(prediction: Prediction, folder: Path, stem: str) -> Prediction:
    """Write the map as palette indices, and each overlapping class in black and white too.

    The copy that is returned reads them back when it is asked, and names them under "mask" and "masks" in its extras.
    """
    semantic, classes = np.asarray(prediction.semantic), prediction.semantic_classes
    file = folder / f"{stem}{MASK_SUFFIX}"
    write_indices(file, flattened(prediction, classes)[0])
    stored = replace(prediction, semantic=None, extras={**prediction.extras, "mask": str(file)})
    stored.load_semantic = partial(read_values, File(file.name, str(file)))
    if semantic.ndim == 3:
        files = [folder / f"{stem}.{number}-{folder_name(name)}{MASK_SUFFIX}" for number, name in enumerate(classes, 1)]
        for layer, path in enumerate(files):
            write_image(path, semantic[..., layer] * np.uint8(255))
        stored.extras["masks"] = dict(zip(classes, map(str, files), strict=True))
        size = prediction.width, prediction.height
        stored.load_semantic = MaskLayers(tuple(File(path.name, str(path)) for path in files), size)
    return stored
