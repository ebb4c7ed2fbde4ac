"""The bundled `text-rec`: real crops and synthetic words and lines in printable ASCII."""

from pathlib import Path

from ppsuite.synth import Synth
from ppsuite.tasks.textrec.settings import Augment, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

FONTS = {"skip_families": ["PT S", "Cantarell", "Vollkorn", "Cabin", "Inconsolata"]}  # kept for testing
DICTIONARY = "/usr/share/dict/words"  # Debian's wamerican; its words are long and rare

recipe = Recipe(
    data=Data(
        hint="It takes word crops or outlined text. Add more with sources='[{path: PATH, weight: 1}]'.", max_val=100
    ),
    characters=str(Path(__file__).with_name("printable_ascii.txt")),
    synth=(
        Synth(weight=4.5, printed=0.15, phrases=0.05, **FONTS),
        Synth(weight=1.5, printed=0.1, phrases=0, words=DICTIONARY, vary=True, **FONTS),
        Synth(weight=1.8, printed=1, phrases=1, damage=0.6, **FONTS),  # pages are read a line at a time
    ),
    network=Network(channels=(32, 64, 96), depths=(0, 1, 1), context="conv", layers=3, width=160, dropout=0),
    augment=Augment(warp="random", radius=6, share=0.5, damage=0.4),
    optimizer=Optimizer(name="muon", rate=3e-3, weight_decay=0.05, schedule="linear", warmup=0.01, hold=0.3),
    train=Train(steps=20000, batch_size=64, validations=8, clip_norm=5),
)
