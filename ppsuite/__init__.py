"""OCR, segmentation and detection on PaddlePaddle.

>>> run = ppsuite.train("pan_lite", data="total_text", minutes=30)
>>> ppsuite.load(run)("sign.jpg").draw().save("seen.jpg")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ppsuite.errors import ImageError, RunError, UserError

if TYPE_CHECKING:
    from ppsuite.api.evaluation import evaluate
    from ppsuite.api.exporting import export
    from ppsuite.api.loading import load
    from ppsuite.api.training import train

__version__ = "0.1.0"
__all__ = ["ImageError", "RunError", "UserError", "evaluate", "export", "load", "train"]

_HOMES = {"evaluate": "evaluation", "export": "exporting", "load": "loading", "train": "training"}


def __getattr__(name: str) -> Any:
    """The calls are imported on first use, so that `import ppsuite` and `ppsuite --help` are instant."""
    if name not in _HOMES:
        raise AttributeError(f"module 'ppsuite' has no attribute '{name}'")
    return getattr(import_module(f"ppsuite.api.{_HOMES[name]}"), name)
