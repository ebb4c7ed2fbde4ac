"""PANet with ResNet-18 on CTW1500, with the paper's settings."""

from ppsuite.geometry.sizing import SizePolicy
from ppsuite.tasks.textdet.settings import Augment, Decoding, Loss, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

recipe = Recipe(
    data=Data(
        path="data/ctw1500",
        hint=(
            "It wants CTW1500's layout: train/text_image with train/text_label_curve, and test/text_image with "
            "test/text_label_circum. Get it from https://github.com/Yuliang-Liu/Curve-Text-Detector"
        ),
    ),
    network=Network(backbone="resnet18", neck="fpem", width=128, fpems=2),
    pretrained="timm/resnet18.a1_in1k",
    size=SizePolicy(side="short", size=640, max_side=2560),
    augment=Augment(crop=640, scale=(0.7, 1.3)),
    loss=Loss(shrink=0.7),
    decoder=Decoding(threshold=0.88, shape="polygon", metric="ctw1500"),
    optimizer=Optimizer(name="adam", rate=1e-3, schedule="poly", warmup=0),
    train=Train(epochs=600, batch_size=16, validations=30),
)
