"""`ppsuite.load`."""

import hashlib
import logging
import os
from dataclasses import replace

from ppsuite import __version__, tasks
from ppsuite.files import cache_folder
from ppsuite.runtime.engines import Hardware, start_engine
from ppsuite.runtime.folder import ModelFolder, open_model
from ppsuite.runtime.model import Model
from ppsuite.runtime.predictor import Predictor

log = logging.getLogger(__name__)

ModelName = str | os.PathLike[str]


def load(
    model: ModelName,
    *,
    threshold: float | None = None,
    device: str = "cpu",
    engine: str | None = None,
    threads: int | None = None,
    scoring: bool = False,
) -> Model:
    """A model to call on pictures: a model folder, a run, a bundled name or a Hugging Face id.

    `scoring` takes the decoder's settings for measuring, such as a low threshold for average precision.

    >>> result = load("runs/pan_lite")("sign.jpg")
    >>> result.instances.polygons
    """
    hardware = Hardware.choose(device, engine, threads)
    return load_predictor(open_model(os.fspath(model)), hardware, threshold, scoring)


def load_predictor(
    folder: ModelFolder, hardware: Hardware, threshold: float | None = None, scoring: bool = False
) -> Predictor:
    """One network, ready to run."""
    spec = folder.spec
    if scoring:
        spec = spec.with_decoder(**tasks.make_decoder(spec).scoring_settings)
    decoder = tasks.make_decoder(spec if threshold is None else spec.with_decoder(threshold=threshold))
    engine = start_engine(_with_graph(folder, hardware.engine), hardware)
    return Predictor(engine, decoder, tasks.TASKS[spec.task], workers=min(hardware.threads, 4))


def _with_graph(folder: ModelFolder, engine: str) -> ModelFolder:
    """The folder, or where it has only weights, a place in the cache with graphs made from them."""
    if folder.has_graph(engine):
        return folder
    folder.require_weights()
    key = hashlib.sha256(f"{__version__} {folder.spec.network}".encode() + folder.weights.read_bytes()).hexdigest()
    cached = replace(folder, path=cache_folder("graphs") / key[:32])
    if not cached.has_graph(engine):
        from ppsuite.training.export import write_graphs

        log.info("%s has no %s graph: making one from its weights, once", folder.path, engine)
        write_graphs(tasks.load_network(folder), cached)
    return cached
