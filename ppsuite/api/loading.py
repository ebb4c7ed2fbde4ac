"""`ppsuite.load`."""

import hashlib
import logging
import math
import os
from collections.abc import Sequence
from dataclasses import replace

from ppsuite import __version__, tasks
from ppsuite.errors import UserError
from ppsuite.files import cache_folder
from ppsuite.runtime import ppocr
from ppsuite.runtime.engines import Hardware, start_engine
from ppsuite.runtime.ensemble import Ensemble
from ppsuite.runtime.folder import BUNDLED, ModelFolder, open_model
from ppsuite.runtime.model import Model
from ppsuite.runtime.predictor import Predictor
from ppsuite.runtime.sweep import Passes

log = logging.getLogger(__name__)

ModelName = str | os.PathLike[str]


def load(
    model: ModelName | Sequence[ModelName],
    *,
    det: ModelName | None = None,
    rec: ModelName | None = None,
    chars: str | None = None,
    threshold: float | None = None,
    tta: bool = False,
    tile: int | None = None,
    merge: str = "mean",
    pixel_size: float | None = None,
    device: str = "cpu",
    engine: str | None = None,
    threads: int | None = None,
    scoring: bool = False,
) -> Model:
    """A model to call on pictures: a model folder, a run, a bundled name or a Hugging Face id.

    "ocr" joins the detector `det` and the recogniser `rec`. `chars` limits what it, or a recogniser alone, may read.
    A list of models, or "MODEL,MODEL", is an ensemble. `tta` merges flipped, turned and scaled views, and `tile` cuts
    pictures into tiles of that side; maps are merged by "mean", "max" or "gmean". `pixel_size` is for measurements.
    `scoring` takes the decoder's settings for measuring, such as a low threshold for average precision.

    >>> result = load("runs/pan_lite")("sign.jpg")
    >>> result.instances.polygons
    """
    hardware, passes = Hardware.choose(device, engine, threads), Passes(tta, tile, merge.lower())
    if pixel_size is not None and not 0 < pixel_size < math.inf:
        raise UserError(f"--pixel-size is the side of a pixel in real units, above 0, not {pixel_size}.")
    if model == "ocr":
        return _load_ocr(det, rec, chars, hardware, threshold, passes)
    if det is not None or rec is not None:
        raise UserError(f"--det and --rec choose the parts of the model `ocr`, and {model} has none.")
    names = _members(model)
    members = [load_predictor(_limited(open_model(n), chars), hardware, threshold, scoring, passes) for n in names]
    if passes.merge != "mean" and not (members[0].decoder.dense and (tta or members[1:])):
        raise UserError(
            "--merge says how the maps of a segmenter or text detector are mixed, with --tta or MODEL,MODEL."
        )
    loaded = Ensemble(members, names) if members[1:] else members[0]
    loaded.pixel_size = pixel_size
    return loaded


def _members(model: ModelName | Sequence[ModelName]) -> list[str]:
    """A comma parts the models of an ensemble, unless it is in the name of a folder."""
    if isinstance(model, str):
        parts = [model] if os.path.exists(os.path.expanduser(model)) else model.split(",")  # noqa: PTH110, PTH111
        names = [part.strip() if parts[1:] else part for part in parts]
    else:
        names = [os.fspath(name) for name in (model if isinstance(model, Sequence) else [model])]
    if not (names and all(names)):
        raise UserError(f"A model's name is missing in '{model}'. Write an ensemble as MODEL,MODEL, with no space.")
    return names


def load_predictor(
    folder: ModelFolder,
    hardware: Hardware,
    threshold: float | None = None,
    scoring: bool = False,
    passes: Passes | None = None,
) -> Predictor:
    """One network, ready to run."""
    spec = folder.spec
    if scoring:
        spec = spec.with_decoder(**tasks.make_decoder(spec).scoring_settings)
    decoder = tasks.make_decoder(spec if threshold is None else spec.with_decoder(threshold=threshold))
    engine = start_engine(_with_graph(folder, hardware.engine), hardware)
    make = tasks.module(spec.task, "finder").Finder if spec.decoder.get("choose_scale") else Predictor
    return make(engine, decoder, tasks.TASKS[spec.task], workers=min(hardware.threads, 4), passes=passes)


def _load_ocr(
    det: ModelName | None,
    rec: ModelName | None,
    chars: str | None,
    hardware: Hardware,
    threshold: float | None,
    passes: Passes,
) -> Model:
    from ppsuite.ocr import Ocr

    if threshold is not None and not 0 <= threshold <= 1:
        raise UserError(f"--threshold must be from 0 to 1, not {threshold}.")
    parts = _ocr_part("det", det), _limited(_ocr_part("rec", rec), chars)
    if passes.tile is not None:
        raise UserError("`ocr` chooses its working resolution and tiles large pages by itself, so drop --tile.")
    detector, recogniser = load_predictor(parts[0], hardware, passes=passes), load_predictor(parts[1], hardware)
    return Ocr(detector, recogniser, threshold)


def _ocr_part(part: str, model: ModelName | None) -> ModelFolder:
    """The named detector or recogniser, else the bundled one."""
    role, recipe = {"det": ("detector", "pan_lite"), "rec": ("recogniser", "rec_lite")}[part]
    advice = f"Give --{part} a run of {recipe}, or a PP-OCR folder or id such as PaddlePaddle/PP-OCRv5_mobile_{part}."
    folder = open_model(BUNDLED / f"text-{part}" if model is None else os.fspath(model))
    if folder.spec.task != f"text{part}":
        raise UserError(f"{model} is a {folder.spec.task} model, not a text {role}. {advice}")
    return folder


def _limited(folder: ModelFolder, chars: str | None) -> ModelFolder:
    """A recogniser that reads only these characters, and the spaces between words."""
    if chars is None:
        return folder
    if folder.spec.task != "textrec":
        raise UserError(f"--chars limits what a recogniser reads, and {folder.path} is a {folder.spec.task} model.")
    if set(chars.strip()).isdisjoint(folder.spec.classes):
        raise UserError(f"{folder.path} can read none of the characters '{chars}' that --chars allows.")
    return replace(folder, spec=folder.spec.with_decoder(chars=f"{chars} "))


def _with_graph(folder: ModelFolder, engine: str) -> ModelFolder:
    """The folder, or where it has only weights, a place in the cache with graphs made from them."""
    if folder.has_graph(engine):
        return folder
    if folder.spec.network == ppocr.NETWORK:
        return _converted(folder, engine)
    folder.require_weights()
    key = hashlib.sha256(f"{__version__} {folder.spec.network}".encode() + folder.weights.read_bytes()).hexdigest()
    cached = replace(folder, path=cache_folder("graphs") / key[:32])
    if not cached.has_graph(engine):
        from ppsuite.training.export import write_graphs

        log.info("%s has no %s graph: making one from its weights, once", folder.path, engine)
        write_graphs(tasks.load_network(folder), cached)
    return cached


def _converted(folder: ModelFolder, engine: str) -> ModelFolder:
    """A place in the cache with the ONNX form of a model that was published in Paddle's."""
    if not folder.has_graph("paddle"):
        if folder.has_graph("onnx"):
            raise UserError(
                f"{folder.path} holds only the ONNX form, which the {engine} engine cannot run. "
                "Use --engine onnx, or the model's Paddle form (its Hugging Face id without _onnx)."
            )
        raise folder.no_graph()
    key = hashlib.sha256(b"".join(file.read_bytes() for file in folder.paddle_pair)).hexdigest()
    cached = replace(folder, path=cache_folder("graphs") / key[:32])
    if not cached.has_graph(engine):
        from ppsuite.training.export import copy_graphs

        log.info("%s has no %s graph: converting its Paddle form, once", folder.path, engine)
        copy_graphs(folder, cached)
    return cached
