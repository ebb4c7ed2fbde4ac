"""The bundled `text-det`: `pan_lite` on photographs mixed with synthetic scenes and pages."""

from ppsuite.augment.colour import Jitter
from ppsuite.geometry.sizing import SizePolicy
from ppsuite.synth import Synth
from ppsuite.tasks.textdet.settings import Augment, Decoding, Loss, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

KEPT_FOR_TESTING = ["PT S", "Cantarell", "Vollkorn", "Cabin", "Inconsolata"]

recipe = Recipe(
    data=Data(
        hint="It takes pictures with outlined text. Add more with sources='[{path: PATH, weight: 1}]'.", max_val=100
    ),
    synth=(
        Synth(kind="scenes", weight=0.22, size=320, text_size=(12, 90), empty=0.15, skip_families=KEPT_FOR_TESTING),
        Synth(kind="pages", weight=0.33, size=384, text_size=(14, 32), skip_families=KEPT_FOR_TESTING),
    ),
    network=Network(backbone="lite", neck="pyramid"),
    size=SizePolicy(side="short", size=512, max_side=2048),
    augment=Augment(
        crop=224,
        scale=(0.6, 1.4),
        aspect=0.15,
        flip=0,
        degrees=12,
        on_text=0.8,
        colour=Jitter(brightness=0.3, contrast=0.3, saturation=0.5, hue=0.5, invert=0.1),
    ),
    loss=Loss(shrink=0.55, stride=4, pooled=True, kernel=1, similarity=0.25, cross_entropy=1),
    decoder=Decoding(threshold=0.76, kernel_share=0.5, max_distance=3, min_area=16, choose_scale=True),
    optimizer=Optimizer(name="muon", rate=4e-3, weight_decay=0.05, schedule="linear", warmup=0.02, hold=0.3),
    train=Train(steps=14000, batch_size=16, validations=8, clip_norm=5),
)
