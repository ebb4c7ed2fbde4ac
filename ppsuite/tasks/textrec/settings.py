"""The settings of a text recogniser. The defaults are those of `rec_lite`."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from ppsuite.geometry.sizing import SizePolicy
from ppsuite.runtime.scaling import Scaling
from ppsuite.settings import Fraction, Settings
from ppsuite.synth.settings import Synth
from ppsuite.training import settings as shared

STRIDE = 4  #: input pixels to one step of the sequence
LEAST_ATTENTION_STEPS = 25
MOST_ATTENTION_STEPS = 200  # each is a part of the exported graph

Head = Literal["ctc", "attention"]


class Network(Settings):
    """Convolutions that make a sequence of the picture, layers that give each step its context, and a head."""

    blocks: Literal["plain", "aster"] = "plain"  #: a residual block's first convolution is 3 x 3, or ASTER's 1 x 1
    #: Of each stage. All halve the height, and the first two the width as well.
    channels: Annotated[tuple[PositiveInt, ...], Field(min_length=2)] = (32, 64, 96)
    depths: tuple[NonNegativeInt, ...] = (0, 1, 1)  #: residual blocks in each stage
    context: Literal["conv", "lstm"] = "conv"
    layers: PositiveInt = 2  #: of context
    width: Annotated[int, Field(gt=0, multiple_of=2)] = 128  #: features of each step
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    head: Head = "ctc"
    #: The most characters that attention reads; by default, enough for the longest label.
    max_length: Annotated[int, Field(gt=0, le=MOST_ATTENTION_STEPS)] | None = None

    @model_validator(mode="after")
    def _one_depth_a_stage(self) -> "Network":
        if len(self.depths) != len(self.channels):
            raise ValueError(f"{len(self.channels)} channels need as many depths, not {len(self.depths)}")
        return self


class Augment(Settings):
    """Warps, as in Learn to Augment, and changes of tone."""

    warp: Literal["none", "random", "agent"] = "random"  #: what chooses the direction in which each point moves
    patches: PositiveInt = 3  #: the paper's N: there are 2 (N + 1) points
    radius: NonNegativeFloat = 10.0  #: the paper's R: a point's longest move, for a crop of 32 x 100
    share: Fraction = 1.0  #: of crops, those that are warped
    stretch: Annotated[float, Field(ge=0, lt=1)] = 0.2  #: the most that a crop's width changes, as a share
    invert: Fraction = 0.5  #: the chance of a negative
    damage: Fraction = 0.5  #: the chance that a real crop is blurred, shaded or made noisy


class Agent(Settings):
    """The network that learns which warps are hard."""

    channels: Annotated[tuple[PositiveInt, ...], Field(min_length=6, max_length=6)] = (16, 64, 128, 128, 64, 16)
    optimizer: shared.Optimizer = shared.Optimizer(name="adam", rate=1e-3)


class Loss(Settings):
    """The weights of two terms beside attention's cross-entropy. They make it learn much sooner; 0 is the paper's."""

    ctc: NonNegativeFloat = 0.5  #: a CTC loss on the encoder's features
    guide: NonNegativeFloat = 1.0  #: for looking far from where a character would stand if all were of one width


class Decoding(Settings):
    """From probabilities to text."""

    kind: Head = "ctc"
    threshold: Fraction = 0.0  #: a reading with a lower score gives no text
    chars: str | None = None  #: all that may be read
    read_padding: bool = False  #: also take the CTC steps past the picture's right edge, as PP-OCR's models need


class Recipe(shared.Recipe):
    task: Literal["textrec"] = "textrec"
    network: Network = Network()
    #: Narrow crops are always padded in training, so `min_width` pads them in prediction too.
    size: SizePolicy = SizePolicy(side="height", size=32, max_side=8192, multiple=STRIDE, pad=True, min_width=64)
    scaling: Scaling = Scaling(colour="grey", channels=1, mode="standard", mean=(0,), std=(1,))
    characters: shared.Place | None = (
        None  #: a text file with the character set; by default, the characters of the labels
    )
    sources: tuple[shared.Source, ...] = ()
    synth: tuple[Synth, ...] = ()
    augment: Augment = Augment()
    agent: Agent = Agent()
    loss: Loss = Loss()

    @model_validator(mode="after")
    def _fits_a_recogniser(self) -> "Recipe":
        if self.size.side != "height" or not (self.size.shrink and self.size.enlarge) or self.size.multiple % STRIDE:
            raise ValueError(f"size must bring every crop to one height, with a multiple that {STRIDE} divides")
        if self.scaling.colour == "bands" or self.scaling.channels != (1 if self.scaling.colour == "grey" else 3):
            raise ValueError("scaling must be grey with channels=1, or rgb with channels=3")
        if any(source.kind != "words" for source in self.synth):
            raise ValueError("a recogniser's synth sources must have kind=words")
        if self.pretrained is not None:
            raise ValueError("a recogniser takes no pretrained backbone; start from a model with --init")
        return self
