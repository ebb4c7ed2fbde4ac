"""Find what changed between two dates, whose bands are stacked: eight for 16-bit RGB and near infrared."""

from ppsuite.tasks.segment.settings import Augment, Decoding, Intensity, Loss, Network, Recipe
from ppsuite.training.settings import Data, Optimizer, Train

recipe = Recipe(
    data=Data(hint="It takes folders A, B and label, with one file name for each place; or stacked TIFFs with masks."),
    network=Network(backbone="lite_fine", widths=(32, 48, 64, 96)),
    intensity=Intensity(mode="percentile", percentiles=(1, 99)),
    augment=Augment(crop=128, quarter_turns=True, degrees=45, unscaled=0.3, balance=0.2, noise=0.1),
    loss=Loss(precision=0.7, cross_entropy=0.5),
    decoder=Decoding(min_area=0, fill_holes=0),  # areas in pixels: set them to suit the ground resolution
    calibrate=True,
    optimizer=Optimizer(name="muon", rate=4e-3, weight_decay=0.05, schedule="linear", hold=0.3),
    train=Train(epochs=100, batch_size=8, validations=2, clip_norm=5),
)
