"""The settings of a segmenter. The defaults are the classic U-Net, with one class for each pixel."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from ppsuite.geometry.sizing import SizePolicy
from ppsuite.runtime.scaling import Percent
from ppsuite.settings import Fraction, Settings
from ppsuite.training import settings as shared

#: One class for each pixel; a map for each class, which may overlap; or separate objects.
Output = Literal["semantic", "overlapping", "instances"]


class Network(Settings):
    """A U-Net, TernausNet, or a network of PaddleSeg's."""

    name: Literal["unet", "ternausnet", "paddleseg"] = "unet"
    backbone: str | None = None  #: None is the classic encoder; with "paddleseg", one of its own
    #: Of the levels, from the finest. The classic U-Net halves the picture between them. On a backbone they are the
    #: decoder's and end at stride 16, so four reach stride 2 and three stop at stride 4.
    widths: Annotated[tuple[PositiveInt, ...], Field(min_length=2, max_length=6)] = (64, 128, 256, 512, 1024)
    model: str | None = None  #: PaddleSeg's class, such as "PPLiteSeg"
    options: dict[str, Any] = Field(default_factory=dict)  #: its other arguments

    @model_validator(mode="after")
    def _complete(self) -> "Network":
        if self.name == "unet" and self.backbone is not None and len(self.widths) > 4:
            raise ValueError("a U-Net on a backbone takes two to four widths, such as network.widths=[32,48,64,96]")
        if self.name == "paddleseg" and self.model is None:
            raise ValueError("name PaddleSeg's class, such as network.model=PPLiteSeg")
        if self.name != "paddleseg" and self.model is not None:
            raise ValueError("network.model is PaddleSeg's class: set network.name=paddleseg too")
        return self


class Intensity(Settings):
    """How pixel values are scaled. The number of bands comes from the data."""

    #: "imagenet" for 8-bit photographs; "percentile" by each picture's own values; "dataset" by the training pictures'
    #: mean and spread, where absolute values matter. "auto" is the first where it fits, and else the second.
    mode: Literal["auto", "imagenet", "percentile", "dataset"] = "auto"
    percentiles: tuple[Percent, Percent] = (1.0, 99.8)


class Augment(Settings):
    """Scale to the model's size, then by a random factor; flip, turn, crop and relight. Any number of bands."""

    crop: Annotated[int, Field(gt=0, multiple_of=32)] = 256
    scale: tuple[PositiveFloat, PositiveFloat] = (0.75, 1.33)
    aspect: Annotated[float, Field(ge=0, lt=1)] = 0.1
    flip: Fraction = 0.5
    quarter_turns: bool = False  #: for pictures with no up and down
    degrees: NonNegativeFloat = 10.0
    unscaled: Fraction = 0.0  #: the share of crops that are only flipped and turned by quarters, and so stay sharp
    on_object: Fraction = 0.5  #: the share of crops that are placed to hold a class, each class as often
    even_looks: Fraction = 0.0  #: draws rare kinds of picture (dark, light, coloured) more; 1 is all kinds as often
    contrast: NonNegativeFloat = 0.3  #: the most that the logarithm of the gain changes
    brightness: NonNegativeFloat = 0.3  #: this and the rest are in standard deviations of the input
    balance: NonNegativeFloat = 0.1  #: as `contrast` and `brightness`, for each band by itself
    gamma: NonNegativeFloat = 0.0
    noise: NonNegativeFloat = 0.0
    blur: NonNegativeFloat = 0.0  #: in pixels
    clutter: NonNegativeFloat = 0.0  #: blotches of any size and colour, as from tissue or uneven light
    invert: Fraction = 0.0  #: the chance of a negative
    # These two are never used with several classes, which colour may tell apart.
    restain: Fraction = 0.0  #: the chance of other colours
    tissue: Fraction = 0.0  #: the chance that objects are set in made-up stained tissue


class Loss(Settings):
    """Cross-entropy and Dice."""

    cross_entropy: NonNegativeFloat = 1.0
    dice: NonNegativeFloat = 1.0
    rarity: Fraction = 0.2  #: a class weighs (largest count / its count) ** rarity in the cross-entropy
    precision: PositiveFloat = 1.0  #: the weight of predicted pixels in Dice; below 1 favours recall
    shrink: Annotated[float, Field(gt=0, lt=1)] = 0.3  #: how much of an object's depth its kernel lacks
    contact: NonNegativeFloat = 4.0  #: the extra weight of pixels between objects that touch


class Decoding(Settings):
    """From maps to masks."""

    #: The least score of an object, or the least probability of a pixel's class. None takes the likeliest class.
    threshold: Fraction | None = None
    mask_threshold: Fraction = 0.5  #: of an object's pixels
    kernel_threshold: Fraction = 0.5
    min_area: NonNegativeInt = 0  #: smaller objects and regions are removed; in the picture's own pixels
    fill_holes: NonNegativeInt = 0  #: holes up to this area are filled
    views: Literal["mirrored", "turned", "scaled"] | None = None  #: of `--tta`; by default, those of `augment`


class Recipe(shared.Recipe):
    task: Literal["segment"] = "segment"
    output: Output = "semantic"
    classes: tuple[str, ...] | None = None  #: names for a lone class, or for the values of masks, from 0
    network: Network = Network()
    size: SizePolicy = SizePolicy(pad=True)
    intensity: Intensity = Intensity()
    augment: Augment = Augment()
    loss: Loss = Loss()
    decoder: Decoding = Decoding()
    calibrate: bool = False  #: choose the decoder's thresholds on validation data at the end
