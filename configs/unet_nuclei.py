"""Separate nuclei, cells or other small objects in pictures of any stain, polarity and depth."""

from ppsuite.tasks.segment.settings import Augment, Decoding, Intensity, Loss, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

recipe = Recipe(
    data=Data(
        hint="It takes the 2018 Data Science Bowl's stage1_train (https://bbbc.broadinstitute.org/BBBC038), "
        "or any pictures with masks or outlines.",
        max_val=60,
    ),
    output="instances",
    network=Network(backbone="lite_fine", widths=(32, 48, 64, 96)),
    intensity=Intensity(mode="percentile"),
    augment=Augment(
        crop=128,
        scale=(0.5, 1.9),
        aspect=0.3,
        quarter_turns=True,
        degrees=45,
        unscaled=0.3,
        on_object=0.7,
        even_looks=0.6,
        contrast=0.5,
        gamma=0.5,
        noise=0.25,
        blur=1.2,
        clutter=0.6,
        invert=0.15,
        restain=0.2,
        tissue=0.2,
    ),
    loss=Loss(rarity=0),
    decoder=Decoding(threshold=0.8, kernel_threshold=0.4, min_area=10, fill_holes=32),
    calibrate=True,
    optimizer=Optimizer(name="muon", rate=4e-3, weight_decay=0.05, schedule="linear", hold=0.3),
    train=Train(epochs=100, batch_size=8, validations=2, clip_norm=5),
)
