"""From a recogniser's probabilities to text."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import UserError
from ppsuite.geometry.ctc import Character, read_greedily
from ppsuite.geometry.pages import mirrored
from ppsuite.geometry.sizing import Frame
from ppsuite.records import Dataset, Sample
from ppsuite.runtime import decoder
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.textrec.settings import Decoding

log = logging.getLogger(__name__)

_UPRIGHT_LEAD = 1.0  # two sure characters, as one on its side is easily taken for two


def is_tall(width: int, height: int) -> bool:
    """Whether a crop's text may run up or down."""
    return height > 1.25 * width


def as_words(dataset: Dataset) -> Dataset:
    """Word crops: the data set itself, or the straightened strips of its outlined text."""
    if all(sample.instances is None for sample in dataset.samples):
        return dataset
    from ppsuite import formats
    from ppsuite.curation.crops import word_crops

    return formats.require_sound(word_crops(replace(dataset, problems=[])))


class Decoder(decoder.Decoder):
    """Takes "probabilities", steps x classes. Class 0 is the blank or the end; `spec.classes` names the others."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.settings = Decoding.model_validate(spec.decoder)
        self.read_as = None if self.settings.chars is None else _limited_to(self.settings.chars, spec.classes)
        self.space = max((number for number, name in enumerate(spec.classes, 1) if name == " "), default=0)

    @property
    def metrics(self) -> tuple[str, ...]:
        return ("words",)

    def characters(self, outputs: decoder.Outputs, frame: Frame, faint_spaces: bool = False) -> list[Character]:
        """What was read, and at which steps. A CTC model's steps divide `frame.padded` evenly."""
        probabilities, ctc = outputs["probabilities"], self.settings.kind == "ctc"
        decoder.require_count(probabilities.shape[1] - 1, len(self.spec.classes), "characters")
        if ctc and not self.settings.read_padding:
            probabilities = probabilities[: math.ceil(len(probabilities) * frame.resized[0] / frame.padded[0])]
        return read_greedily(probabilities, ctc, self.read_as, self.space, faint_spaces)

    def decode(self, outputs: decoder.Outputs, frame: Frame) -> Sample:
        """The text, with the mean probability of its characters as extras["score"]."""
        characters = self.characters(outputs, frame)
        score = min(sum(character.probability for character in characters) / max(len(characters), 1), 1.0)
        text = mirrored("".join(self.spec.classes[character.number - 1] for character in characters).strip())
        return Sample("", text=text if score >= self.settings.threshold else "", extras={"score": score})

    def upright(
        self, image: NDArray[Any], run: Callable[[NDArray[Any]], tuple[decoder.Outputs, Frame]]
    ) -> NDArray[Any]:
        """A tall crop is a narrow letter, or a word that runs up or down: the turn that reads the most wins."""
        if not is_tall(image.shape[1], image.shape[0]):
            return image
        turns = [np.ascontiguousarray(np.rot90(image, quarters)) for quarters in (0, 1, 3)]
        evidence = [sum(character.probability - 0.5 for character in self.characters(*run(turn))) for turn in turns]
        evidence[0] += _UPRIGHT_LEAD
        return turns[int(np.argmax(evidence))]

    def adapt_truth(self, truth: Dataset) -> Dataset:
        return as_words(truth)


def _limited_to(chars: str, classes: Sequence[str]) -> NDArray[np.int32]:
    """The class that each counts for. A letter allowed only in its other case is read as that."""
    allowed = {name: number for number, name in enumerate(classes, 1) if name in set(chars)}
    if not allowed:
        raise UserError(f"The model can read none of the characters '{chars}'. It knows: {''.join(classes[:100])}")
    if missing := sorted(set(chars) - allowed.keys() - {" "}):
        log.warning("The model cannot read these characters: %s", " ".join(missing))
    return np.array([0, *(allowed.get(name, allowed.get(name.swapcase(), -1)) for name in classes)], np.int32)
