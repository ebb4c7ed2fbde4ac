"""From a request to the one file in it. Beyond its first megabyte, a file waits on disk."""

import asyncio
from contextlib import AsyncExitStack
from tempfile import SpooledTemporaryFile

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.types import Message

from ppsuite.server.limits import Limits

_IN_MEMORY = 2**20
_FIELDS, _FIELD_BYTES = 16, 2**14  # of a form's other fields, which mean nothing here


def check_length(length: int, limits: Limits) -> None:
    if length > limits.max_megabytes * 1e6:
        raise HTTPException(413, f"The upload is over the limit of {limits.max_megabytes:g} MB.")


async def receive_file(request: Request, limits: Limits, cleanup: AsyncExitStack) -> UploadFile:
    """A form's only file, or else the body itself. `cleanup` closes it."""
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        check_length(received, limits)  # a chunked body declares no length
        return message

    is_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
    reading = (_from_form if is_form else _from_body)(Request(request.scope, counted), cleanup)
    try:
        return await asyncio.wait_for(reading, limits.upload_seconds)
    except asyncio.TimeoutError:
        raise HTTPException(408, f"The upload took over {limits.upload_seconds:g} seconds.") from None


async def _from_form(request: Request, cleanup: AsyncExitStack) -> UploadFile:
    form = await cleanup.enter_async_context(request.form(max_files=1, max_fields=_FIELDS, max_part_size=_FIELD_BYTES))
    for _, value in form.multi_items():
        if isinstance(value, UploadFile):
            return value
    raise HTTPException(400, "The form holds no file. Upload the picture itself, as with: curl -F file=@sign.jpg")


async def _from_body(request: Request, cleanup: AsyncExitStack) -> UploadFile:
    upload = UploadFile(cleanup.enter_context(SpooledTemporaryFile(_IN_MEMORY)))  # type: ignore[arg-type]  # noqa: SIM115
    async for chunk in request.stream():
        await upload.write(chunk)
    await upload.seek(0)
    return upload
