"""Batches, made ahead of the model. Each is a function of the seed, the step and the rank, so runs resume exactly."""

import multiprocessing
import os
import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import RunError
from ppsuite.parallel import run_ahead
from ppsuite.records import Sample

Batch = dict[str, NDArray[Any]]
Renderer = Callable[[np.random.Generator], Sample]


class Stream(ABC):
    """An endless source of batches. It must be picklable and must not use Paddle: it may run in other processes."""

    @abstractmethod
    def __len__(self) -> int:
        """The examples in one epoch."""

    @abstractmethod
    def batch(self, indices: Sequence[int], rng: np.random.Generator, progress: float) -> Batch:
        """These examples, augmented by `rng` alone. `progress` goes from 0 to 1 over the run."""


class SampleCache:
    """Loaded samples, of which as many as fit stay in memory. `prepare` runs once on each, as it is loaded."""

    def __init__(
        self, samples: Sequence[Sample], gigabytes: float, prepare: Callable[[Sample], Sample] | None = None
    ) -> None:
        self.samples, self.prepare = samples, prepare
        self._room = gigabytes * 2**30
        self._held: dict[int, Sample] = {}

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> Sample:
        """The sample is shared: copy what you change."""
        if index in self._held:
            return self._held[index]
        sample = self.samples[index].loaded()
        if self.prepare is not None:
            sample = self.prepare(sample)
        size = sum(array.nbytes for array in (sample.image, sample.semantic) if array is not None)
        if size * _processes <= self._room:
            self._room -= size * _processes
            self._held[index] = sample
        return sample


class Samples(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, index: int) -> Sample: ...


class Mixture:
    """An epoch has every sample of the first source once, and draws from the others in proportion to their weights."""

    def __init__(self, first: Samples, others: Sequence[tuple[Samples | Renderer, float]]) -> None:
        self.first, self.others = first, [source for source, _ in others]
        self.weights = np.array([weight for _, weight in others])

    def __len__(self) -> int:
        return round(len(self.first) * (1 + self.weights.sum()))

    def draw(self, index: int, rng: np.random.Generator) -> tuple[Sample, bool]:
        """A sample, and whether it is a real one."""
        if index < len(self.first):
            return self.first[index], True
        source = self.others[rng.choice(len(self.others), p=self.weights / self.weights.sum())]
        return (source(rng), False) if callable(source) else (source[int(rng.integers(len(source)))], True)


@dataclass(frozen=True)
class Sampler:
    """Deals each stream's examples to the ranks, in a new order every epoch."""

    streams: Mapping[str, Stream]
    batch_size: int  #: of one rank
    seed: int
    rank: int = 0
    ranks: int = 1

    def indices(self, stream: int, size: int, turn: int) -> list[int]:
        start = (turn * self.ranks + self.rank) * self.batch_size
        places = (divmod(place, size) for place in range(start, start + self.batch_size))
        return [int(_order(self.seed, stream, size, epoch)[place]) for epoch, place in places]

    def __call__(self, request: tuple[int, float]) -> dict[str, Batch]:
        """A batch from every stream, for a (turn, progress)."""
        turn, progress = request
        return {
            name: stream.batch(
                self.indices(number, len(stream), turn),
                np.random.default_rng([self.seed, number, turn, self.rank]),
                progress,
            )
            for number, (name, stream) in enumerate(self.streams.items())
        }


def prefetch(
    sampler: Sampler, first_turn: int, progress: Callable[[int], float], workers: int
) -> Generator[dict[str, Batch], None, None]:
    """The sampler's turns without end, from one thread or from `workers` processes."""
    pool: Executor = ThreadPoolExecutor(1)
    if workers:
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (sampler, workers))
    requests = ((turn, progress(turn)) for turn in count(first_turn))
    try:
        for future in run_ahead(pool, _work if workers else sampler, requests, ahead=2 * max(workers, 1)):
            yield future.result()
    except BrokenExecutor:
        raise RunError("A loading process died, as one does when memory runs out. Lower train.workers.") from None


@lru_cache(maxsize=8)
def _order(seed: int, stream: int, size: int, epoch: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, stream, epoch, size, 1]).permutation(size)


_processes = 1  # that share one rank's room for pictures
_sampler: Sampler


def _start_worker(sampler: Sampler, workers: int) -> None:
    global _sampler, _processes
    _sampler, _processes = sampler, workers
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the trainer decides when to stop
    cv2.setNumThreads(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A trainer that is killed cannot stop its workers, which would hold their memory for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(request: tuple[int, float]) -> dict[str, Batch]:
    return _sampler(request)
