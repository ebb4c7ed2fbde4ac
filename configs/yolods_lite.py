"""Boxes and a semantic map from one network of a million parameters, shaped to train and run on a CPU."""

from ppsuite.augment.colour import Jitter
from ppsuite.tasks.detect.settings import Augment, Loss, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

recipe = Recipe(
    data=Data(hint="It takes boxes, masks or both: a yolov5ds or Ultralytics YAML, Pascal VOC, COCO or labelme."),
    network=Network(backbone="lite", neck="pyramid", head_width=48, head_depth=1),
    size="auto",
    augment=Augment(
        crop="auto",
        mosaic=0.5,
        scale=(0.7, 1.4),
        aspect=0.2,
        translate=0,
        on_object=0.6,
        min_visible=0.7,  # how to treat a cut-off object is then learnt at true edges, from the labels
        colour=Jitter(brightness=0.35, contrast=0.2, saturation=0.4, hue=0.02),
    ),
    loss=Loss(masks=2),
    optimizer=Optimizer(name="muon", rate=4e-3, weight_decay=0.1, schedule="linear", warmup=0.02, hold=0.3),
    train=Train(epochs=150, batch_size=8, validations=4, clip_norm=10),
)
