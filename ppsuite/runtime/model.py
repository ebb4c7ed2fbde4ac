"""What `ppsuite.load` returns: something to call on one picture, or to stream many through."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ppsuite.errors import ImageError, UserError
from ppsuite.parallel import run_ahead
from ppsuite.records import Dataset, Kind, Sample
from ppsuite.runtime.inputs import Input, samples_of
from ppsuite.runtime.prediction import Prediction

_HUGE_PIXELS = 30_000_000
_ONE_HUGE = threading.RLock()  # such pictures take turns, so that a folder of them needs little more memory than one


class Model(ABC):
    """A network or a pipeline of them. Several threads may call one model."""

    kind: Kind  #: the labels that score it
    metrics: tuple[str, ...]
    classes: tuple[str, ...] = ()
    semantic_classes: tuple[str, ...] = ()
    workers: int = 2  #: pictures in hand at once while streaming
    bands: int | None = None  #: that a picture must have, if it is not taken as grey or RGB
    pixel_size: float | None = None  #: the side of a pixel in real units, for measurements

    @abstractmethod
    def label(self, image: NDArray[Any]) -> Sample:
        """A nameless sample with what the model finds in these pixels."""

    def adapt_truth(self, truth: Dataset) -> Dataset:
        """Labels in the form that this model is scored on."""
        return truth

    def __call__(self, image: Input) -> Prediction:
        """The result for one picture: a path, bytes, a PIL image or an RGB array."""
        first, *more = islice(self._samples([image]), 2)
        if more:
            raise UserError(
                f"{image if isinstance(image, str | Path) else 'This'} holds several pictures: use .stream()."
            )
        return self._predict(first)

    def stream(
        self, inputs: Input | Iterable[Input], on_error: Callable[[ImageError], None] | None = None
    ) -> Iterator[Prediction]:
        """A result for each picture or page, in order. A bad picture raises, unless `on_error` takes it.

        >>> for result in model.stream(["scan.pdf", "photos"]):
        ...     print(result.name, result.page, len(result.instances))
        """
        single = isinstance(inputs, str | bytes) or not isinstance(inputs, Iterable) or getattr(inputs, "ndim", 4) < 4
        samples = self._samples([inputs] if single else inputs)  # type: ignore[arg-type, list-item]
        for future in run_ahead(ThreadPoolExecutor(self.workers), self._predict, samples, self.workers):
            try:
                result = future.result()
            except ImageError as error:
                if on_error is None:
                    raise
                on_error(error)
            else:
                yield result

    def _samples(self, inputs: Iterable[Input]) -> Iterator[Sample]:
        if self.bands is None or self.bands % 2:
            return samples_of(inputs)
        from ppsuite.runtime.dates import paired

        return paired(samples_of(inputs), self.bands)

    def _predict(self, sample: Sample) -> Prediction:
        image = sample.pixels()
        try:
            with _ONE_HUGE if image.shape[0] * image.shape[1] > _HUGE_PIXELS else nullcontext():
                found = self.label(image)
        except ImageError as error:
            raise ImageError(f"{sample.name or 'The image'}: {error}") from error
        result = Prediction(**vars(found), semantic_classes=self.semantic_classes, pixel_size=self.pixel_size)
        return replace(
            result,
            name=sample.name,
            path=sample.path,
            page=sample.page,
            as_stored=sample.as_stored,
            load_image=sample.load_image,
            image=image,
            width=image.shape[1],
            height=image.shape[0],
            extras={**found.extras, **{key: sample.extras[key] for key in ("id",) if key in sample.extras}},
        )
