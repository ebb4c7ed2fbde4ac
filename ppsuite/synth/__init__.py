"""Rendered, labelled text: word crops, scenes and pages."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ppsuite.synth.settings import Synth

if TYPE_CHECKING:
    import numpy as np

    from ppsuite.records import Sample


def generator(settings: Synth) -> Callable[["np.random.Generator"], "Sample"]:
    """A maker of samples that depends on its random generator alone. It can be pickled and shared by threads.

    >>> sample = generator(Synth(kind="words"))(np.random.default_rng(0))
    >>> sample.image, sample.text
    """
    # Imported here, so that reading a recipe does not load the renderer.
    from ppsuite.synth.pages import page
    from ppsuite.synth.scenes import scene
    from ppsuite.synth.stock import Stock, draw
    from ppsuite.synth.words import word

    return partial(draw, {"words": word, "scenes": scene, "pages": page}[settings.kind], Stock(settings))
