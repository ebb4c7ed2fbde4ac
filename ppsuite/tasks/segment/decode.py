"""From a segmenter's maps to masks at the picture's own resolution."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ppsuite.formats.semantic import is_background
from ppsuite.geometry.aggregation import Growth, grow_regions
from ppsuite.geometry.masks import Patch
from ppsuite.geometry.sizing import Frame
from ppsuite.records import IGNORE_INDEX, Instances, Sample
from ppsuite.runtime import decoder
from ppsuite.runtime.spec import ModelSpec
from ppsuite.runtime.views import MIRRORED, SCALED, TURNED
from ppsuite.tasks.segment.layout import Layout
from ppsuite.tasks.segment.settings import Decoding, Network
from ppsuite.tasks.segment.tidying import holes_of, specks_of

_BAND_VALUES = 2**23  # enlarged at once
_LEAST_KERNEL = 2  # the network's input pixels
_VIEWS = {"scaled": SCALED, "mirrored": MIRRORED, "turned": TURNED, None: MIRRORED}


class Decoder(decoder.Decoder):
    """Takes the graph's probabilities, or the 8-bit planes that `condense` makes of them."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.settings, self.layout = Decoding.model_validate(spec.decoder), Layout.of(spec)
        self.dense, self.views = spec.outputs, _VIEWS[self.settings.views]
        network = Network.model_validate(spec.network)
        is_light = network.name == "unet" and network.backbone not in (None, "vgg11", "resnet50")
        self.largest_side = 1600 if is_light and self.layout.class_planes <= 32 else 768

    @property
    def metrics(self) -> tuple[str, ...]:
        return ("bowl", "miou") if self.layout.has_kernel else ("miou",)

    def condense(self, maps: decoder.Outputs) -> decoder.Outputs:
        """A "sure" plane for each sigmoid, or one beside the likeliest "class". Instances add a "kernel"."""
        layout, planes = self.layout, maps[self.layout.output]
        decoder.require_count(len(planes), len(layout.names), "maps")
        sure, kept = planes[: layout.class_planes], {}
        if layout.is_softmax:
            # Without a threshold the background competes; with one, and for objects, the other classes must pass it.
            first = int(layout.has_kernel or (self.settings.threshold is not None and self._has_background))
            best, total = sure[first].copy(), sure.sum(axis=0) + 1e-12  # a maximum or geometric mean does not sum to 1
            kept["class"] = np.full((1, *best.shape), first, np.uint8)
            for index in range(first + 1, len(sure)):
                np.putmask(kept["class"][0], sure[index] > best, index)
                np.maximum(best, sure[index], out=best)
            sure = (1 - sure[0] / total if layout.has_kernel else best / total)[None]
        kept["sure"] = _bytes(sure)
        return {**kept, "kernel": _bytes(planes[-1:])} if layout.has_kernel else kept

    def decode(self, outputs: decoder.Outputs, frame: Frame) -> Sample:
        planes = self._at_full_size(outputs, frame)
        if self.layout.has_kernel:
            return self._objects(planes, round(_LEAST_KERNEL * frame.scale[0] * frame.scale[1]))
        threshold = self.settings.threshold
        passed = planes["sure"] > 255 * (0.5 if threshold is None else threshold)
        if not self.layout.is_softmax:
            for layer in passed:
                self._tidy(layer.view(np.uint8), 1)
            return Sample("", semantic=passed[0].view(np.uint8) if self.layout.is_binary else np.moveaxis(passed, 0, 2))
        indices = planes["class"][0].copy()
        if threshold is not None:
            indices[~passed[0]] = 0 if self._has_background else IGNORE_INDEX
        for index in range(self._has_background, len(self.layout.classes)):
            self._tidy(indices, index)
        return Sample("", semantic=indices)

    @property
    def _has_background(self) -> bool:
        return self.layout.is_binary or is_background(self.layout.classes[0])

    def _at_full_size(self, outputs: decoder.Outputs, frame: Frame) -> decoder.Outputs:
        """Condensed planes. Probabilities are enlarged first, a band at a time, so that edges are smooth."""

        def condensed(planes: decoder.Outputs) -> decoder.Outputs:
            return planes if "sure" in planes else self.condense(planes)

        outputs = {name: planes[:, : frame.resized[1], : frame.resized[0]] for name, planes in outputs.items()}
        if frame.resized == frame.original:
            return condensed(outputs)
        (width, height), (across, down) = frame.original, frame.scale
        outputs = {name: np.ascontiguousarray(planes) for name, planes in outputs.items()}
        rows, bands = max(_BAND_VALUES // (width * sum(map(len, outputs.values()))), 1), []
        for top in range(0, height, rows):
            back = np.array([[1 / across, 0, 0.5 / across - 0.5], [0, 1 / down, (top + 0.5) / down - 0.5]])
            size = width, min(rows, height - top)
            bands.append(condensed({name: _sampled(p, back, size, name != "class") for name, p in outputs.items()}))
        return {name: np.concatenate([band[name] for band in bands], axis=1) for name in bands[0]}

    def _tidy(self, indices: NDArray[np.uint8], index: int) -> None:
        """Fill one class's holes and remove its specks, in place."""
        settings, empty = self.settings, 0 if self._has_background or not self.layout.is_softmax else IGNORE_INDEX
        if settings.fill_holes:
            indices[holes_of(indices == index, settings.fill_holes)] = index
        if settings.min_area:
            indices[specks_of(indices == index, settings.min_area)] = empty

    def _objects(self, planes: decoder.Outputs, least_kernel: int) -> Sample:
        settings, (sure,), (kernel,) = self.settings, planes["sure"], planes["kernel"]
        foreground = sure > 255 * settings.mask_threshold
        if settings.fill_holes:
            foreground |= holes_of(foreground, settings.fill_holes)
        growth = Growth(kernel_threshold=settings.kernel_threshold, min_kernel_area=max(least_kernel, 1))
        semantic, labels, masks, scores = np.zeros(sure.shape, np.uint8), [], [], []
        for patch, kernel_score in _separated(foreground, kernel, growth):
            score = (float(sure[patch.window][patch.bits].mean()) / 255 + kernel_score) / 2
            if score >= (settings.threshold or 0) and patch.area >= settings.min_area:
                index = np.bincount(planes["class"][0][patch.window][patch.bits]).argmax() if "class" in planes else 1
                semantic[patch.window][patch.bits] = index
                labels.append(self.layout.classes[index])
                masks.append(patch)
                scores.append(score)
        found = Instances.of(labels=labels, masks=masks, polygons=[mask.outline() for mask in masks], scores=scores)
        return Sample("", instances=found, semantic=semantic)


def _separated(
    foreground: NDArray[np.bool_], kernel: NDArray[np.uint8], growth: Growth
) -> Iterator[tuple[Patch, float]]:
    """Each object and its kernel's mean probability. One clump is grown at a time, so a huge picture costs little."""
    _, clumps, stats, _ = cv2.connectedComponentsWithStats(foreground.view(np.uint8), connectivity=4)
    for number, (x, y, width, height, _) in enumerate(stats[1:].tolist(), 1):
        window = np.s_[y : y + height, x : x + width]
        clump, inner = clumps[window] == number, kernel[window] * np.float32(1 / 255)
        grown = grow_regions(clump, inner, growth=growth)
        if not len(grown.areas):  # too small or thin to have a kernel
            yield Patch(x, y, clump), float(inner[clump].max())
        for label, (left, top, right, bottom) in enumerate(grown.boxes.tolist(), 1):
            bits = grown.labels[top:bottom, left:right] == label
            yield Patch(x + left, y + top, bits), float(grown.kernel_scores[label - 1])


def _bytes(probabilities: NDArray[Any]) -> NDArray[np.uint8]:
    return (probabilities * 255 + 0.5).astype(np.uint8)


def _sampled(planes: NDArray[Any], back: NDArray[np.float64], size: tuple[int, int], smooth: bool) -> NDArray[Any]:
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST)
    return np.stack([cv2.warpAffine(plane, back, size, None, flags, cv2.BORDER_REPLICATE) for plane in planes])
