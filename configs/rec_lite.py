"""A CTC recogniser of half a million parameters, shaped to train and run on a CPU."""

from ppsuite.tasks.textrec.settings import Agent, Augment, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

recipe = Recipe(
    data=Data(
        hint="It takes word crops (a path<TAB>text list, ICDAR's gt.txt, NAME.txt files, LMDB) or outlined text."
    ),
    network=Network(channels=(32, 64, 96), depths=(0, 1, 1), context="conv", layers=2, width=128),
    augment=Augment(warp="random", patches=3, radius=10),
    agent=Agent(channels=(8, 16, 32, 32, 16, 16)),  # the paper's agent would cost as much as this recogniser
    optimizer=Optimizer(name="muon", rate=4e-3, weight_decay=0.1, schedule="linear", warmup=0.02, hold=0.3),
    train=Train(steps=6000, batch_size=32, validations=5, clip_norm=5),
)
