"""The settings of a text detector. The defaults are the paper's."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from ppsuite.augment.colour import Jitter
from ppsuite.geometry.sizing import SizePolicy
from ppsuite.settings import Fraction, Settings
from ppsuite.synth.settings import Synth
from ppsuite.training import settings as shared


class Network(Settings):
    """A backbone, a neck and a head that gives six maps at stride 4."""

    backbone: str = "resnet18"
    neck: Literal["fpem", "pyramid"] = "fpem"  #: PANet's FPEMs and FFM, or a top-down pyramid that suits a CPU
    width: PositiveInt = 128  #: of the FPEMs and their head
    fpems: PositiveInt = 2


class Augment(Settings):
    """Scale to the model's size, then by a random factor; flip, turn and crop."""

    crop: Annotated[int, Field(gt=0, multiple_of=32)] = 640
    scale: tuple[PositiveFloat, PositiveFloat] = (0.7, 1.3)
    aspect: Annotated[float, Field(ge=0, lt=1)] = 0.0
    flip: Fraction = 0.5
    degrees: NonNegativeFloat = 10.0
    on_text: Fraction = 0.625  #: the share of crops that are placed to hold a word
    colour: Jitter = Jitter(brightness=32 / 255, saturation=0.5)


class Loss(Settings):
    """Targets, and the weights of the terms beside the text map's Dice loss."""

    shrink: Annotated[float, Field(gt=0, le=1)] = 0.7  #: a kernel's scale
    stride: Literal[1, 2, 4] = 1  #: where the loss is taken; 4 saves enlarging the maps
    negatives: PositiveFloat = 3.0  #: hard background pixels for each text pixel
    pooled: bool = False  #: mine pixels and take Dice over the batch, so that crops with no text teach too
    kernel: NonNegativeFloat = 0.5
    similarity: NonNegativeFloat = 0.25
    cross_entropy: NonNegativeFloat = 0.0


class Decoding(Settings):
    """From maps to shapes."""

    threshold: Fraction = 0.88  #: the least score
    text_threshold: Fraction = 0.5
    kernel_threshold: Fraction = 0.5
    kernel_share: Fraction = 0.0  #: of the score; the rest is the mean text probability
    max_distance: PositiveFloat | None = 6.0  #: of a pixel's similarity vector from its kernel's; None lets all join
    min_area: PositiveInt = 16  #: in the network's input pixels
    shape: Literal["polygon", "rectangle"] = "polygon"
    choose_scale: bool = False  #: in prediction, from each picture's size and print
    metric: Literal["icdar15", "ctw1500", "deteval"] = "icdar15"


class DbDecoding(Settings):
    """From the one map of a DB network, such as PP-OCR's, to shapes."""

    kind: Literal["db"]
    threshold: Fraction = 0.6  #: the least score
    text_threshold: Fraction = 0.3
    unclip_ratio: NonNegativeFloat = 1.5  #: a shape grows by this many times its area over its perimeter
    shape: Literal["polygon", "rectangle"] = "polygon"  #: PaddleOCR's own is a rectangle, even round bent text
    metric: Literal["icdar15", "ctw1500", "deteval"] = "icdar15"


class Recipe(shared.Recipe):
    task: Literal["textdet"] = "textdet"
    network: Network = Network()
    size: SizePolicy = SizePolicy(side="short", size=640, max_side=2560)
    sources: tuple[shared.Source, ...] = ()
    synth: tuple[Synth, ...] = ()
    augment: Augment = Augment()
    loss: Loss = Loss()
    decoder: Decoding = Decoding()
    calibrate: bool = True  #: choose the decoder's thresholds on validation data at the end

    @model_validator(mode="after")
    def _fits_a_detector(self) -> "Recipe":
        if any(source.kind == "words" for source in self.synth):
            raise ValueError("a detector's synth sources must have kind=scenes or kind=pages")
        if self.size.multiple % 32:
            raise ValueError("size.multiple must be a multiple of 32, the network's largest stride")
        return self
