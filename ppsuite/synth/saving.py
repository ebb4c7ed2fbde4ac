"""Rendering a data set into a folder."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

from ppsuite import formats
from ppsuite.errors import unknown
from ppsuite.files import require_empty, whole_folder
from ppsuite.images import write_image
from ppsuite.records import Dataset
from ppsuite.synth import Synth, generator

#: For each kind: the default count, the label format and the pictures' extension.
_OUTPUTS = {"words": (1000, "words", ".png"), "scenes": (100, "paddleocr", ".jpg"), "pages": (100, "paddleocr", ".png")}


def save(kind: str, out: Path, count: int | None = None, seed: int = 0, **options: Any) -> dict[str, Any]:
    """Write pictures and labels, whole or not at all, and say what was made. `options` are fields of `Synth`.

    Only the labels are held in memory. A picture depends on the seed and its number, not on the count.
    """
    if (kind := kind.lower()) not in _OUTPUTS:
        raise unknown("kind", kind, _OUTPUTS)
    default, label_format, suffix = _OUTPUTS[kind]
    require_empty(out)
    make = generator(Synth.model_validate({"kind": kind, **options}))
    samples = []
    with whole_folder(out) as folder:
        numbers = range(count or default)
        for number in track(numbers, "Rendering", console=Console(stderr=True), disable=not sys.stderr.isatty()):
            sample = make(np.random.default_rng([seed, number]))
            name = f"images/{sample.name}_{number:07}{suffix}"
            write_image(folder / name, sample.pixels(), quality=95)
            samples.append(replace(sample, name=name, image=None))
        formats.write(Dataset(samples), folder, label_format)
    words = sum(1 if sample.instances is None else len(sample.instances) for sample in samples)
    return {"kind": kind, "out": out, "images": len(samples), "words": words, "format": label_format, "seed": seed}
