"""The optional API key."""

import hashlib
import hmac
import re

from fastapi import Depends, HTTPException, Request
from fastapi.security import APIKeyHeader, HTTPBearer

from ppsuite.errors import UserError

#: These put the two headers in the OpenAPI description. `Guard` does the refusing, where the metrics can count it.
SCHEMES = [Depends(HTTPBearer(auto_error=False)), Depends(APIKeyHeader(name="X-API-Key", auto_error=False))]


class Guard:
    """With no key it lets everyone in."""

    def __init__(self, key: str | None) -> None:
        if key is not None and not re.fullmatch(r"[!-~]+", key):
            raise UserError("The API key must be printable ASCII with no spaces, and not empty.")
        self._digest = None if key is None else _digest(key)

    def check(self, request: Request) -> None:
        if self._digest is None:
            return
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        offered = (request.headers.get("x-api-key", ""), token.strip() if scheme.lower() == "bearer" else "")
        if not any(hmac.compare_digest(_digest(key), self._digest) for key in offered):
            message = "The API key is missing or wrong. Send it as 'Authorization: Bearer KEY' or 'X-API-Key: KEY'."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def _digest(key: str) -> bytes:
    """Digests are of one length, so comparing them does not betray the key's."""
    return hashlib.sha256(key.encode()).digest()
