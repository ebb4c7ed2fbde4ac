"""Tiles, views and ensembles, on stand-in networks whose right answer is known: bright pixels are the objects."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppsuite import tasks
from ppsuite.errors import UserError
from ppsuite.geometry.sizing import SizePolicy
from ppsuite.records import Instances, Sample
from ppsuite.runtime.decoder import Decoder
from ppsuite.runtime.ensemble import Ensemble
from ppsuite.runtime.predictor import Predictor
from ppsuite.runtime.scaling import Scaling
from ppsuite.runtime.spec import ModelSpec
from ppsuite.runtime.sweep import Passes
from ppsuite.runtime.tiles import Grid, Stitcher
from ppsuite.runtime.views import TURNED
from ppsuite.runtime.voting import vote

NATIVE = SizePolicy(pad=True)
BARS = [(8, 12, 60, 40), (100, 92, 330, 120), (180, 160, 212, 200), (352, 20, 380, 260), (20, 240, 48, 268)]


def picture(boxes=BARS, size=(396, 284)):
    image = np.zeros((*size[::-1], 1), np.uint8)
    for left, top, right, bottom in boxes:
        image[top:bottom, left:right] = 255
    return image


def spec_of(task, outputs, size=NATIVE, **fields):
    scaling = Scaling(colour="grey", channels=1, mean=(0,), std=(1,))
    fields = {"decoder": {}, "scaling": scaling, **fields}
    return ModelSpec(task=task, network={}, size=size, outputs=outputs, **fields)


def segmenter(engine=lambda x: [x.copy()], size=NATIVE, classes=("background", "bar"), scaling=None, **passes):
    spec = spec_of("segment", ("semantic",), size, semantic_classes=classes, decoder={"views": "turned"})
    spec = spec.changed(scaling=scaling or spec.scaling)
    return Predictor(engine, tasks.make_decoder(spec), "masks", passes=Passes(**passes))


def text_detector(size=NATIVE, **passes):
    def engine(x):
        cells = x.reshape(1, 1, x.shape[2] // 4, 4, -1, 4).mean(axis=(3, 5))
        return [cells.repeat(2, axis=1), 0 * cells.repeat(4, axis=1)]

    spec = spec_of("textdet", ("maps", "similarity"), size, decoder={"shape": "rectangle", "threshold": 0.5})
    return Predictor(engine, tasks.make_decoder(spec), "text", passes=Passes(**passes))


class Blobs(Decoder):
    """A box around each bright region of the input, found after decoding."""

    metrics, views = ("coco",), TURNED

    def decode(self, outputs, frame):
        stats = cv2.connectedComponentsWithStats((outputs["input"][0] > 0.5).astype(np.uint8))[2][1:]
        boxes = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]) * np.tile(frame.scale, 2)
        return Sample("", instances=Instances.of(boxes=boxes, labels="bar", scores=np.ones(len(boxes))))


def box_detector(size=NATIVE, **passes):
    return Predictor(lambda x: [x], Blobs(spec_of("blobs", ("input",), size)), "boxes", passes=Passes(**passes))


def assert_boxes(result, boxes, tolerance):
    found = np.array(sorted(result.instances.boxes.tolist()))
    np.testing.assert_allclose(found, sorted(boxes), atol=tolerance)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(64, 700), st.sampled_from([1, 4, 8]))
def test_tiles_cover_the_input_and_stitch_back_exactly(columns, rows, side, stride):
    grid = Grid.over((32 * columns, 32 * rows), side, 32)
    whole = np.random.default_rng(0).random((1, 32 * rows // stride, 32 * columns // stride), np.float32)
    stitcher = Stitcher(grid, dict)
    for row, (top, bottom) in enumerate(grid.rows):
        for column, (left, right) in enumerate(grid.columns):
            assert max(right - left, bottom - top) <= side and left % 32 == top % 32 == 0
            part = whole[:, top // stride : bottom // stride, left // stride : right // stride]
            stitcher.add(column, row, {"map": part.copy()})
    assert np.array_equal(stitcher.maps["map"], whole)


def test_tiles_that_disagree_are_blended_and_their_edges_ignored():
    grid = Grid.over((448, 32), 256, 32)
    stitcher = Stitcher(grid, dict)
    for column, level in enumerate([0, 1]):
        planes = np.full((1, 32, 256), level, np.float32)
        planes[..., slice(0, 16) if column else slice(-16, None)] = 99
        stitcher.add(column, 0, {"map": planes})
    steps = np.diff(stitcher.maps["map"][0, 0])
    assert steps.min() >= 0 and steps.max() < 0.04 and steps.sum() == pytest.approx(1)


@pytest.mark.parametrize("passes", [{"tile": 64}, {"tile": 200}, {"tta": True}, {"tta": True, "tile": 128}], ids=str)
@pytest.mark.parametrize("size", [NATIVE, SizePolicy(side="long", size=640, pad=True)], ids=["native", "enlarged"])
def test_every_way_of_looking_gives_the_same_mask(size, passes):
    assert np.array_equal(segmenter(size=size, **passes)(picture()).semantic, picture()[..., 0] > 0)


def test_all_tiles_share_the_whole_pictures_levels():
    image = np.random.default_rng(0).integers(500, 540, (300, 400, 1)).astype(np.uint16)
    image[:60, :60] += 3000
    scaling = Scaling(colour="bands", channels=1, mode="percentile", mean=(0,), std=(1,))
    found = segmenter(lambda x: [x.clip(0, 1)], scaling=scaling, tile=96)(image).semantic
    assert found.sum() == found[:60, :60].sum() == 3600


def test_a_huge_picture_is_tiled_unasked():
    sides = []
    model = segmenter(lambda x: sides.extend(x.shape[2:]) or [x.copy()])
    image = picture([(700, 10, 2100, 1200)], (2500, 1300))
    assert np.array_equal(model(image).semantic, image[..., 0] > 0) and max(sides) <= 1024
    assert model.infer(image)[0]["sure"].dtype == np.uint8  # what validation holds


@pytest.mark.parametrize(("merge", "expected"), [("mean", [0, 1, 1]), ("max", [1, 1, 1]), ("gmean", [0, 0, 1])])
def test_merges(merge, expected):
    def constant(*values):
        return lambda x: [np.broadcast_to(np.resize(np.float32(values), x.shape[3]), x.shape).copy()]

    members = [segmenter(constant(0.6, 0.95, 0.6), merge=merge), segmenter(constant(0.1, 0.15, 0.5), merge=merge)]
    assert Ensemble(members, "ab")(np.zeros((1, 3), np.uint8)).semantic[0].tolist() == expected


def test_members_keep_their_own_sizes():
    members = [segmenter(size=SizePolicy(side="long", size=198, pad=True), tile=None), segmenter()]
    assert np.array_equal(Ensemble(members, "ab")(picture()).semantic, picture()[..., 0] > 0)


@pytest.mark.parametrize(
    ("other", "message"),
    [(text_detector, "segment and textdet"), (lambda: segmenter(classes=("x", "y")), "different classes")],
)
def test_unlike_models_are_refused(other, message):
    with pytest.raises(UserError, match=f"a and b cannot be an ensemble.*{message}"):
        Ensemble([segmenter(), other()], "ab")


@pytest.mark.parametrize("passes", [{"tile": 96}, {"tile": 160}, {"tta": True}, {"tta": True, "tile": 128}], ids=str)
@pytest.mark.parametrize("model", [text_detector, box_detector])
def test_objects_are_neither_split_nor_doubled(model, passes):
    assert_boxes(model(**passes)(picture()), BARS, 2)


def test_pieces_are_joined_where_the_whole_picture_is_too_large_to_look_at():
    model, boxes = box_detector(), [*BARS[::2], (90, 44, 390, 150)]
    model.decoder.largest_side = 128
    assert_boxes(model(picture(boxes)), boxes, 0)


@pytest.mark.parametrize("model", [text_detector, box_detector])
def test_tiles_keep_what_shrinking_would_lose(model):
    size, boxes = SizePolicy(side="long", size=128, pad=True), [(600, 404, 608, 412), (100, 100, 900, 300)]
    assert len(model(size)(picture(boxes, (2000, 500))).instances) == 1
    assert_boxes(model(size, tile=128)(picture(boxes, (2000, 500))), boxes, 16)


def test_a_recogniser_is_stretched_sideways_and_its_views_vote():
    shapes = []

    def engine(x):
        shapes.append(x.shape[2:])
        return [np.float32([[[0, 0.9, 0.1] if len(shapes) == 1 else [0, 0.4, 0.6]] * 4])]

    spec = spec_of("textrec", ("probabilities",), SizePolicy(side="height", size=32, multiple=4), classes=("a", "b"))
    model = Predictor(engine, tasks.make_decoder(spec), "words", passes=Passes(tta=True))
    assert model(picture([], (160, 64))).text == "b" and shapes == [(32, 80), (32, 64), (32, 100)]
    with pytest.raises(UserError, match="--tile does not apply"):
        Predictor(engine, model.decoder, "words", passes=Passes(tile=64))


def test_votes():
    readings = [("cot", 0.9), ("cat", 0.6), ("cat", 0.5)]
    winner = vote([Sample("", text=text, extras={"score": score}) for text, score in readings])
    assert (winner.text, winner.extras) == ("cat", {"score": 0.6})
    groups = [([[0, 0, 9, 9], [50, 0, 60, 9]], [0.7, 1]), ([[0, 0, 10, 9]], [0.8]), ([], [])]
    agreed = vote([Sample("", instances=Instances.of(boxes=boxes, scores=scores)) for boxes, scores in groups])
    assert agreed.instances.boxes.tolist() == [[0, 0, 10, 9]]
