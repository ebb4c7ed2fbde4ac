"""Outline the objects in photographs from a few dozen labelled ones, on an ImageNet backbone."""

from ppsuite.geometry.sizing import SizePolicy
from ppsuite.tasks.segment.settings import Augment, Decoding, Loss, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

recipe = Recipe(
    data=Data(
        hint="It takes pictures with VIA, labelme or COCO polygons, such as the balloon set in the releases of "
        "https://github.com/matterport/Mask_RCNN.",
        use_val_part=False,
    ),
    output="instances",
    network=Network(backbone="mobilenetv3_small", widths=(32, 48, 64)),
    pretrained="timm/mobilenetv3_small_100.lamb_in1k",
    size=SizePolicy(side="long", size=448, pad=True),
    augment=Augment(crop=224, scale=(0.45, 1.3), aspect=0.2, degrees=20, on_object=0.4, balance=0.2, restain=0.2),
    loss=Loss(rarity=0, contact=2),
    decoder=Decoding(threshold=0.8, min_area=32),
    optimizer=Optimizer(name="muon", rate=1e-3, weight_decay=0.05, schedule="linear", warmup=0.03),
    # A handful of held-out pictures cannot tell checkpoints apart.
    train=Train(epochs=200, batch_size=8, validations=2, keep="last", clip_norm=5),
)
