"""A text detector of a million parameters, shaped to train and run on a CPU."""

from ppsuite.augment.colour import Jitter
from ppsuite.geometry.sizing import SizePolicy
from ppsuite.tasks.textdet.settings import Augment, Decoding, Loss, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

recipe = Recipe(
    data=Data(hint="It takes pictures with outlined text: PPOCRLabel, ICDAR 2015, Total-Text, CTW1500 or MSRA-TD500."),
    network=Network(backbone="lite", neck="pyramid"),
    size=SizePolicy(side="short", size=512, max_side=2048),
    augment=Augment(
        crop=224,
        scale=(0.55, 1.3),
        aspect=0.15,
        flip=0,
        degrees=15,
        on_text=0.85,
        colour=Jitter(brightness=0.3, contrast=0.3, saturation=0.5, hue=0.5, invert=0.1),
    ),
    loss=Loss(shrink=0.55, stride=4, pooled=True, kernel=1, similarity=0.25, cross_entropy=1),
    decoder=Decoding(threshold=0.76, kernel_share=0.5, max_distance=3, min_area=64),
    optimizer=Optimizer(name="muon", rate=4e-3, weight_decay=0.05, schedule="linear", warmup=0.02, hold=0.3),
    train=Train(epochs=150, batch_size=16, validations=4, clip_norm=5),
)
