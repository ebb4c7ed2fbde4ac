import importlib.util

import numpy as np
import paddle
import pytest

from ppsuite.errors import UserError
from ppsuite.nn.backbones import build_backbone
from ppsuite.nn.network import weights_of
from ppsuite.records import Dataset, Instances, Sample
from ppsuite.tasks.segment.borrowed import BinMeans
from ppsuite.tasks.segment.settings import Augment, Network, Recipe
from ppsuite.tasks.segment.step import Job
from ppsuite.weights import write_arrays

needs_paddleseg = pytest.mark.skipif(not importlib.util.find_spec("paddleseg"), reason="paddleseg is not installed")


def job_for(network, output="semantic", classes=("a", "b"), bands=3):
    rng = np.random.default_rng(0)
    found = Instances.of(labels=classes, boxes=[[4 + 20 * i, 4, 24 + 20 * i, 40] for i in range(len(classes))])
    sample = Sample("a", None, 70, 50, found, image=rng.integers(0, 200, (50, 70, bands), np.uint8))
    recipe = Recipe(output=output, network=network, augment=Augment(crop=64))
    return Job(recipe, Dataset([sample], list(classes)), None)


def backward(job):
    rng = np.random.default_rng(0)
    batch = job.streams["crops"].batch([0, 0], rng, 0)
    assert [picture.shape for picture in job.pictures("crops", batch)] == [(64, 64, 3)] * 2
    sum(job.losses("crops", batch, rng).values()).backward()
    return [p.grad is not None and np.isfinite(p.grad.numpy()).all() for p in job.network.parameters() if p.trainable]


@pytest.mark.parametrize(
    ("network", "output", "classes", "bands", "planes"),
    [
        (Network(widths=(8, 16, 16)), "semantic", "a", 8, 1),
        (Network(backbone="lite", widths=(16, 16, 16)), "semantic", "ab", 3, 3),
        (Network(backbone="lite", widths=(16, 16, 16, 16)), "instances", "ab", 5, 4),
        (Network(backbone="mobilenetv3_small", widths=(16, 16)), "overlapping", "ab", 3, 2),
        (Network(name="ternausnet"), "instances", "a", 4, 2),
    ],
)
def test_every_weight_learns_and_maps_are_full_size(network, output, classes, bands, planes):
    job = job_for(network, output, tuple(classes), bands)
    assert all(backward(job))
    job.network.eval()
    (maps,) = job.network.infer(paddle.randn([1, bands, 32, 96]))
    assert maps.shape == [1, planes, 32, 96] and 0 <= maps.min() <= maps.max() <= 1
    if network.name == "ternausnet":  # the published model's count, plus a fourth band and a second output
        assert sum(p.size for p in job.network.parameters()) == 22_927_393 + 64 * 9 + 33


def test_vgg_loads_published_names_and_takes_more_bands(tmp_path):
    peer = paddle.vision.models.vgg11(num_classes=0, with_pool=False)
    write_arrays(tmp_path / "model.safetensors", weights_of(peer))
    ours = build_backbone("vgg11", 4)
    ours.load_pretrained(str(tmp_path))
    grey = paddle.randn([1, 1, 32, 32])
    np.testing.assert_allclose(ours(grey.tile([1, 4, 1, 1]))[-1], peer(grey.tile([1, 3, 1, 1])), rtol=1e-3, atol=1e-3)


def test_mobilenet_agrees_with_paddles():
    peer, ours = (
        paddle.vision.models.mobilenet_v3_small(num_classes=0, with_pool=False),
        build_backbone("mobilenetv3_small"),
    )
    for layer in peer.sublayers():
        if hasattr(layer, "_epsilon"):
            layer._epsilon = 1e-5
    for theirs, own in zip(peer.state_dict().values(), ours.state_dict().values(), strict=True):
        own.set_value(theirs)
    x = paddle.randn([2, 3, 64, 96])
    np.testing.assert_allclose(ours(x)[-1], peer(x), atol=2e-3)


@pytest.mark.parametrize(("bins", "shape"), [(2, (7, 9)), (4, (2, 3)), ((3, 6), (12, 13))])
def test_bin_means_are_adaptive_pooling(bins, shape):
    x = paddle.randn([2, 3, *shape])
    np.testing.assert_allclose(BinMeans(bins)(x), paddle.nn.functional.adaptive_avg_pool2d(x, bins), atol=1e-5)


@needs_paddleseg
def test_deeplab_trains():
    options = {"backbone_indices": [0, 3]}
    job = job_for(Network(name="paddleseg", model="DeepLabV3P", backbone="ResNet18_vd", options=options))
    assert all(backward(job))


@needs_paddleseg
def test_paddleseg_backbones_take_pretrained_weights(tmp_path):
    network = job_for(Network(name="paddleseg", model="PPLiteSeg", backbone="STDC1")).network
    weights = {name: value + 0.001 for name, value in weights_of(network.model.backbone).items()}
    write_arrays(tmp_path / "stdc.safetensors", weights)
    network.backbone.load_pretrained(str(tmp_path / "stdc.safetensors"))
    assert all(np.array_equal(weights[name], value) for name, value in weights_of(network.model.backbone).items())


@needs_paddleseg
@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"model": "PPLiteSig"}, "PaddleSeg model"),
        ({"model": "PPLiteSeg"}, "network.backbone"),
        ({"model": "UNet", "options": {"pretrained": "weights.pdparams"}}, "pretrained=FILE"),
    ],
)
def test_paddleseg_mistakes_are_explained(fields, message):
    with pytest.raises(UserError, match=message):
        job_for(Network(name="paddleseg", **fields))
