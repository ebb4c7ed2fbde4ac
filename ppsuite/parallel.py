"""Work done ahead of its consumer, in order and in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

_In = TypeVar("_In")
_Out = TypeVar("_Out")


def run_ahead(pool: Executor, work: Callable[[_In], _Out], items: Iterable[_In], ahead: int) -> Iterator[Future[_Out]]:
    """A future for each item, with at most `ahead` more begun. The pool is shut down at the end."""
    pending: deque[Future[_Out]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > ahead:
                yield pending.popleft()
        while pending:
            yield pending[0]
            pending.popleft()
    finally:
        pool.shutdown(cancel_futures=True)
