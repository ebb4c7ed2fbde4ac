"""One update: the losses of some batches, one exchange between the ranks, and a step of every learner."""

import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import paddle

from ppsuite.nn.network import set_weights, weights_of
from ppsuite.training.averaging import Average
from ppsuite.training.batches import Batch
from ppsuite.training.flat import flatten, unflatten
from ppsuite.training.job import Job
from ppsuite.training.optimizers import Learner
from ppsuite.training.ranks import Ranks
from ppsuite.training.settings import Recipe
from ppsuite.weights import Arrays

_FLOAT16_SCALE = 1024.0  # keeps small half-precision gradients from vanishing; halved whenever one overflows


class NotFinite(Exception):
    """A loss or a gradient is NaN or infinite. The weights are still those of the step before."""


class Updater:
    """Holds all that training changes: weights, optimiser state and the average."""

    def __init__(self, job: Job, recipe: Recipe, ranks: Ranks) -> None:
        self.job, self.train, self.ranks = job, recipe.train, ranks
        self.learners = {"network": Learner(job.network, recipe.optimizer)}
        self.learners.update({name: Learner(*helper) for name, helper in job.helpers.items()})
        self.parameters = [parameter for learner in self.learners.values() for parameter in learner.parameters]
        # Batch-norm statistics ride with the gradients, so that all ranks hold one model.
        modules = [learner.module for learner in self.learners.values()] if ranks.count > 1 else []
        self.statistics = [t for module in modules for t in module.state_dict().values() if t.stop_gradient]
        self.average = Average(job.network, recipe.train.average)
        self.half = None
        if ranks.on_gpu and recipe.train.mixed_precision:
            self.half = "bfloat16" if paddle.amp.is_bfloat16_supported() else "float16"
        self.loss_scale = _FLOAT16_SCALE if self.half == "float16" else 1.0

    def backward(self, turns: Sequence[Mapping[str, Batch]], step: int) -> dict[str, float]:
        """Add up this rank's gradients, and give its mean losses."""
        rng = np.random.default_rng([self.train.seed, step, self.ranks.rank, 0, 2])
        paddle.seed(int(rng.integers(2**31)))
        for parameter in self.parameters:
            parameter.clear_gradient(False)
        totals: dict[str, float] = {}
        for batches in turns:
            for stream, batch in batches.items():
                with self._precision():
                    terms = self.job.losses(stream, batch, rng)
                total: Any = sum(terms.values())
                (total * (self.loss_scale / len(turns))).backward()
                for name, term in terms.items():
                    totals[name] = totals.get(name, 0.0) + float(term) / len(turns)
        return totals

    def exchange(self, signals: Sequence[float]) -> list[float]:
        """Make every gradient the mean over the ranks. The `signals` travel along, and come back summed."""
        for parameter in self.parameters:
            if parameter.grad is None or not parameter.grad._is_initialized():
                parameter.grad = paddle.zeros_like(parameter)
        if self.ranks.count == 1:
            return list(signals)
        shared = [*(parameter.grad for parameter in self.parameters), *self.statistics]
        vector = self.ranks.sum(flatten([*shared, paddle.to_tensor(signals, "float32")]))
        unflatten(vector[: -len(signals)] / self.ranks.count, shared)
        return vector[-len(signals) :].tolist()

    @paddle.no_grad()
    def apply(self, step: int, progress: float) -> None:
        """Step every learner, and the average."""
        gradients = [[parameter.grad for parameter in learner.parameters] for learner in self.learners.values()]
        norms = [float(flatten(group).square().sum()) ** 0.5 / self.loss_scale for group in gradients]
        if not math.isfinite(sum(norms)):
            if self.loss_scale <= 1:
                raise NotFinite("a gradient is not finite")
            self.loss_scale /= 2
            return
        for learner, group, norm in zip(self.learners.values(), gradients, norms, strict=True):
            factor = min(1.0, (self.train.clip_norm or math.inf) / (norm + 1e-12)) / self.loss_scale
            if factor != 1:
                for gradient in group:
                    gradient.scale_(factor)
            learner.step(progress)
        self.average.update(step)

    def state(self) -> Arrays:
        arrays = {"average": self.average.vector.numpy(), "loss_scale": np.array([self.loss_scale])}
        for name, learner in self.learners.items():
            arrays.update({f"{name}/weights/{key}": value for key, value in weights_of(learner.module).items()})
            arrays.update({f"{name}/optimizer/{key}": value for key, value in learner.state().items()})
        return arrays

    def restore(self, arrays: Arrays, source: object) -> None:
        def under(prefix: str) -> Arrays:
            return {key.removeprefix(prefix): value for key, value in arrays.items() if key.startswith(prefix)}

        for name, learner in self.learners.items():
            set_weights(learner.module, under(f"{name}/weights/"), source)
            learner.restore(under(f"{name}/optimizer/"))
        self.average.vector = paddle.to_tensor(arrays["average"])
        self.loss_scale = min(self.loss_scale, float(arrays["loss_scale"][0]))

    def _precision(self) -> AbstractContextManager[None]:
        return paddle.amp.auto_cast(dtype=self.half) if self.half else nullcontext()
