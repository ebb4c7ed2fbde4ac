"""Getting an early refusal to a client that is still sending.

A socket that closes with data unread is reset, so a client that asked for `Connection: close`, as urllib does, would
see that in place of the 413 or 503. So the refusal goes out at once, and the rest is thrown away before closing.
"""

import asyncio
import time
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_MOST_SECONDS, _QUIET_SECONDS = 10, 1


class Lingering:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST" or not _closes(scope):
            return await self.app(scope, receive, send)
        unread = True

        async def watched() -> Message:
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def lingering(message: Message) -> None:
            if unread and message["type"] == "http.response.body" and not message.get("more_body"):
                await send({**message, "more_body": True})
                message, end = {"type": "http.response.body"}, time.monotonic() + _MOST_SECONDS
                with suppress(asyncio.TimeoutError):
                    while unread and time.monotonic() < end:
                        await asyncio.wait_for(watched(), _QUIET_SECONDS)
            await send(message)

        await self.app(scope, watched, lingering)


def _closes(scope: Scope) -> bool:
    return scope["http_version"] == "1.0" or "close" in Headers(scope=scope).get("connection", "").lower()
