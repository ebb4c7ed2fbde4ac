"""Learn to Augment's recogniser: ASTER's ResNet, two BiLSTMs and an attention decoder, with the agent. For a GPU."""

from ppsuite.tasks.textrec.settings import Augment, Loss, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

recipe = Recipe(
    data=Data(
        hint="It takes word crops (a path<TAB>text list, ICDAR's gt.txt, NAME.txt files, LMDB) or outlined text."
    ),
    network=Network(
        blocks="aster",
        channels=(32, 64, 128, 256, 512),
        depths=(3, 4, 6, 6, 3),
        context="lstm",
        layers=2,
        width=512,
        head="attention",
    ),
    augment=Augment(warp="agent", patches=3, radius=10),
    loss=Loss(ctc=0.5, guide=1),
    optimizer=Optimizer(name="adamw", rate=1e-3, weight_decay=0.05, schedule="cosine", warmup=0.03),
    train=Train(steps=50000, batch_size=64, validations=10, clip_norm=5),
)
