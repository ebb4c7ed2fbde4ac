import numpy as np
import pytest
from safetensors.numpy import save_file

from ppsuite.errors import UserError
from ppsuite.framework import paddle
from ppsuite.nn.backbones import BACKBONES, build_backbone
from ppsuite.nn.network import weights_of


@pytest.mark.parametrize("name", BACKBONES)
def test_five_maps_with_the_stated_channels(name):
    backbone = build_backbone(name, inputs=5)
    shapes = [feature.shape[1:] for feature in backbone(paddle.randn([1, 5, 64, 96]))]
    assert shapes[-5:] == [[width, 32 >> level, 48 >> level] for level, width in enumerate(backbone.channels[-5:])]


@pytest.mark.parametrize(("name", "inputs"), [("resnet18", 3), ("resnet18", 1), ("resnet18", 8), ("resnet50", 3)])
def test_resnets_answer_a_grey_picture_as_paddles_own_do(tmp_path, name, inputs):
    theirs = getattr(paddle.vision.models, name)(num_classes=0, with_pool=False)
    renamed = {
        k.replace("_mean", "running_mean").replace("_variance", "running_var"): v for k, v in weights_of(theirs).items()
    }
    save_file(renamed, tmp_path / "model.safetensors")
    ours = build_backbone(name, inputs)
    ours.load_pretrained(str(tmp_path))
    theirs.eval()
    ours.eval()
    grey = paddle.randn([1, 1, 64, 64])
    wanted = theirs(grey.tile([1, 3, 1, 1])).numpy()
    assert np.abs(ours(grey.tile([1, inputs, 1, 1]))[-1].numpy() - wanted).max() < 1e-3 * wanted.max()


def test_weights_of_another_backbone_are_refused(tmp_path):
    save_file(weights_of(build_backbone("lite")), tmp_path / "lite.safetensors")
    with pytest.raises(UserError, match=r"lite.safetensors does not fit.*conv1.weight"):
        build_backbone("resnet18").load_pretrained(str(tmp_path / "lite.safetensors"))


def test_without_a_network_the_error_says_what_to_do(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match="pretrained=null"):
        build_backbone("resnet18").load_pretrained("ppsuite/not-in-any-cache")
