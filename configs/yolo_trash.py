"""Boxes of ten kinds of litter from COCO-format labels, at 1024 pixels with mosaic and multi-scale training.

All of the data:  ppsuite train yolo_trash --data dataset/train.json data.val_fraction=0
One fold:         ppsuite data folds dataset/train.json --out dataset
                  ppsuite train yolo_trash --data dataset/cv_train_1.json --val dataset/cv_val_1.json
"""

from ppsuite.tasks.detect.settings import Augment, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

recipe = Recipe(
    data=Data(
        path="data/trash/train.json",
        hint="It wants a COCO JSON file beside the pictures that it names. `ppsuite data folds` makes folds.",
    ),
    network=Network(backbone="cspdarknet_s", neck="pan", width=128, head_width=128, head_depth=2),
    heads="boxes",
    size=1024,
    augment=Augment(mosaic=1, multi_scale=0.25, scale=(0.5, 1.5), flip=0.5, flip_vertical=0.5),
    optimizer=Optimizer(name="adamw", rate=1e-3, weight_decay=0.05, warmup=0.03, final=0.05),
    train=Train(epochs=100, batch_size=4, accumulate=4, validations=20, clip_norm=10),
)
