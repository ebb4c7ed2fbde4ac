import numpy as np
import pytest

from ppsuite.geometry.sizing import SizePolicy
from ppsuite.runtime.scaling import Scaling
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.segment.decode import Decoder


def decode(output, classes, planes, original=None, **settings):
    size = SizePolicy(side="long", size=np.shape(planes)[2], multiple=1)
    fields = {"task": "segment", "network": {}, "size": size, "scaling": Scaling(), "decoder": settings}
    decoder = Decoder(ModelSpec(**fields, outputs=(output,), semantic_classes=classes))
    return decoder.decode({output: np.float32(planes)}, size.frame(*original or np.shape(planes)[:0:-1]))


def drawn(*rows, marks="#"):
    return np.array([[letter in marks for letter in row] for row in rows])


THREE = [[[0.5, 0.2, 0.1]], [[0.4, 0.45, 0.1]], [[0.1, 0.35, 0.8]]]


@pytest.mark.parametrize(
    ("first", "threshold", "expected"),
    [
        ("background", None, [0, 1, 2]),
        ("background", 0.3, [1, 1, 2]),
        ("background", 0.6, [0, 0, 2]),
        ("sky", 0.48, [0, 255, 2]),
    ],
)
def test_classes_and_thresholds(first, threshold, expected):
    assert decode("semantic", (first, "a", "b"), THREE, threshold=threshold).semantic.tolist() == [expected]


def test_overlapping_classes_each_have_a_map():
    found = decode("overlapping", ("roof", "tree"), [[[0.9, 0.8, 0.1]], [[0.2, 0.7, 0.3]]]).semantic
    assert found.tolist() == [[[True, False], [True, True], [False, False]]]


def test_probabilities_are_enlarged_before_they_are_cut():
    found = decode("semantic", ("background", "a"), [[[0, 0.8]]], original=(16, 8)).semantic
    assert found.shape == (8, 16) and found[0].tolist() == [0] * 9 + [1] * 7


def test_holes_and_specks():
    rows = "#######.#", "#.#..##..", "####.#.#.", "########."
    found = decode("semantic", ("background", "a"), [drawn(*rows)], fill_holes=2, min_area=2).semantic
    assert np.array_equal(found, drawn("#######..", "###..##..", "####.###.", "########."))


def test_touching_objects_part_between_their_kernels():
    rows = ["aaaabbbb...", "aKKabKKb.c.", "aaaabbbb..."]
    planes = [drawn(*rows, marks="abcK"), drawn(*rows, marks="K")]
    result = decode("instances", ("background", "cell"), planes)
    assert result.instances.boxes.tolist() == [[0, 0, 4, 3], [4, 0, 8, 3], [9, 1, 10, 2]]
    assert result.instances.scores.tolist() == [1, 1, 0.5]  # the last has no kernel
    assert np.array_equal(result.semantic, planes[0])
    assert len(decode("instances", ("background", "cell"), planes, threshold=0.6).instances) == 2


def test_an_object_takes_the_class_of_most_of_its_pixels():
    rows = ["aaab..bbb"]
    planes = [*(drawn(*rows, marks=mark) for mark in ".ab"), drawn(*rows, marks="ab")]
    result = decode("instances", ("background", "cat", "dog"), planes)
    assert result.instances.labels.tolist() == ["cat", "dog"]
    assert result.semantic.tolist() == [[1, 1, 1, 1, 0, 0, 2, 2, 2]]


def test_nothing_found_is_an_empty_list():
    assert decode("instances", ("background", "cell"), np.zeros((2, 1, 1))).instances.boxes.shape == (0, 4)
