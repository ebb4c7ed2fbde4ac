"""The part of a recipe that every task shares."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ppsuite.settings import Fraction, Settings

#: A path, made absolute so that a run resumes from any folder.
Place = Annotated[str, AfterValidator(lambda path: str(Path(path).expanduser().absolute()))]


class Data(Settings):
    """Where the labelled pictures are."""

    path: str | None = None
    val: str | None = None  #: other data to choose checkpoints and thresholds on
    format: str | None = None  #: as `--from`
    use_val_part: bool = True  #: False keeps the data's own val part for reporting, and holds out a slice of train
    val_fraction: Annotated[float, Field(ge=0, lt=1)] = 0.1  #: that slice; 0 trains on all and keeps the last weights
    max_val: PositiveInt = 500  #: the most pictures in that slice
    cache_gb: NonNegativeFloat = 1.5  #: decoded pictures that each rank keeps in memory
    hint: str = ""  #: told when the data is missing: the layout, and where to get it


class Source(Settings):
    """More labelled data, mixed with `--data`. Its train part is read."""

    path: Place
    weight: NonNegativeFloat = 1.0  #: how often it is drawn from; `--data` has 1
    format: str | None = None


class Optimizer(Settings):
    """How weights are updated. "muon" orthogonalises the updates of matrices, and takes AdamW's rates."""

    name: Literal["adamw", "adam", "sgd", "adadelta", "muon"] = "adamw"
    rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 0.0  #: never on biases or normalisation
    momentum: Fraction = 0.9
    schedule: Literal["cosine", "linear", "poly", "constant"] = "cosine"
    warmup: Fraction = 0.02  #: of the run
    hold: Fraction = 0.0  #: of the run, at the full rate before it falls
    final: Fraction = 0.0  #: the last rate, as a share of `rate`


class Train(Settings):
    """The length and pace of a run. Of `minutes`, `steps` and `epochs`, the first that is set counts."""

    epochs: PositiveInt = 100
    steps: PositiveInt | None = None
    minutes: PositiveFloat | None = None
    batch_size: PositiveInt = 16  #: over all ranks
    accumulate: PositiveInt = 1  #: batches to one update
    clip_norm: PositiveFloat | None = None
    average: Annotated[float, Field(ge=0, lt=1)] = 0.999  #: decay of the weights' moving average; 0 is none
    seed: NonNegativeInt = 0
    device: Literal["auto", "cpu", "gpu"] = "auto"
    mixed_precision: bool = True  #: on a GPU
    nprocs: PositiveInt | None = None  #: ranks on this machine; by default one, or one for each listed GPU
    threads: PositiveInt | None = None  #: for each rank; by default the ranks share the cores
    workers: NonNegativeInt | None = None  #: loading processes for each rank; 0, a CPU's default, is one thread
    validations: PositiveInt = 5  #: spread evenly, the last at the end
    keep: Literal["best", "last"] = "best"
    checkpoint_seconds: NonNegativeFloat = 120


class Recipe(Settings):
    """All that decides a run. Each task adds its `network` and other groups."""

    task: str
    name: str = ""  #: the recipe file's, unless set
    pretrained: str | None = None  #: the backbone's weights: a Hugging Face id or a file
    init: str | None = None  #: as `--init`
    data: Data = Data()
    train: Train = Train()
    optimizer: Optimizer = Optimizer()
