from itertools import groupby, takewhile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppsuite.geometry.ctc import read_greedily


@given(st.integers(0, 10**6), st.integers(0, 40), st.integers(1, 5))
def test_agrees_with_the_plain_rules(seed, steps, classes):
    probabilities = np.random.default_rng(seed).random((steps, classes), np.float32)
    best = probabilities.argmax(axis=1).tolist()
    assert [found.number for found in read_greedily(probabilities)] == [number for number, _ in groupby(best) if number]
    assert [found.number for found in read_greedily(probabilities, ctc=False)] == list(takewhile(bool, best))


def test_a_character_has_its_steps_and_highest_probability():
    assert read_greedily([[1, 0], [0.25, 0.75], [0.125, 0.875], [1, 0], [0, 1]]) == [(1, 1, 2, 0.875), (1, 4, 4, 1)]


def test_classes_pool_or_drop_out():
    probabilities = [[0.25, 0.125, 0.25, 0.375]]
    assert read_greedily(probabilities, read_as=np.array([0, 1, 1, -1], np.int32)) == [(1, 0, 0, 0.375)]
    with pytest.raises(ValueError, match="2 entries for 4 classes"):
        read_greedily(probabilities, read_as=np.array([0, 1], np.int32))


def test_nan_reads_as_nothing():
    assert read_greedily(np.full((3, 4), np.nan)) == []


def test_a_space_that_is_spread_over_a_gap_is_read():
    letter, spread, trace = [0, 1, 0], [0.625, 0, 0.375], [0.875, 0, 0.125]
    probabilities = [spread, spread, letter, spread, spread, letter, trace, letter]
    assert [found.number for found in read_greedily(probabilities)] == [1, 1, 1]
    assert read_greedily(probabilities, space=2) == [(1, 2, 2, 1), (2, 3, 4, 0.75), (1, 5, 5, 1), (1, 7, 7, 1)]
    assert [found.number for found in read_greedily(probabilities, space=2, faint=True)] == [1, 2, 1, 2, 1]
