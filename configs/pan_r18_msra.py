"""PANet with ResNet-18 on MSRA-TD500, with the paper's settings."""

from ppsuite.geometry.sizing import SizePolicy
from ppsuite.tasks.textdet.settings import Augment, Decoding, Loss, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

recipe = Recipe(
    data=Data(
        path="data/MSRA-TD500",
        hint=(
            "It wants MSRA-TD500's layout: train and test, with a .gt file beside each picture. "
            "Get it from the IAPR TC11 data set list, http://www.iapr-tc11.org"
        ),
    ),
    network=Network(backbone="resnet18", neck="fpem", width=128, fpems=2),
    pretrained="timm/resnet18.a1_in1k",
    size=SizePolicy(side="short", size=736, max_side=2560),
    augment=Augment(crop=736, scale=(0.7, 1.3)),
    loss=Loss(shrink=0.7),
    decoder=Decoding(threshold=0.86, shape="rectangle", metric="icdar15"),
    optimizer=Optimizer(name="adam", rate=1e-3, schedule="poly", warmup=0),
    train=Train(epochs=600, batch_size=16, validations=30),
)
