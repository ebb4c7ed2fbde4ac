"""Word accuracy and character error rate of a recogniser."""

import unicodedata
from typing import Any

import editdistance

from ppsuite.records import Dataset, Sample


def alphanumeric(text: str) -> str:
    """Letters and digits of any script, in one case. Vowel signs and accents stay: they tell words apart.

    >>> alphanumeric("Café No. 5!")
    'caféno5'
    """
    composed = unicodedata.normalize("NFC", text.casefold())
    return "".join(letter for letter in composed if unicodedata.category(letter)[0] in "LNM")


class Words:
    """`accuracy` compares `alphanumeric` forms, as the benchmarks do; `exact` and `cer` take texts as written."""

    def __init__(self, truth: Dataset) -> None:
        self.words = self.alike = self.exact = self.edits = self.characters = 0

    def update(self, truth: Sample, predicted: Sample) -> None:
        if truth.text is None:
            return
        true, read = (unicodedata.normalize("NFC", text) for text in (truth.text, predicted.text or ""))
        self.words += 1
        self.alike += alphanumeric(true) == alphanumeric(read) if alphanumeric(true) else true == read
        self.exact += true == read
        self.edits += editdistance.eval(true, read)
        self.characters += len(true)

    def summary(self) -> dict[str, Any]:
        words = max(self.words, 1)
        cer = min(self.edits / max(self.characters, 1), 1.0)
        return {"accuracy": self.alike / words, "exact": self.exact / words, "cer": cer}
