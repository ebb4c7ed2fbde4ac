"""What the OpenAPI description says of requests and answers."""

from typing import Any

from pydantic import BaseModel, Field


class Instance(BaseModel):
    """One word or object."""

    label: str = Field(description="Its class.")
    score: float = Field(description="From 0 to 1.")
    box: list[float] = Field(description="Left, top, right and bottom.")
    polygon: list[list[float]] | None = Field(None, description="Its outline, as x, y points.")
    text: str | None = Field(None, description="What it says.")
    line: int | None = Field(None, description="Its line of the page's text, from 0.")
    rle: str | None = Field(None, description="Its mask, in Kaggle's run lengths: 1-based and column-major.")


class Result(BaseModel):
    """One picture or page, in its own pixels. Fields that the model's task lacks are left out."""

    image: str = Field(description="The uploaded file's name; empty for a raw body.")
    page: int | None = Field(None, description="From 1, in a file of several pages.")
    width: int = Field(description="As a viewer shows the picture.")
    height: int = Field(description="Likewise.")
    text: str | None = Field(None, description="The page in reading order, or a recogniser's answer.")
    score: float | None = Field(None, description="A recogniser's confidence.")
    instances: list[Instance] | None = Field(None, description="The words or objects.")
    mask: str | None = Field(None, description="The semantic map: a data URL of a PNG of class indices.")
    masks: dict[str, str] | None = Field(None, description="Where classes overlap, a black and white PNG for each.")
    overlay: str | None = Field(None, description="If asked for: a data URL of a JPEG with the result drawn on it.")


class ServedModel(BaseModel):
    """A model that this service has loaded."""

    name: str = Field(description="As in the address.")
    classes: list[str] = Field(description="Of its instances; or a recogniser's characters.")
    semantic_classes: list[str] = Field(description="Of its semantic map.")


class Catalogue(BaseModel):
    """What this service offers."""

    models: list[ServedModel] = Field(description="In the order that they were named.")
    limits: dict[str, float] = Field(description="Each is named as its option of ppsuite serve.")


class Refusal(BaseModel):
    """Any answer but 200."""

    detail: str = Field(description="The cause, in words.")


_FILE = {"type": "string", "format": "binary"}

UPLOAD = {
    "required": True,
    "description": "A JPEG, PNG, BMP, WebP, TIFF, GIF or PDF file: a form's only file, or the body itself.",
    "content": {
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}},
        "application/octet-stream": {"schema": _FILE},
    },
}

_CAUSES: dict[int | str, str] = {
    400: "The picture is broken or does not suit the model, or the request is malformed.",
    401: "The API key is missing or wrong.",
    404: "No model has this name.",
    408: "The upload took too long.",
    413: "Too many bytes, pixels or pages.",
    503: "The queue is full. Try again after Retry-After seconds.",
    "default": "The service failed; its log has the cause.",
}

PREDICTIONS: dict[int | str, dict[str, Any]] = {
    200: {
        "model": Result,
        "description": "One Result; for several pages, one on each line. X-Page-Count gives the file's pages.",
        "content": {"application/x-ndjson": {}},
    },
    **{status: {"model": Refusal, "description": cause} for status, cause in _CAUSES.items()},
}
