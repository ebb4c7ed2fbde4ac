"""A text detector that works at the scale that each picture calls for."""

from typing import Any

from numpy.typing import NDArray

from ppsuite.geometry.pages import choose_between_scales, letter_height, working_scales
from ppsuite.images import to_rgb8
from ppsuite.records import Instances, Sample
from ppsuite.runtime import ppocr
from ppsuite.runtime.predictor import Predictor
from ppsuite.tasks.textdet.decode import Decoder


class Finder(Predictor):
    """Small print is not shrunk away, and huge lettering beside it is still found."""

    def label(self, image: NDArray[Any]) -> Sample:
        return Sample("", instances=self.find(as_bytes(image)))

    def find(self, image: NDArray[Any]) -> Instances:
        """The text in a picture of 8-bit grey or RGB."""
        height, width = image.shape[:2]
        own_scale = max(self.spec.size.frame(width, height).resized) / max(width, height)
        letters = letter_height(self.spec.network == ppocr.NETWORK)
        scale, *coarser = working_scales(image, own_scale, letters, self.spec.decoder.get("choose_scale", False))
        found = self._found_at(image, scale)
        if coarser:
            coarse = self._found_at(image, coarser[0])
            kept, added = choose_between_scales(found.outlines(), coarse.outlines(), scale)
            found = Instances.concat([found[kept], coarse[added]])
        return found

    def _found_at(self, image: NDArray[Any], scale: float) -> Instances:
        side = max(round(scale * max(image.shape[:2])), 1)
        size = self.spec.size.changed(side="long", size=side, shrink=True, enlarge=True, max_side=0)
        decoder = Decoder(self.spec.model_copy(update={"size": size}))
        found = Predictor(self.engine, decoder, self.kind, passes=self.passes).label(image).instances
        assert found is not None
        return found


def as_bytes(image: NDArray[Any]) -> NDArray[Any]:
    """8-bit grey or RGB."""
    return image if image.dtype == "uint8" and image.shape[2] == 1 else to_rgb8(image)
