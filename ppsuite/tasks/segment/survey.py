"""What a recipe leaves to the data: the classes, the bands and their scaling."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import ImageError, UserError
from ppsuite.formats.semantic import is_background, rasterize, with_background
from ppsuite.records import IGNORE_INDEX, Dataset, Instances, Sample, objects
from ppsuite.runtime.scaling import Scaling, without_alpha
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.segment.layout import Layout
from ppsuite.tasks.segment.settings import Recipe

log = logging.getLogger(__name__)

_LOOKED_AT = 32  # pictures
_COUNTED = 200  # maps
_SPAN_DEVIATIONS = 4  # a picture's span, in the units of the network's input


def labelled(recipe: Recipe, data: Dataset) -> Dataset:
    """The samples to learn from: those with objects or those with maps, whichever suit the output and exist."""
    with_objects = [sample for sample in data.samples if sample.instances is not None]
    with_maps = [sample for sample in data.samples if sample.has_semantic]
    samples = with_objects or with_maps if recipe.output == "instances" else with_maps or with_objects
    if not any(sample.has_semantic or sample.instances for sample in samples):
        raise UserError(f"{recipe.data.path} has no masks or outlines to learn from.")
    if len(samples) < len(data):
        log.warning("Warning: %d of %d pictures have no mask, and are left out.", len(data) - len(samples), len(data))
    data = data.subset(samples)
    return data if recipe.classes is None else _named(data, list(recipe.classes), samples is with_maps)


def _named(data: Dataset, given: list[str], from_maps: bool) -> Dataset:
    """The data with the recipe's names for its classes."""
    own = data.semantic_classes if from_maps else with_background(data.classes)
    names = given if len(given) > 1 else with_background(given)
    if len(set(names)) < max(len(names), 2):
        raise UserError(f"classes={given} must name each class once.")
    if own in (given, names):
        return data
    if from_maps and (len(own) == 2 or all(name.isdigit() for name in own[1:])):
        for sample in data.samples if len(own) > len(names) else ():
            values = np.unique(np.asarray(sample.semantic_map())).tolist()
            if outside := [value for value in values if len(names) <= value != IGNORE_INDEX]:
                raise UserError(
                    f"{sample.origin or sample.name}: the mask holds the value {outside[0]}, outside the "
                    f"{len(names)} classes that were given. Correct the mask, or name every class, from 0."
                )
        return replace(data, semantic_classes=names)
    if not from_maps and len(own) == len(names) == 2:
        samples = [replace(sample, instances=_relabelled(sample.instances, names[1])) for sample in data.samples]
        return replace(data, samples=samples, classes=names[1:])
    raise UserError(f"The labels name their classes already ({', '.join(own)}), so drop classes={given}.")


def _relabelled(found: Instances | None, name: str) -> Instances | None:
    return None if found is None else replace(found, labels=objects([name] * len(found)))


def describe(recipe: Recipe, data: Dataset, init: ModelSpec | None = None) -> ModelSpec:
    """The model that a recipe trains on this data."""
    layout, augment = _layout(recipe, data), recipe.augment
    views = "turned" if augment.quarter_turns else "mirrored" if augment.flip else "scaled"
    return ModelSpec(
        task=recipe.task,
        network=recipe.network.model_dump(),
        size=recipe.size,
        scaling=_scaling(recipe, _some(data.samples, _LOOKED_AT), init),
        outputs=(layout.output,),
        decoder=recipe.decoder.changed(views=recipe.decoder.views or views).model_dump(),
        classes=layout.classes[1:] if layout.has_kernel else (),
        semantic_classes=layout.classes,
        onednn=recipe.network.name != "paddleseg",  # it computes PP-LiteSeg wrongly, and prints to stdout
    )


def semantic_of(sample: Sample, layout: Layout, data_classes: Sequence[str]) -> NDArray[Any]:
    """A sample's map in the layout's classes: indices, or booleans where they overlap."""
    overlapping = layout.output == "overlapping"
    if sample.instances is not None and (layout.has_kernel or not sample.has_semantic):
        return rasterize(sample, layout.classes, overlapping)
    semantic = sample.semantic_map()
    assert semantic is not None
    if overlapping and semantic.ndim == 2:
        return np.dstack([semantic == data_classes.index(name) for name in layout.classes])
    return semantic


def pixel_counts(data: Dataset, layout: Layout) -> NDArray[np.int64]:
    """The pixels of each class, in an even sample of the pictures."""
    counts = np.zeros(len(layout.classes), np.int64)
    for sample in _some(data.samples, _COUNTED):
        semantic = semantic_of(sample, layout, data.semantic_classes)[::2, ::2]
        if semantic.ndim == 3:
            counts += semantic.sum(axis=(0, 1))
        else:
            counts += np.bincount(semantic.ravel(), minlength=len(counts))[: len(counts)]
    return counts


def conformed(sample: Sample, scaling: Scaling) -> NDArray[Any]:
    """A sample's pixels with the model's channels, or an error that names it."""
    image = sample.pixels()
    try:
        return scaling.conform(image)
    except ImageError as error:
        raise UserError(f"{sample.path or sample.name}: {error} Give every picture the same bands.") from error


def _some(samples: Sequence[Sample], most: int) -> Sequence[Sample]:
    return samples[:: -(-len(samples) // most)]


def _layout(recipe: Recipe, data: Dataset) -> Layout:
    output, mapped = recipe.output, [sample for sample in data.samples if sample.has_semantic]
    has_objects = any(sample.instances is not None for sample in data.samples)
    if not mapped or (output == "instances" and has_objects):
        classes = with_background(data.classes)
    else:
        classes = list(data.semantic_classes)
        if np.asarray(mapped[0].semantic_map()).ndim == 3:
            if output != "overlapping":
                log.info("The masks come in a folder for each class, so each class gets a map of its own")
            return Layout("overlapping", tuple(classes))
    if output == "overlapping":
        classes = [name for name in classes if not is_background(name)]
    if len(classes) < (1 if output == "overlapping" else 2):
        raise UserError(f"{recipe.data.path} has no masks or outlines to learn from.")
    if output != "overlapping" and len(classes) > IGNORE_INDEX:
        raise UserError(f"{recipe.data.path} has {len(classes)} classes, and the limit is {IGNORE_INDEX}.")
    return Layout(output, tuple(classes))


def _scaling(recipe: Recipe, samples: Sequence[Sample], init: ModelSpec | None) -> Scaling:
    mode, kinds = recipe.intensity.mode, set()
    for sample in samples:
        image = sample.pixels()
        plain = without_alpha(image).shape[2] in (1, 3)
        kinds.add((0 if plain else image.shape[2], image.dtype == np.uint8))
    bands, shallow = max(count for count, _ in kinds), all(is_8_bit for _, is_8_bit in kinds)
    colour: dict[str, Any] = {"colour": "bands", "channels": bands} if bands else {}
    inherits = mode == "auto" and init is not None and init.scaling.channels == (bands or 3)
    if inherits and init is not None and (shallow or init.scaling.mode == "percentile"):
        scaling = init.scaling
    elif mode in ("auto", "imagenet") and shallow and not bands:
        scaling = Scaling()
    elif mode == "imagenet":
        raise UserError(
            f"{recipe.data.path} has deep or multi-band pictures. Set intensity.mode=percentile or dataset."
        )
    elif mode == "dataset":
        scaling = _of_dataset(samples)
    else:
        percentiles = recipe.intensity.percentiles
        scaling = Scaling(**colour, mode="percentile", percentiles=percentiles, mean=(0,), std=(1 / _SPAN_DEVIATIONS,))
    for sample in samples if bands else ():
        conformed(sample, scaling)
    return scaling


def _of_dataset(samples: Sequence[Sample]) -> Scaling:
    """Each band's mean and spread."""
    scaling = Scaling(colour="bands", channels=samples[0].pixels().shape[2], white=1)
    images = (conformed(sample, scaling) for sample in samples)
    grids = (image[:: -(-image.shape[0] // 128), :: -(-image.shape[1] // 128)] for image in images)
    values = np.concatenate([grid.reshape(-1, scaling.channels).astype(np.float64) for grid in grids])
    spread = values.std(axis=0)
    return scaling.changed(mean=values.mean(axis=0).tolist(), std=np.where(spread > 0, spread, 1).tolist())
