"""From an uploaded file to the JSON that `--json` prints. Files that the command would write are data URLs here."""

import base64
import io
import json
import math
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import HTTPException, Response
from starlette.datastructures import UploadFile

from ppsuite.api.mask_store import store_masks
from ppsuite.images import declared_pixels, page_count, read_image
from ppsuite.records import Sample
from ppsuite.runtime.model import Model
from ppsuite.runtime.prediction import Prediction
from ppsuite.server.limits import Limits

_OVERLAY_SIDE = 2560


def answer(model: Model, upload: UploadFile, page: int | None, overlay: bool, limits: Limits) -> Response:
    """One line for each page, or for the one that is asked for. Every limit is checked before anything is decoded."""
    content = upload.file.read()
    count = page_count(content)
    if page is not None and page > count:
        raise HTTPException(400, f"There is no page {page}: the file has {count}.")
    pages = range(count) if page is None else [page - 1]
    if len(pages) > limits.max_pages:
        raise HTTPException(413, f"The file has {count} pages, and the limit is {limits.max_pages}. Ask for ?page=N.")
    if overlay and len(pages) > 1:
        raise HTTPException(400, f"An overlay shows one page, and the file has {count}. Ask for ?page=N.")
    if (megapixels := declared_pixels(content, pages) / 1e6) > limits.max_megapixels:
        raise HTTPException(
            413, f"The picture has {megapixels:g} megapixels, and the limit is {limits.max_megapixels:g}."
        )

    def line(index: int) -> str:
        # The client's name for the file is only a label: a sample with no path opens nothing.
        sample = Sample(upload.filename or "", page=index + 1 if count > 1 else None)
        sample.load_image = partial(read_image, content, index)
        result = model(sample)
        fields = result.to_json() | _masks(result) | ({"overlay": _overlay(result)} if overlay else {})
        return json.dumps(fields, ensure_ascii=False) + "\n"

    kind = "application/json" if len(pages) == 1 else "application/x-ndjson"
    return Response("".join(map(line, pages)), media_type=kind, headers={"X-Page-Count": str(count)})


def _masks(result: Prediction) -> dict[str, Any]:
    """The semantic map, unless the objects' own masks say all that it does."""
    if result.semantic is None or (result.instances is not None and result.instances.masks is not None):
        return {}
    with TemporaryDirectory(prefix="ppsuite-") as scratch:
        files = store_masks(result, Path(scratch), "answer").extras
        fields: dict[str, Any] = {"mask": _data_url("png", Path(files["mask"]).read_bytes())}
        if "masks" in files:
            fields["masks"] = {name: _data_url("png", Path(file).read_bytes()) for name, file in files["masks"].items()}
    return fields


def _overlay(result: Prediction) -> str:
    picture, stream = result.draw(), io.BytesIO()
    picture.reduce(math.ceil(max(picture.size) / _OVERLAY_SIDE)).save(stream, "JPEG", quality=92, subsampling=0)
    return _data_url("jpeg", stream.getvalue())


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
