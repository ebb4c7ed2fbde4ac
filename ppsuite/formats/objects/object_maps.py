"""Masks in which each object has a number of its own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import UserError
from ppsuite.formats.objects.legend import fit_size
from ppsuite.formats.objects.mask_files import objects_in, read_values
from ppsuite.formats.objects.shapes import OBJECT, VOID, recording
from ppsuite.formats.reading import File
from ppsuite.formats.semantic import canvas_of
from ppsuite.geometry.masks import paint
from ppsuite.records import IGNORE_INDEX, Instances, Problem, Sample


def read_object_map(sample: Sample, file: File, classes: Sequence[str], problems: list[Problem]) -> None:
    """Give the sample the file's objects. Beside a semantic map, each has the class of most of its pixels.

    Boxes that the sample has, one for each number, keep their order and fields and gain their masks.
    """
    with recording(problems, file.__str__, "mask-unreadable"):
        numbers = read_values(file)
        if not fit_size(sample, numbers.shape[::-1], file, problems):
            return
        void = numbers.dtype == np.uint8 and sample.has_semantic
        masks = objects_in(numbers, [IGNORE_INDEX] * void)
        if (boxed := sample.instances) is not None and len(boxed) == len(masks):
            found = Instances.of(masks=masks)
            centres = (found.boxes[:, :2] + found.boxes[:, 2:]) / 2
            if ((boxed.boxes[:, :2] - 1 <= centres) & (centres <= boxed.boxes[:, 2:] + 1)).all():
                sample.instances = replace(boxed, masks=found.masks)
                return
        labels, ignore = [OBJECT] * len(masks), [False] * len(masks)
        try:
            semantic = sample.semantic_map()
        except UserError:
            return  # recorded when the map was attached
        if semantic is not None:
            indices = [int(np.bincount(semantic[mask.window][mask.bits]).argmax()) for mask in masks]
            ignore = [index == IGNORE_INDEX for index in indices]
            labels = [VOID if index == IGNORE_INDEX else classes[index] for index in indices]
        sample.instances = Instances.of(labels=labels, masks=masks, ignore=ignore)


def object_map(sample: Sample) -> NDArray[Any]:
    """The sample's objects numbered from 1, in as few bits as they need. 8 bits leave room for void."""
    size = canvas_of(sample)
    patches = (sample.instances or Instances.of()).patches(*size)
    if len(patches) > 0xFFFF:
        raise UserError(f"{sample.name} has {len(patches)} objects, and a PNG can number 65535. Use --to coco.")
    return paint(patches, *size).astype(np.uint8 if len(patches) < IGNORE_INDEX else np.uint16)
