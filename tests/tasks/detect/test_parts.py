import numpy as np
import paddle
import pytest

from ppsuite import formats
from ppsuite.api.recipes import load_recipe, override
from ppsuite.errors import UserError
from ppsuite.geometry.sizing import Frame
from ppsuite.nn.backbones import build_backbone
from ppsuite.records import Dataset, Instances, Sample
from ppsuite.tasks.detect.decode import Decoder, class_map
from ppsuite.tasks.detect.step import Job
from ppsuite.tasks.detect.survey import choose_crop, choose_size


@pytest.fixture(scope="module")
def data(blocks):
    return formats.read(blocks, "boxes", "train")


def job_of(data, recipe="yolods_lite", **overrides):
    changes = {key.replace("__", "."): value for key, value in overrides.items()}
    return Job(override(load_recipe(recipe), {"size": 128, **changes}), data, None)


@pytest.mark.parametrize(("name", "count"), [("cspdarknet_n", 1_046_368), ("cspdarknet_s", 4_171_456)])
def test_the_backbones_have_the_parameters_of_yolov5(name, count):
    assert sum(p.size for p in build_backbone(name).parameters() if not p.stop_gradient) == count


@pytest.mark.parametrize("recipe", ["yolods_lite", "yolo_trash"])
@pytest.mark.parametrize(("heads", "outputs"), [("boxes", ("boxes", "scores")), ("masks", ("semantic",))])
def test_either_head_may_be_absent(data, recipe, heads, outputs):
    own = data.subset(sample for sample in data.samples if sample.has_semantic == (heads == "masks"))
    job = job_of(own, recipe, heads="auto", size=64)
    assert (job.spec.outputs, list(job.streams)) == (outputs, [heads])
    assert job_of(data, heads=heads).spec.outputs == outputs
    rng = np.random.default_rng(0)
    loss = sum(job.losses(heads, job.streams[heads].batch([0, 1], rng, 0), rng).values())
    loss.backward()
    assert np.isfinite(float(loss))
    assert job.network.backbone.parameters()[0].grad.abs().sum() > 0
    with pytest.raises(UserError, match="to learn from"):
        job_of(own, heads="masks" if heads == "boxes" else "boxes")


def test_untrained_boxes_sit_on_their_cells_in_the_order_that_assignment_counts(data):
    network = job_of(data, network__backbone="resnet18", network__neck="pan", network__width=16).network
    for head in network.box_heads:
        head.boxes.weight.set_value(paddle.zeros_like(head.boxes.weight))
    boxes = network(paddle.randn([2, 3, 64, 96]))[0].numpy()[1]
    cells = [(x + s / 2, y + s / 2, 2 * s) for s in (8, 16, 32) for y in range(0, 64, s) for x in range(0, 96, s)]
    assert boxes.tolist() == [[x - reach, y - reach, x + reach, y + reach] for x, y, reach in cells]


def test_negatives_stay_and_absent_classes_weigh_one(data):
    job = job_of(data)
    assert (len(job.streams["boxes"]), len(job.streams["masks"])) == (16, 12)
    ground, block = np.bincount(np.ravel([sample.semantic_map() for sample in data.samples if sample.has_semantic]))
    assert job.mask_balance == pytest.approx([1, (ground / block) ** 0.2, 1], rel=0.02)
    assert job.box_balance[2] == job.box_balance.min() == 1


@pytest.mark.parametrize("progress", [0, 0.95])
def test_augmented_boxes_and_masks_cover_their_blocks(data, progress):
    colour = {"brightness": 0, "saturation": 0, "hue": 0}
    job = job_of(data, "yolo_trash", heads="auto", network__backbone="lite", augment__colour=colour)
    sides, empty = set(), [len(sample.instances) for sample in job.streams["boxes"].samples.samples].index(0)
    for rng in map(np.random.default_rng, range(6)):
        batch = job.streams["boxes"].batch([0, empty, 2], rng, progress)
        sides.add(batch["images"].shape[2])
        redness = batch["images"][:, 0] - batch["images"][:, 2]
        for box, owner, label in zip(
            *(batch[key][~batch["ignore"]] for key in ("boxes", "owners", "labels")), strict=True
        ):
            left, top, right, bottom = box.round().astype(int)
            assert redness[owner, top:bottom, left:right].mean() * (1 - 2 * label) > 2
        assert progress == 0 or 1 not in batch["owners"]  # the empty picture, with no mosaic to fill it
        batch = job.streams["masks"].batch([0, 1], rng, progress)
        coloured = np.abs(batch["images"][:, 0] - batch["images"][:, 2]) > 1.8
        assert (coloured == (batch["masks"] == 1)).mean() > 0.98
    assert len(sides) > 1


@pytest.mark.parametrize(
    ("long_side", "small", "large", "size", "crop"),
    [(640, 40, 200, 320, 224), (480, 15, 60, 480, 224), (4000, 125, 3000, 640, 640), (6000, 12, 30, 1280, 224)],
)
def test_sizes_follow_the_objects(long_side, small, large, size, crop):
    found = Instances.of(boxes=[[0, 0, small, small], [0, 0, large, large]], labels=["small", "large"])
    samples = [Sample("a", width=long_side, height=100, instances=found), Sample("b", None, long_side, 9, found[:0])]
    assert (choose_size(samples, []), choose_crop(samples, size)) == (size, crop)


def test_the_map_is_cut_from_the_padding_and_enlarged():
    probabilities = np.zeros((3, 8, 8), np.float32)
    probabilities[0, :4, :3] = probabilities[2, :4, 3:] = probabilities[1, 5:] = 1
    indices = class_map(probabilities, Frame(original=(96, 42), resized=(32, 14), padded=(32, 32)))
    assert np.array_equal(indices, np.tile([0] * 36 + [2] * 60, (42, 1)))


def test_merging_by_hand(data):
    decoder = Decoder(job_of(data).spec.with_decoder(threshold=0.25))
    one = Instances.of(boxes=[[0, 0, 10, 10], [50, 0, 60, 10]], scores=[0.9, 0.6], labels="red")
    other = Instances.of(boxes=[[1, 0, 11, 10], [0, 0, 10, 10]], scores=[0.1, 0.9], labels=["red", "another model's"])
    merged = decoder.merge([Sample("", instances=found) for found in (one, other, one[:0])]).instances
    assert merged.labels.tolist() == ["red", "another model's"]
    assert np.allclose(merged.boxes, [[0.1, 0, 10.1, 10], [0, 0, 10, 10]])
    assert merged.scores == pytest.approx([1 / 3, 0.3])
    assert len(decoder.merge([Sample("", instances=one[:0])] * 2).instances) == 0


def test_labels_that_do_not_fit_the_model_are_named(data, caplog):
    decoder = Decoder(job_of(data, heads="boxes").spec)
    decoder.adapt_truth(Dataset([Sample("a", instances=Instances.of(boxes=[[0, 0, 5, 5]], labels="green"))]))
    assert "knows no green" in caplog.text
    with pytest.raises(UserError, match="gives boxes"):
        decoder.adapt_truth(data.subset(sample for sample in data.samples if sample.has_semantic))
