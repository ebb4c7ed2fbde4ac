"""PaddleOCR's published inference models: their `inference.yml`, read into the description that our own models have."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ppsuite.errors import UserError
from ppsuite.geometry.sizing import SizePolicy
from ppsuite.runtime.scaling import Scaling
from ppsuite.runtime.spec import ModelSpec
from ppsuite.settings import explain

CONFIG_FILE = "inference.yml"
#: Stands in `ModelSpec.network` for a model that has graphs, but no network of ours to train or trace.
NETWORK = {"name": "ppocr"}

_MAX_CONFIG_BYTES = 16 << 20
_MAX_DETECTOR_SIDE = 4000
_MAX_STRIP_WIDTH = 3200
_LEAST_STRIP_WIDTH = 160  # with less padding these models read worse; PaddleOCR's 320 takes half as long again

Fields = dict[str, Any]


def read_config(file: Path) -> ModelSpec:
    """A DB text detector or a CTC recogniser."""
    import yaml

    if file.stat().st_size > _MAX_CONFIG_BYTES:
        raise UserError(f"{file} is over {_MAX_CONFIG_BYTES >> 20} MB, so it is not a PP-OCR configuration.")
    try:
        # The base loader leaves every value as text: a character list holds "0", "~" and "=", and tags do nothing.
        config = yaml.load(file.read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        operations = config["PreProcess"]["transform_ops"]
        steps = {name: _fields(fields) for step in operations for name, fields in _fields(step).items()}
        name, post = _text(_fields(config.get("Global")).get("model_name", "")), config["PostProcess"]
        if (kind := _text(post["name"])) not in ("DBPostProcess", "CTCLabelDecode"):
            raise UserError(f"{file} describes a {kind} model. ppsuite runs DBPostProcess and CTCLabelDecode models.")
        parts = _detector(name, steps, post) if kind == "DBPostProcess" else _recogniser(steps, post)
        return ModelSpec(network=NETWORK, provenance={"source": "PaddleOCR", "name": name}, **parts)
    except (yaml.YAMLError, KeyError, TypeError, ValueError, ZeroDivisionError, RecursionError) as error:
        reason = explain(error) if isinstance(error, ValidationError) else " ".join(str(error).split())[:200]
        reason = f"it has no {reason}" if isinstance(error, KeyError) else reason
        raise UserError(f"{file} is damaged ({reason}). Download the model again.") from error


def _detector(name: str, steps: Fields, post: Fields) -> Fields:
    resize, normalise = steps.get("DetResizeForTest", {}), steps.get("NormalizeImage", {})
    shrinks = "resize_long" in resize or any(version in name for version in ("OCRv3", "OCRv4", "OCRv5"))
    limit = _text(resize.get("limit_type", "max" if shrinks else "min"))
    side = _number(resize.get("resize_long", resize.get("limit_side_len", "736" if limit == "min" else "960")))
    top, _, bottom = _text(normalise.get("scale", "1/255")).partition("/")
    return {
        "task": "textdet",
        "size": SizePolicy(
            side="short" if limit == "min" else "long",
            size=round(side),
            shrink=limit != "min",
            enlarge=limit != "max",
            max_side=_MAX_DETECTOR_SIDE,
        ),
        "scaling": Scaling(
            colour=_colour(steps),
            white=round(float(bottom or 1) / float(top), 3),
            mean=_triple(normalise.get("mean", ["0.485", "0.456", "0.406"])),
            std=_triple(normalise.get("std", ["0.229", "0.224", "0.225"])),
        ),
        "outputs": ("maps",),
        "decoder": {
            "kind": "db",
            "text_threshold": _number(post.get("thresh", "0.3")),
            "threshold": _number(post.get("box_thresh", "0.6")),
            "unclip_ratio": _number(post.get("unclip_ratio", "2.0")),
        },
        "classes": ("text",),
    }


def _recogniser(steps: Fields, post: Fields) -> Fields:
    _, height, _ = _triple(steps.get("RecResizeImg", {}).get("image_shape", ["3", "48", "320"]))
    if not isinstance(characters := post["character_dict"], list):
        raise TypeError("character_dict is not a list")
    return {
        "task": "textrec",
        "size": SizePolicy(
            side="height",
            size=round(height),
            max_side=_MAX_STRIP_WIDTH,
            multiple=16,
            pad=True,
            min_width=_LEAST_STRIP_WIDTH,
        ),
        "scaling": Scaling(colour=_colour(steps), mean=(0.5,), std=(0.5,)),
        "outputs": ("probabilities",),
        "decoder": {"kind": "ctc", "read_padding": True},
        "classes": (*map(_text, characters), " "),
    }


def _colour(steps: Fields) -> Any:
    return _text(steps.get("DecodeImage", {}).get("img_mode", "BGR")).lower()


def _fields(value: Any) -> Fields:
    """An operation with no settings is written as null."""
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"a {type(value).__name__} stands where one value should")
    return value


def _number(value: Any) -> float:
    if not abs(number := float(_text(value))) < 1e6:
        raise ValueError(f"{value} is out of range")
    return number


def _triple(values: Any) -> tuple[float, float, float]:
    first, second, third = map(_number, values)
    return first, second, third
