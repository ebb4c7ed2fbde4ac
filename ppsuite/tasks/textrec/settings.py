"""The settings of a text recogniser."""

from typing import Literal

from ppsuite.settings import Fraction, Settings


class Decoding(Settings):
    """From probabilities to text."""

    kind: Literal["ctc", "attention"] = "ctc"
    threshold: Fraction = 0.0  #: a reading with a lower score gives no text
    chars: str | None = None  #: all that may be read
    read_padding: bool = False  #: also take the CTC steps past the picture's right edge, as PP-OCR's models need
