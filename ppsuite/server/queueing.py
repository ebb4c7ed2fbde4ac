"""A few worker threads behind a queue of fixed length."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

_T = TypeVar("_T")


class Queue:
    """Only the event loop's thread may use it."""

    def __init__(self, workers: int, length: int) -> None:
        self.places, self.taken = workers + length, 0
        self._idle = asyncio.Semaphore(workers)
        self._pool = ThreadPoolExecutor(workers, "ppsuite-serve")

    @contextmanager
    def place(self) -> Iterator[None]:
        """A request holds one from before its body is read until its answer is ready."""
        if self.taken >= self.places:
            raise HTTPException(503, "The queue is full. Try again shortly.", {"Retry-After": "1"})
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1

    async def run(self, request: Request, work: Callable[[], _T]) -> _T:
        """Do the work in its turn, unless the client has left by then."""
        async with self._idle:
            if await request.is_disconnected():
                raise ClientDisconnect
            return await asyncio.wrap_future(self._pool.submit(work))
