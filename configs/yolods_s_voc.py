"""YOLOv5s with a box head and a mask head on Pascal VOC, with the settings of yolov5ds."""

from ppsuite.tasks.detect.settings import Augment, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

recipe = Recipe(
    data=Data(
        path="data/VOCdevkit/VOC2012",
        hint=(
            "It wants Pascal VOC's layout (JPEGImages, Annotations, SegmentationClass and ImageSets), or a yolov5ds "
            "YAML with train, val, road_seg_train and road_seg_val."
        ),
    ),
    network=Network(backbone="cspdarknet_s", neck="pan", width=128, head_width=256, head_depth=2),
    size=512,
    augment=Augment(mosaic=1, scale=(0.5, 1.5), translate=0.1, flip=0.5),
    optimizer=Optimizer(name="sgd", rate=0.01, momentum=0.937, weight_decay=5e-4, warmup=0.01, final=0.1),
    train=Train(epochs=300, batch_size=8, accumulate=8, validations=30, clip_norm=10),
)
