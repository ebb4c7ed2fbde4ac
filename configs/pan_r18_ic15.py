"""PANet with ResNet-18 on ICDAR 2015, with the paper's settings."""

from ppsuite.geometry.sizing import SizePolicy
from ppsuite.tasks.textdet.settings import Augment, Decoding, Loss, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

recipe = Recipe(
    data=Data(
        path="data/icdar2015",
        hint=(
            "It wants ICDAR 2015's layout: ch4_training_images with ch4_training_localization_transcription_gt, and "
            "ch4_test_images with Challenge4_Test_Task1_GT. Get it from https://rrc.cvc.uab.es/?ch=4"
        ),
    ),
    network=Network(backbone="resnet18", neck="fpem", width=128, fpems=2),
    pretrained="timm/resnet18.a1_in1k",
    size=SizePolicy(side="short", size=736, max_side=2560),
    augment=Augment(crop=736, scale=(0.7, 1.3), aspect=0.1),
    loss=Loss(shrink=0.5),
    decoder=Decoding(threshold=0.85, shape="rectangle", metric="icdar15"),
    optimizer=Optimizer(name="adam", rate=1e-3, schedule="poly", warmup=0),
    train=Train(epochs=600, batch_size=16, validations=30),
)
