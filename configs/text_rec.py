"""The bundled `text-rec`: real crops and synthetic words and lines in printable ASCII."""

from pathlib import Path

from ppsuite.synth import Synth
from ppsuite.tasks.textrec.settings import Augment, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

STOCK = {
    "words": "/usr/share/dict/words",  # Debian's wamerican
    "vary": True,
    "skip_families": ["PT S", "Cantarell", "Vollkorn", "Cabin", "Inconsolata"],  # kept for testing
}

recipe = Recipe(
    data=Data(
        hint="It takes word crops or outlined text. Add more with sources='[{path: PATH, weight: 1}]'.", max_val=100
    ),
    characters=str(Path(__file__).with_name("printable_ascii.txt")),
    synth=(Synth(kind="words", weight=7, printed=0.3, phrases=0.04, **STOCK),),
    network=Network(channels=(32, 64, 96), depths=(0, 1, 1), context="conv", layers=3, width=160, dropout=0),
    augment=Augment(warp="random", radius=6, share=0.5, damage=0.4),
    optimizer=Optimizer(name="muon", rate=3e-3, weight_decay=0.05, schedule="linear", warmup=0.01, hold=0.3),
    train=Train(steps=16000, batch_size=64, validations=8, clip_norm=5),
)
