"""Searching for the fusion settings that score best, and measuring their gain on other pictures."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from ppsuite import metrics
from ppsuite.curation.fusing import fuse_instances
from ppsuite.curation.joining import Joined
from ppsuite.errors import UserError
from ppsuite.geometry.fusion import CONF_TYPES, Fusion

log = logging.getLogger(__name__)

_MOST_SEARCHED = 1000  # pictures
_ROUNDS = 4
_LEAST_GAIN = 2e-4  # for which plainer settings are given up


@dataclass(frozen=True)
class Tuning:
    """The chosen settings, and scores on the pictures that took no part in choosing them."""

    fusion: Fusion
    metric: str
    searched: int
    held_out: int
    alone: list[float]  #: each model
    untuned: float
    tuned: float

    @property
    def gain(self) -> float:
        """Over the best single model."""
        return self.tuned - max(self.alone)


def tune(truth: Joined, metric: str = "coco", fixed: Mapping[str, Any] | None = None) -> Tuning:
    """Search on a fixed random half of the labelled pictures. `fixed` holds the settings that may not change."""
    if len(truth.found) < 2:
        raise UserError("Tuning needs predictions for at least two labelled pictures. Check the paths and --split.")
    # "map50", which contests score, is the COCO protocol at one IoU.
    name, key = ("coco", "map50") if metric.lower() == "map50" else (metric, metrics.entry(metric).headline)
    order, models = np.random.default_rng(0).permutation(len(truth.found)).tolist(), len(truth.found[0])
    cut = min(len(order) // 2, _MOST_SEARCHED)
    searched, held_out = (
        cache(partial(_score, truth.only(sorted(own)), name, key)) for own in (order[:cut], order[cut:])
    )

    def best_of(leader: Fusion, rivals: Iterator[Fusion]) -> Fusion:
        for rival in (replace(rival, **(fixed or {})) for rival in rivals):
            leader = rival if searched(rival) > searched(leader) + _LEAST_GAIN else leader
        return leader

    log.info("Searching on %d pictures; %d others will measure the gain.", cut, len(order) - cut)
    untuned = Fusion(**(fixed or {}))
    best = best_of(untuned, _starts())
    for _ in range(_ROUNDS):
        best = best_of(best, _thresholds(best))
        best = best_of(best, _weightings(best, models))
    singles = [Fusion("nms", 1.0, weights=tuple(np.eye(models)[model].tolist())) for model in range(models)]
    best = best_of(best, iter(singles))
    return Tuning(best, key, cut, len(order) - cut, list(map(held_out, singles)), held_out(untuned), held_out(best))


def flags_of(fusion: Fusion) -> str:
    """The flags of `ppsuite fuse` that give these settings."""
    flags = [f"--method {fusion.method}"]
    flags += [f"--sigma {fusion.sigma:g}" if fusion.method == "soft-nms" else f"--iou {fusion.threshold:g}"]
    flags += [f"--conf-type {fusion.conf_type}"] * (fusion.method == "wbf") + ["--overflow"] * fusion.overflow
    flags += [f"--skip {fusion.skip:g}"] * (fusion.skip > 0)
    flags += [f"--weights {','.join(f'{weight:g}' for weight in fusion.weights)}"] * bool(fusion.weights)
    return " ".join(flags)


def _score(part: Joined, metric: str, key: str, fusion: Fusion) -> float:
    fused = (
        replace(sample, instances=fuse_instances(row, fusion), semantic=None, load_semantic=None, text=None)
        for sample, row in zip(part.pictures.samples, part.found, strict=True)
    )
    if (score := metrics.score([metric], part.pictures, fused).get(key)) is None:
        raise UserError(f"The metric {metric} finds no labelled object in half of the pictures given to --tune.")
    return float(score)


def _starts() -> Iterator[Fusion]:
    for iou in (0.4, 0.55, 0.7, 0.85):
        yield from (Fusion("wbf", iou, conf_type) for conf_type in CONF_TYPES)
        yield from (Fusion(method, iou) for method in ("nmw", "nms"))
    yield from (Fusion("soft-nms", sigma=0.1), Fusion("soft-nms"), Fusion("soft-nms-linear"))


def _thresholds(fusion: Fusion) -> Iterator[Fusion]:
    if fusion.method == "soft-nms":
        yield from (replace(fusion, sigma=round(fusion.sigma * factor, 5)) for factor in (0.5, 2))
    else:
        steps = (round(fusion.threshold + step, 2) for step in (-0.1, -0.05, 0.05, 0.1))
        yield from (replace(fusion, iou=iou) for iou in steps if 0.1 <= iou <= 0.95)
    yield from (replace(fusion, conf_type=conf_type) for conf_type in CONF_TYPES if fusion.method == "wbf")


def _weightings(fusion: Fusion, models: int) -> Iterator[Fusion]:
    for model in range(models if models > 1 else 0):
        for factor in (2, 0.5, 0):
            weights = list(fusion.weights or [1.0] * models)
            weights[model] *= factor
            if any(weights):
                yield replace(fusion, weights=tuple(weight / min(filter(None, weights)) for weight in weights))
