"""`rec_lite` for any printable ASCII text: `--data` mixed with synthetic words in the system's fonts."""

from ppsuite.synth import Synth
from ppsuite.tasks.textrec.settings import Augment, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

recipe = Recipe(
    data=Data(hint="It takes word crops or outlined text. Add more with sources='[{path: PATH, weight: 1}]'."),
    synth=(Synth(kind="words", weight=4),),
    network=Network(channels=(32, 64, 96), depths=(0, 1, 1), context="conv", layers=2, width=160, dropout=0),
    augment=Augment(warp="random", radius=5, share=0.5, damage=0.3),
    optimizer=Optimizer(name="muon", rate=4e-3, weight_decay=0.05, schedule="linear", warmup=0.02, hold=0.3),
    train=Train(steps=30000, batch_size=48, validations=5, clip_norm=5),
)
