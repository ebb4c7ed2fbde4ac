"""Each inference kernel on empty, one-pixel, non-contiguous and not-finite arrays; also run under sanitizers."""

import numpy as np
import pytest

from ppsuite.geometry.aggregation import Growth, grow_regions, grow_shapes, unclip_shapes
from ppsuite.geometry.boxes import find_boxes, nms
from ppsuite.geometry.ctc import read_greedily
from ppsuite.geometry.fusion import METHODS, Fusion, fuse_boxes
from ppsuite.geometry.mls import warp
from ppsuite.geometry.pages import Cutting, Glyph, choose_between_scales, order_lines, read_words, working_scales
from ppsuite.geometry.sizing import Frame, SizePolicy
from ppsuite.geometry.strips import straighten

SHAPES = [(0, 0), (0, 5), (5, 0), (1, 1), (1, 9), (9, 1), (24, 31)]
ODD_VALUES = [0.5, np.nan, np.inf, -np.inf, 3e38]
SQUARE = [(2, 2), (20, 2), (20, 9), (2, 9)]
OUTLINES = [
    np.zeros((0, 2)),
    [(3, 3)],
    [(3, 3)] * 4,
    [(0, 0), (9, 9)],
    [(np.nan, np.nan)] * 4,
    [*SQUARE[:3], (np.nan, 4)],
    [*SQUARE[:3], (-np.inf, np.inf)],
    [*SQUARE[:3], (1e300, -1e300)],
    np.array(SQUARE, float).repeat(2, axis=1)[::-1, ::2],
]
PICTURES = [np.full((1, 1, 1), 7, np.uint8), np.full((60, 40, 6), 7, np.uint8)[::2, ::-1, ::2]]


def strided(shape, odd, seed=0):
    """A view with gaps that runs backwards, with a fifth of its values odd."""
    rng, doubled = np.random.default_rng(seed), np.multiply(shape, 2)
    values = np.where(rng.random(doubled) < 0.2, odd, rng.random(doubled) ** 0.3).astype(np.float32)
    return values[(slice(None, None, -2),) * len(shape)]


def inside(polygons, size):
    return all(((polygon >= 0) & (polygon <= size)).all() for polygon in polygons)


@pytest.mark.parametrize("odd", ODD_VALUES)
@pytest.mark.parametrize("shape", SHAPES)
def test_maps(shape, odd):
    maps = strided(shape, odd), strided(shape, odd, 1), strided((4, *shape), odd)
    regions = grow_regions(*maps, Growth(max_distance=0.6))
    assert np.array_equal(regions.labels, grow_regions(*map(np.copy, maps), Growth(max_distance=0.6)).labels)
    assert regions.areas.sum() == np.count_nonzero(regions.labels) and (maps[0][regions.labels > 0] > 0.5).all()
    for rectangles in (False, True):
        assert inside(grow_shapes(*maps, (50, 40), rectangles=rectangles)[0], (50, 40))
        assert inside(unclip_shapes(maps[0], (50, 40), rectangles=rectangles)[0], (50, 40))


@pytest.mark.parametrize("odd", ODD_VALUES)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("ctc", [False, True])
def test_steps(shape, odd, ctc):
    values = strided(shape, odd)
    for read_as in (None, np.arange(shape[1], dtype=np.int32) // 2):
        read = read_greedily(values, ctc, read_as)
        assert read == read_greedily(values.copy(), ctc, read_as)
        assert all(0 < number < shape[1] and first <= last < shape[0] for number, first, last, _ in read)


@pytest.mark.parametrize("odd", ODD_VALUES)
@pytest.mark.parametrize(("count", "classes"), [(0, 1), (1, 1), (40, 3)])
def test_boxes(count, classes, odd):
    boxes, scores = strided((count, 4), odd) + np.float32([0, 0, 5, 5]), strided((count, classes), odd, 1)
    kept = nms(boxes, scores[:, 0], 0.7)
    assert np.array_equal(kept, nms(boxes.copy(), scores[:, 0].copy(), 0.7)) and not np.isnan(scores[kept, 0]).any()
    frame = Frame((50, 40), (25, 20), (32, 32))
    found = find_boxes(boxes[::-1], scores, frame, min_score=0.1, max_iou=0.7, across_classes=False, max_boxes=9)[0]
    assert len(found) <= 9 and inside(found.reshape(-1, 2, 2), (50, 40))
    for method in METHODS:
        fused = fuse_boxes([boxes] * 2, [scores[:, 0]] * 2, [np.zeros(count)] * 2, Fusion(method))
        assert np.isfinite(fused.boxes).all() and len(fused.boxes) <= 2 * count


@pytest.mark.parametrize("outline", OUTLINES)
@pytest.mark.parametrize("picture", PICTURES)
@pytest.mark.parametrize("odds", [0.9, np.nan])
def test_outlines(picture, outline, odds):
    assert (straighten(picture, outline, 8) == 7).all()
    outlines = [np.asarray(outline, float)] * 11 + [np.array(SQUARE, float)] * 11
    assert sorted(place for line in order_lines(outlines) for place in line) == list(range(22))
    assert sum(map(len, choose_between_scales(outlines, outlines, 2))) <= 44
    reading = [Glyph("a", 0.2, 0.9), Glyph(" ", odds, 0.9), Glyph("b", odds, odds)]
    words = read_words(picture, outlines, lambda strips: [reading] * len(strips), Cutting(8, 64, 0.1, 0.1, 0.5))
    assert {word.text for word in words} <= {"a", "b"}
    assert inside([word.polygon for word in words if word.text == "a" and odds == 0.9], picture.shape[1::-1])


@pytest.mark.parametrize("picture", PICTURES)
def test_pictures(picture):
    assert working_scales(picture, 1.5, 11) == [1.5]
    assert (warp(picture, SQUARE, np.flip(SQUARE), (9, 5)) == 7).all()
    assert np.isnan(warp(picture * np.float32(np.nan), SQUARE, SQUARE)).all()
    with pytest.raises(ValueError, match="at least one pixel"):
        working_scales(picture[:0], 1, 11)


@pytest.mark.parametrize("side", ["short", "long", "height", "none"])
@pytest.mark.parametrize("size", [(0, 0), (1, 1), (1, 500_000_000), (500_000_000, 1)])
def test_sizes(side, size):
    for pad in (False, True):
        frame = SizePolicy(side=side, pad=pad).frame(*size)
        assert all(
            0 < own <= padded and padded % 32 == 0 for own, padded in zip(frame.resized, frame.padded, strict=True)
        )
