"""Prometheus metrics."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.exceptions import HTTPException

from ppsuite.server.queueing import Queue

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Monitor:
    """One service's figures, in a registry of their own."""

    def __init__(self, queue: Queue) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter("ppsuite_requests", "Prediction requests.", ["model", "status"], registry=registry)
        self._seconds = Histogram(
            "ppsuite_request_seconds", "From headers to answer.", ["model"], registry=registry, buckets=_SECONDS
        )
        taken = Gauge("ppsuite_requests_in_hand", "Uploading, waiting or being worked on.", registry=registry)
        taken.set_function(lambda: queue.taken)
        Gauge("ppsuite_requests_in_hand_limit", "Beyond this, the answer is 503.", registry=registry).set(queue.places)

    @contextmanager
    def request(self, model: str) -> Iterator[None]:
        """Count a request by how it ends, and time it if that is well."""
        start, status = time.perf_counter(), 500
        try:
            yield
            status = 200
            self._seconds.labels(model).observe(time.perf_counter() - start)
        except HTTPException as error:
            status = error.status_code
            raise
        finally:
            self._requests.labels(model, status).inc()
