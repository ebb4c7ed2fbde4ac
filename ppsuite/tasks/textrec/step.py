"""What text recognition hands to the trainer."""

import logging
import math

import editdistance
import numpy as np
from numpy.typing import NDArray
from paddle import Tensor

from ppsuite import synth
from ppsuite.drawing import draw
from ppsuite.geometry.ctc import read_greedily
from ppsuite.geometry.pages import mirrored
from ppsuite.images import to_rgb8
from ppsuite.records import Dataset, Sample
from ppsuite.runtime.spec import ModelSpec
from ppsuite.synth.stock import Stock
from ppsuite.tasks.textrec import settings
from ppsuite.tasks.textrec.agent import Agent, harden
from ppsuite.tasks.textrec.alphabet import read_characters
from ppsuite.tasks.textrec.loss import recognition_losses
from ppsuite.tasks.textrec.network import build
from ppsuite.tasks.textrec.sources import Limits, Words
from ppsuite.tasks.textrec.targets import Crops, groups
from ppsuite.training import job
from ppsuite.training.batches import Batch, Renderer
from ppsuite.training.data import read_source
from ppsuite.training.export import dygraph_engine

log = logging.getLogger(__name__)


class Job(job.Job):
    def __init__(self, recipe: settings.Recipe, data: Dataset, init: ModelSpec | None) -> None:
        self.recipe = recipe = recipe if init is None else _following(recipe, init)
        given = None if recipe.characters is None else read_characters(recipe.characters)
        limits = Limits(recipe.network, recipe.size, recipe.scaling, None if given is None else frozenset(given))
        sources = [source for source in recipe.sources if source.weight]
        room = recipe.data.cache_gb / (1 + len(sources))
        real = [Words(data, str(recipe.data.path), limits, room)]
        real += [Words(read_source(source, "words"), source.path, limits, room) for source in sources]
        others: list[tuple[Words | Renderer, float]] = [*zip(real[1:], (s.weight for s in sources), strict=True)]

        found = set(init.classes if init else ()).union(*(words.characters for words in real))
        longest = max(settings.LEAST_ATTENTION_STEPS, *(words.longest for words in real))
        for rendered in recipe.synth:
            if rendered.weight:
                rendered = _within(rendered, recipe, given)
                found |= Stock(rendered).allowed
                others.append((synth.generator(rendered), rendered.weight))

        self.spec = _describe(recipe, given or sorted(found), longest)
        log.info("%d characters: %s", len(self.spec.classes), "".join(self.spec.classes[:120]))
        self.network = build(self.spec)
        self.streams = {"words": Crops(real[0], others, self.spec, recipe.augment)}
        self.agent = None
        if recipe.augment.warp == "agent":
            self.agent = Agent(recipe.agent.channels, recipe.augment.patches)
            self.helpers = {"agent": (self.agent, recipe.agent.optimizer)}

    def losses(self, stream: str, batch: Batch, rng: np.random.Generator) -> dict[str, Tensor]:
        terms = {}
        if self.agent is not None:
            batch, terms["agent"] = harden(self.agent, batch, self.recipe.augment, self.edit_distances, rng)
        return {**recognition_losses(self.network, batch, self.recipe.loss), **terms}

    def edit_distances(self, batch: Batch) -> NDArray[np.int64]:
        """Between each row's label and what the recogniser reads there."""
        engine, ctc = dygraph_engine(self.network), self.recipe.network.head == "ctc"
        self.network.eval()
        read = [engine(np.ascontiguousarray(batch["images"][rows, ..., :width]))[0] for rows, width in groups(batch)]
        self.network.train()
        distances = []
        for row, probabilities in enumerate(row for group in read for row in group):
            steps = math.ceil(batch["widths"][row] / settings.STRIDE) if ctc else None
            numbers = [character.number for character in read_greedily(probabilities[:steps], ctc)]
            distances.append(editdistance.eval(numbers, batch["labels"][row, : batch["lengths"][row]].tolist()))
        return np.array(distances)

    def pictures(self, stream: str, batch: Batch) -> list[NDArray[np.uint8]]:
        """Each crop above its label. An agent's warps come later, and are not shown."""
        pictures = []
        for planes, width, label in zip(batch["images"], batch["widths"], batch["labels"], strict=True):
            text = mirrored("".join(self.spec.classes[number - 1] for number in label if number))
            image = to_rgb8(planes[..., :width].transpose(1, 2, 0))
            pictures.append(np.asarray(draw(Sample("", image=image, text=text))))
        return pictures


def _following(recipe: settings.Recipe, init: ModelSpec) -> settings.Recipe:
    """The recipe with the input that a model's weights were trained on."""
    taken = {"size": init.size, "scaling": init.scaling}
    if changed := [key for key, value in taken.items() if value != getattr(recipe, key)]:
        log.info("Taken from %s in place of the recipe's: %s", recipe.init, ", ".join(changed))
    return recipe.changed(**taken)


def _within(source: synth.Synth, recipe: settings.Recipe, characters: list[str] | None) -> synth.Synth:
    """A synthetic source at the model's height, which writes nothing that the character set lacks."""
    chars = source.chars
    if characters is not None:
        chars = "".join(char for char in characters if chars is None or char in chars)
    return source.model_copy(update={"chars": chars, "size": source.size or recipe.size.size})


def _describe(recipe: settings.Recipe, characters: list[str], longest: int) -> ModelSpec:
    network = recipe.network
    if network.head == "attention":
        network = network.changed(max_length=network.max_length or longest)
    return ModelSpec(
        task=recipe.task,
        network=network.model_dump(),
        size=recipe.size,
        scaling=recipe.scaling,
        outputs=("probabilities",),
        decoder=settings.Decoding(kind=network.head).model_dump(),
        classes=tuple(characters),
    )
