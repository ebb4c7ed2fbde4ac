"""What a recipe says about one source of synthetic text."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

SynthKind = Literal["words", "scenes", "pages"]
Share = Annotated[float, Field(ge=0, le=1)]
TextSize = Annotated[int, Field(ge=6, le=400)]


class Synth(BaseModel):
    """One source of rendered, labelled text.

    >>> Synth(kind="words", weight=2, chars="0123456789.", skip_families=["Lato"])
    """

    model_config = ConfigDict(extra="forbid")

    kind: SynthKind = "words"
    weight: float = Field(default=1.0, ge=0)  #: how often training draws from this source, beside the others
    fonts: Path | None = None  #: a font file or a folder of them; else the system's
    families: list[str] = []  #: use only fonts whose family name holds one of these
    skip_families: list[str] = []  #: leave out fonts whose family name holds one of these
    words: Path | None = None  #: a text file, one entry a line; else English words, numbers, dates and codes
    vary: bool = False  #: change the case of `words`, punctuate them and mix in numbers, dates and codes
    backgrounds: Path | None = None  #: a folder of pictures without text; else generated ones
    chars: str | None = Field(default=None, min_length=1)  #: all that labels may hold; else printable ASCII and `words`
    #: A word's height (32), a scene's side (512) or a page's (1024).
    size: int | None = Field(default=None, ge=16, le=4096)
    text_size: tuple[TextSize, TextSize] | None = None  #: font sizes in pixels: scenes (12, 110), pages (11, 36)
    printed: Share = 0.35  #: of words, those that look like print or a screen rather than a sign
    phrases: Share = 0.03  #: of words, those that are several with spaces between
    empty: Share = 0.06  #: of scenes, those with no text
    damage: Share = 0.8  #: of pictures, those that get blur, noise, uneven light or JPEG loss
