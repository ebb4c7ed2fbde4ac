"""Downloads from Hugging Face, into its own cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import shorten

from ppsuite.errors import UserError

_MODEL_FILES = ["model.json", "model.onnx", "weights.safetensors", "inference.*"]


def download_folder(repository: str) -> Path:
    """A repository's model files."""
    from huggingface_hub import snapshot_download

    with _explained(repository, "Check the name and the network, or give a local folder."):
        return Path(snapshot_download(repository, allow_patterns=_MODEL_FILES))


def download_file(repository: str, name: str, advice: str) -> Path:
    """One file. `advice` says what to do without it."""
    from huggingface_hub import hf_hub_download

    with _explained(repository, advice):
        return Path(hf_hub_download(repository, name))


@contextmanager
def _explained(repository: str, advice: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's errors have no common base
        cause = shorten((str(error).strip() or type(error).__name__).splitlines()[0].partition(". ")[0], 160)
        raise UserError(
            f"'{repository}' is not on this disk, and Hugging Face did not give it ({cause}). {advice}"
        ) from error
