"""The crops that a recogniser learns from, checked before training."""

import logging
import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from ppsuite import formats
from ppsuite.errors import UserError
from ppsuite.geometry.sizing import SizePolicy, resize
from ppsuite.progress import track
from ppsuite.records import Dataset, Problem, Sample
from ppsuite.runtime.scaling import Scaling
from ppsuite.tasks.textrec.alphabet import ctc_steps
from ppsuite.tasks.textrec.decode import as_words, is_tall
from ppsuite.tasks.textrec.settings import MOST_ATTENTION_STEPS, STRIDE, Network
from ppsuite.training.batches import SampleCache

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    """What a model can be taught."""

    network: Network
    size: SizePolicy
    scaling: Scaling
    characters: Collection[str] | None  #: None while they are still to be taken from the labels

    def fault(self, text: str, width: int) -> tuple[str, str] | None:
        """A code and a reason, if this label cannot be learnt from a crop of this width at the model's height."""
        if not text:
            return "empty-label", "is empty"
        if self.characters is not None and (others := sorted(set(text).difference(self.characters))):
            return "unknown-character", f"holds {''.join(others)!r}, which the character set lacks"
        if self.network.head == "attention":
            most = self.network.max_length or MOST_ATTENTION_STEPS
            if len(text) > most:
                return "label-too-long", f"has {len(text)} characters, and network.max_length allows {most}"
        elif (needed := ctc_steps(text)) > (steps := math.ceil(width / STRIDE)):
            return "label-too-long", f"cannot fit: it needs {needed} steps, and a crop of this shape gives {steps}"
        return None


def fitted(sample: Sample, size: SizePolicy, scaling: Scaling, may_turn: bool = True) -> Sample:
    """A crop in the model's colours and height. One whose text runs up or down is laid on its side, as "turned"."""
    image, text = scaling.conform(sample.pixels()), " ".join((sample.text or "").split())
    height, width = image.shape[:2]
    # Upright letters are seldom under a fifth as wide as they are high.
    turned = may_turn and is_tall(width, height) and len(text) > 1 and height * len(text) > 5 * width
    if turned:
        image, height, width = np.ascontiguousarray(np.rot90(image)), width, height
    image = resize(image, size.frame(width, height).resized)
    return Sample(sample.name, image=image, text=text, extras={"turned": turned})


class Words:
    """One data set's usable crops. All are read once here, so that every fault is named before training."""

    def __init__(self, dataset: Dataset, name: str, limits: Limits, gigabytes: float) -> None:
        words = as_words(dataset)
        self.cache = SampleCache(words.samples, gigabytes, partial(fitted, size=limits.size, scaling=limits.scaling))
        self.usable: list[int] = []
        self.characters: set[str] = set()
        self.longest = 0
        problems, turned = [], 0
        for index, sample in enumerate(track(words.samples, len(words))):
            crop = self.cache[index]
            text = crop.text or ""
            if fault := limits.fault(text, crop.pixels().shape[1]):
                message = f"the label {text[:60]!r} of {sample.name} {fault[1]}; skipped."
                problems.append(Problem(sample.origin or name, fault[0], message))
                continue
            self.usable.append(index)
            self.characters.update(text)
            self.longest, turned = max(self.longest, len(text)), turned + crop.extras["turned"]
        if not self.usable:
            cause = f" {problems[0]}" if problems else " Its outlines need their texts."
            raise UserError(f"{name} has no words that this recogniser can learn.{cause}")
        formats.require_sound(Dataset([], problems=problems))
        log.info("%s: %d crops%s", name, len(self), f", of which {turned} are tall and get turned" if turned else "")

    def __len__(self) -> int:
        return len(self.usable)

    def __getitem__(self, index: int) -> Sample:
        return self.cache[self.usable[index]]
