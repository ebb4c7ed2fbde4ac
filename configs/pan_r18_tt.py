"""PANet with ResNet-18 on Total-Text, with the paper's settings."""

from ppsuite.geometry.sizing import SizePolicy
from ppsuite.tasks.textdet.settings import Augment, Decoding, Loss, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

recipe = Recipe(
    data=Data(
        path="data/total_text",
        hint=(
            "It wants Total-Text's layout: Images/Train and Images/Test, with Groundtruth/Polygon/Train and "
            "Groundtruth/Polygon/Test. Get it from https://github.com/cs-chan/Total-Text-Dataset"
        ),
    ),
    network=Network(backbone="resnet18", neck="fpem", width=128, fpems=2),
    pretrained="timm/resnet18.a1_in1k",
    size=SizePolicy(side="short", size=640, max_side=2560),
    augment=Augment(crop=640, scale=(0.7, 1.3)),
    loss=Loss(shrink=0.7),
    decoder=Decoding(threshold=0.87, shape="polygon", metric="deteval"),
    optimizer=Optimizer(name="adam", rate=1e-3, schedule="poly", warmup=0),
    train=Train(epochs=600, batch_size=16, validations=30),
)
