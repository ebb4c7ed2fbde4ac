"""Finding, reading and writing model folders. Opening one never runs code from it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from ppsuite.errors import UserError
from ppsuite.files import write_text
from ppsuite.runtime import ppocr
from ppsuite.runtime.spec import FORMAT_VERSION, ModelSpec
from ppsuite.settings import explain
from ppsuite.weights import Arrays, read_arrays, write_arrays

BUNDLED = Path(__file__).parent.parent / "models"
SPEC_FILE = "model.json"
RUN_MODEL = "model"  # where a run keeps its best model


@dataclass(frozen=True)
class ModelFolder:
    """A model's description and the places of its files."""

    path: Path
    spec: ModelSpec
    onnx_name: str = "model.onnx"
    program_name: str = "inference.json"

    @property
    def weights(self) -> Path:
        return self.path / "weights.safetensors"

    @property
    def onnx(self) -> Path:
        return self.path / self.onnx_name

    @property
    def paddle_pair(self) -> tuple[Path, Path]:
        """Paddle Inference's program and parameters."""
        return self.path / self.program_name, self.path / "inference.pdiparams"

    def has_graph(self, engine: str) -> bool:
        return all(file.is_file() for file in ([self.onnx] if engine == "onnx" else self.paddle_pair))

    def no_graph(self) -> UserError:
        """The error for a folder that has neither graphs nor weights to make them from."""
        files = f"{self.onnx_name}, nor {self.program_name} with inference.pdiparams"
        return UserError(f"{self.path} has neither {files}. Copy the whole model folder again.")

    def require_weights(self) -> None:
        if self.spec.network == ppocr.NETWORK:
            raise UserError(f"{self.path} is a PP-OCR inference model: it predicts, but has no weights to train from.")
        if not self.weights.is_file():
            raise UserError(f"{self.path} has no {self.weights.name}. Copy the whole model folder again.")

    def read_weights(self) -> Arrays:
        self.require_weights()
        return read_arrays(self.weights)[0]

    def write(self, weights: Arrays) -> None:
        """Write the description and the weights, and drop graphs made from earlier ones."""
        for graph in (self.onnx, *self.paddle_pair):
            graph.unlink(missing_ok=True)
        write_arrays(self.weights, weights)
        self.write_spec()

    def write_spec(self) -> None:
        write_text(self.path / SPEC_FILE, self.spec.model_dump_json(indent=2) + "\n")


def bundled_names() -> list[str]:
    return sorted(file.parent.name for file in BUNDLED.glob(f"*/{SPEC_FILE}"))


def bundled_cards() -> dict[str, dict[str, str]]:
    """What each bundled model is. A card's first paragraph, under its title, sums it up."""
    cards = {}
    for name in bundled_names():
        card, task = (BUNDLED / name / "README.md").read_text(encoding="utf-8"), open_model(BUNDLED / name).spec.task
        cards[name] = {"name": name, "task": task, "summary": card.split("\n\n")[1], "card": card}
    return cards


def open_model(model: str | Path) -> ModelFolder:
    """Open a model folder, a run folder's best model, a PP-OCR folder, a bundled model or a Hugging Face repository."""
    path = _locate(str(model))
    for folder in (path, path / RUN_MODEL):
        if (folder / SPEC_FILE).is_file():
            return ModelFolder(folder, read_spec(folder / SPEC_FILE), program_name=_program_in(folder))
    if (path / ppocr.CONFIG_FILE).is_file():
        return ModelFolder(path, ppocr.read_config(path / ppocr.CONFIG_FILE), "inference.onnx", _program_in(path))
    if (path / "recipe.json").is_file():
        raise UserError(f"The run {path} has no model yet. Continue it with: ppsuite train --resume {path}")
    raise UserError(f"{path} is not a model folder or a run folder: it has no {SPEC_FILE} or {ppocr.CONFIG_FILE}.")


def _program_in(folder: Path) -> str:
    """Models from before Paddle 3 have their program under another name."""
    is_old = (folder / "inference.pdmodel").is_file() and not (folder / ModelFolder.program_name).is_file()
    return "inference.pdmodel" if is_old else ModelFolder.program_name


def _locate(model: str) -> Path:
    path = Path(model).expanduser()
    if model in bundled_names() and not any((path / part / SPEC_FILE).is_file() for part in ("", RUN_MODEL)):
        return BUNDLED / model
    if path.suffix == ".pdparams" and path.is_file():
        raise UserError(f"{path} holds only weights. Make a model folder with: ppsuite export {path} --out DIR")
    if path.exists():
        return path.parent if path.name in (SPEC_FILE, ppocr.CONFIG_FILE, "inference.onnx") else path
    # A mistyped local path, such as runs/typo, is not sent to the hub.
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model) and not path.parent.is_dir():
        from ppsuite.hub import download_folder

        return download_folder(model)
    bundled = f", or one of: {', '.join(bundled_names())}" if bundled_names() else ""
    raise UserError(f"There is no model at {model}. Give a model folder, a run folder or a Hugging Face id{bundled}.")


def read_spec(file: Path) -> ModelSpec:
    """A model's description, unless it is damaged or too new."""
    try:
        fields = json.loads(file.read_bytes())
        if isinstance(fields, dict) and fields.get("format_version", 0) > FORMAT_VERSION:
            raise UserError(f"{file} has format version {fields['format_version']}, from a newer ppsuite. Upgrade it.")
        return ModelSpec.model_validate(fields)
    except (ValueError, TypeError) as error:
        reason = explain(error) if isinstance(error, ValidationError) else error
        raise UserError(f"{file} is damaged ({reason}). Copy or export the model again.") from error
