"""Give every pixel one of many classes, in pictures of any size, depth and number of bands."""

from ppsuite.tasks.segment.settings import Augment, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

recipe = Recipe(
    data=Data(hint="It takes folders of images and masks, VOC or PaddleSeg lists, or labelme, VIA or COCO polygons."),
    network=Network(backbone="lite", widths=(32, 32, 48, 64)),
    augment=Augment(crop=192, scale=(0.6, 1.4)),
    optimizer=Optimizer(name="muon", rate=4e-3, weight_decay=0.05, schedule="linear", hold=0.3),
    train=Train(epochs=100, batch_size=8, validations=2, clip_norm=5),
)
