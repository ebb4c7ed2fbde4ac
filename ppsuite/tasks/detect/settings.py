"""The settings of a multitask YOLO. The defaults are YOLOv5s with yolov5ds's heads and augmentation."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from ppsuite.augment.colour import Jitter
from ppsuite.settings import Fraction, Settings
from ppsuite.training import settings as shared

Side = Annotated[int, Field(ge=64, le=8192, multiple_of=32)]


class Network(Settings):
    """A backbone, a neck, and a head for boxes, for masks or for each."""

    backbone: str = "cspdarknet_s"
    #: YOLOv5's neck, with masks at full resolution; or a top-down pyramid that suits a CPU, with masks at stride 4
    neck: Literal["pan", "pyramid"] = "pan"
    width: Annotated[int, Field(gt=0, multiple_of=8)] = 128  #: of the "pan" neck at stride 8
    depth: PositiveInt = 1  #: bottlenecks in each of its blocks
    head_width: PositiveInt = 256
    head_depth: PositiveInt = 2  #: 3 x 3 convolutions in the class tower, and in the box tower


class Augment(Settings):
    """Each picture is brought to the model's size, scaled, turned and flipped at random, and cut to fit its place."""

    crop: Side | Literal["size", "auto"] = "size"  #: an example's side; "auto" is the least that holds large objects
    mosaic: Fraction = 1.0  #: the share of examples that are made of four pictures
    plain_end: Fraction = 0.1  #: the last share of the run, which has no mosaics
    multi_scale: Annotated[float, Field(ge=0, le=0.5)] = 0.0  #: each batch is larger or smaller by up to this share
    scale: tuple[PositiveFloat, PositiveFloat] = (0.5, 1.5)
    aspect: Annotated[float, Field(ge=0, lt=1)] = 0.0
    degrees: NonNegativeFloat = 0.0
    translate: Fraction = 0.1  #: how far past a picture's edge a cut may reach, as a share of its side
    flip: Fraction = 0.5
    flip_vertical: Fraction = 0.0
    on_object: Fraction = 0.0  #: the share of cuts that are placed on an object or region, all classes alike
    min_visible: Fraction = 0.3  #: an object of which a cut leaves less is "don't care"
    colour: Jitter = Jitter(brightness=0.4, saturation=0.7, hue=0.015)


class Loss(Settings):
    """The weights of the terms, and label assignment."""

    classes: NonNegativeFloat = 1.0
    boxes: NonNegativeFloat = 3.0
    masks: NonNegativeFloat = 1.0
    balance: NonNegativeFloat = 0.2  #: a class weighs (the largest count / its count) to this power, in both heads
    positives: PositiveInt = 10  #: the most cells that learn one object


class Decoding(Settings):
    """From cells to boxes."""

    threshold: Fraction = 0.25  #: the least score
    iou: Fraction = 0.6  #: of two boxes that overlap more, the weaker goes
    across_classes: bool = False  #: even if their classes differ
    max_boxes: PositiveInt = 1000


class Recipe(shared.Recipe):
    task: Literal["detect"] = "detect"
    network: Network = Network()
    heads: Literal["auto", "boxes", "masks"] = "auto"  #: "auto" gives a head to each kind of label in the data
    size: Side | Literal["auto"] = 512  #: a picture's long side; "auto" is the least that keeps small objects visible
    augment: Augment = Augment()
    loss: Loss = Loss()
    decoder: Decoding = Decoding()
    calibrate: bool = True  #: choose the decoder's `threshold` and `iou` on validation data at the end
