"""TernausNet: a U-Net of 23 million parameters on ImageNet VGG-11. It wants a GPU."""

from ppsuite.tasks.segment.settings import Augment, Loss, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

recipe = Recipe(
    data=Data(hint="It takes folders of images and masks, VOC or PaddleSeg lists, or labelme, VIA or COCO polygons."),
    network=Network(name="ternausnet"),
    pretrained="timm/vgg11.tv_in1k",
    augment=Augment(crop=256),
    loss=Loss(rarity=0),
    optimizer=Optimizer(name="adam", rate=1e-4),
    train=Train(epochs=100, batch_size=4, clip_norm=5),
)
