"""What bounds the service's memory and time."""

import math
from dataclasses import dataclass

from ppsuite.errors import UserError


@dataclass(frozen=True)
class Limits:
    """Each is named as its option."""

    max_megabytes: float = 32  #: of a request's body
    max_megapixels: float = 64  #: of a picture or page, by its header
    max_pages: int = 32  #: answered in one request
    queue: int = 64  #: requests that may upload or wait, beside those being worked on
    upload_seconds: float = 60  #: for the whole body, so that a stalled client gives up its place

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not (0 < value < math.inf or (name, value) == ("queue", 0)):
                least = "0 or more" if name == "queue" else "above 0"
                raise UserError(f"--{name.replace('_', '-')} must be {least}, not {value}.")
