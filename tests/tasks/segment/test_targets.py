from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppsuite.errors import UserError
from ppsuite.geometry.masks import Patch, paint
from ppsuite.records import Dataset, Instances, Sample
from ppsuite.tasks.segment.settings import Augment, Intensity, Recipe
from ppsuite.tasks.segment.survey import describe, labelled
from ppsuite.tasks.segment.targets import Crops, kernels_and_contacts

UNLIT = Augment(crop=64, scale=(0.6, 1.5), quarter_turns=True, degrees=45, contrast=0, brightness=0, balance=0)


def block(left, top, width, height):
    return Patch(left, top, np.ones((height, width), bool))


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 2), min_size=1, max_size=8, unique=True), st.integers(3, 12))
def test_each_object_has_one_kernel_of_its_own(cells, side):
    patches = [block(x * side, y * side, side, side) for x, y in cells]
    kernels, _ = kernels_and_contacts(patches, (4 * side, 4 * side), 0.3)
    count, parts = cv2.connectedComponents(kernels.astype(np.uint8))
    assert count - 1 == len(cells)
    assert len(set(zip(parts[kernels], paint(patches, 4 * side, 4 * side)[kernels], strict=True))) == len(cells)


def test_contacts_lie_only_between_objects():
    _, contacts = kernels_and_contacts([block(2, 2, 8, 8), block(10, 2, 8, 8), block(30, 2, 8, 8)], (40, 12), 0.3)
    assert np.flatnonzero(contacts[5]).tolist() == [8, 9, 10, 11]


def striped(bands=3, dtype=np.uint8):
    semantic = np.repeat(np.uint8([0, 1, 2, 255]), 30)[None].repeat(90, axis=0)
    image = (semantic % 4 * 80).astype(dtype)[..., None].repeat(bands, axis=2)
    return Dataset([Sample("a", None, 120, 90, image=image, semantic=semantic)], semantic_classes=["sky", "a", "b"])


@pytest.mark.parametrize(("stride", "bands"), [(1, 3), (4, 3), (1, 8)])
def test_labels_move_with_the_pixels(stride, bands):
    data, recipe = striped(bands, np.uint16), Recipe(augment=UNLIT, intensity=Intensity(mode="dataset"))
    spec = describe(recipe, data)
    batch = Crops(data, recipe, spec, stride).batch([0] * 12, np.random.default_rng(0), 0)
    assert batch["images"].shape == (12, bands, 64, 64)
    values = batch["images"][:, -1].reshape(12, 64 // stride, stride, -1, stride).mean(axis=(2, 4))
    seen = np.rint((values * spec.scaling.std[-1] + spec.scaling.mean[-1]) / 80)
    counted = batch["indices"] != 255
    assert 0.5 < counted.mean() < 0.95 and (seen == batch["indices"])[counted].mean() > 0.97


@pytest.mark.parametrize(
    ("bands", "dtype", "expected"),
    [
        (3, np.uint8, ("rgb", 3, "fixed")),
        (1, np.uint16, ("rgb", 3, "percentile")),
        (4, np.uint8, ("bands", 4, "percentile")),
    ],
)
def test_scaling_follows_the_data(bands, dtype, expected):
    scaling = describe(Recipe(), striped(bands, dtype)).scaling
    assert (scaling.colour, scaling.channels, scaling.mode) == expected


def test_a_picture_with_other_bands_is_named():
    data = striped(4)
    data.samples.append(Sample("odd.tif", image=np.zeros((4, 4, 3), np.uint8), semantic=np.zeros((4, 4), np.uint8)))
    with pytest.raises(UserError, match=r"odd\.tif: The model takes 4 bands, and the image has 3"):
        describe(Recipe(), data)


def test_a_recipe_names_classes_that_have_only_numbers():
    data = replace(striped(), semantic_classes=["background", "1", "2"])
    assert labelled(Recipe(classes=("sky", "car", "road")), data).semantic_classes == ["sky", "car", "road"]
    with pytest.raises(UserError, match="a: the mask holds the value 2, outside the 2 classes"):
        labelled(Recipe(classes=("car",)), data)
    with pytest.raises(UserError, match="name their classes already"):
        labelled(Recipe(classes=("x", "y", "z")), striped())
    lone = Dataset([Sample("a", instances=Instances.of(labels="object", boxes=[[0, 0, 4, 4]]))], ["object"])
    named = labelled(Recipe(classes=("balloon",)), lone)
    assert named.classes == named.samples[0].instances.labels.tolist() == ["balloon"]


def test_polygons_of_two_classes_may_overlap():
    found = Instances.of(labels=["roof", "tree"], boxes=[[0, 0, 40, 64], [24, 0, 64, 64]])
    data = Dataset([Sample("a", None, 64, 64, found, image=np.zeros((64, 64, 3), np.uint8))], ["roof", "tree"])
    recipe = Recipe(output="overlapping", augment=UNLIT.changed(unscaled=1))
    layers = Crops(data, recipe, describe(recipe, data), 1).batch([0], np.random.default_rng(0), 0)["layers"]
    assert layers.sum(axis=(0, 2, 3)).tolist() == [40 * 64] * 2 and layers.prod(axis=1).sum() == 16 * 64


def test_rare_kinds_of_picture_are_drawn_more():
    dark = np.zeros((64, 64, 3), np.uint8)
    dark[8:24, 8:24] = 200
    images = [dark] * 9 + [255 - dark, dark * np.uint8([1, 0, 1])]
    samples = [Sample("a", None, 64, 64, image=image, semantic=dark[..., 0] // 200) for image in images]
    data, recipe = Dataset(samples, semantic_classes=["background", "a"]), Recipe(augment=Augment(even_looks=0.5))
    crops = Crops(data, recipe, describe(recipe, data, None), 1)
    assert np.bincount(crops.owners).tolist() == [1] * 9 + [3, 3]
