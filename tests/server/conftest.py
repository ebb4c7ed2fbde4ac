import io
import threading
from contextlib import ExitStack

import httpx
import numpy as np
import pytest
import uvicorn
from PIL import Image

from ppsuite.records import Instances, Sample
from ppsuite.runtime.model import Model
from ppsuite.server.app import create_app
from ppsuite.server.limits import Limits
from ppsuite.server.running import listen


class Probe(Model):
    """Reads a picture's first value as its text. While `gate` is clear, it waits."""

    kind, metrics, classes, workers = "text", ("ocr",), ("text",), 2

    def __init__(self, prefix=""):
        self.prefix, self.gate, self.seen = prefix, threading.Event(), []
        self.gate.set()

    def label(self, image):
        self.seen.append(int(image.flat[0]))
        assert self.gate.wait(60)
        text = f"{self.prefix}{image.flat[0]}"
        found = Instances.of(boxes=[[4, 20, image.shape[1] - 4, image.shape[0] - 4]], scores=[0.5], texts=[text])
        return Sample("", instances=found, text=text)


@pytest.fixture
def make_probe():
    return Probe


@pytest.fixture
def probe():
    probe = Probe()
    yield probe
    probe.gate.set()


@pytest.fixture
def picture():
    """The bytes of a file with a page of one grey for each value."""

    def encode(*values, size=(60, 40), kind="PNG", **options):
        first, *more = (Image.fromarray(np.full(size[::-1], value, np.uint8)) for value in values)
        stream = io.BytesIO()
        first.save(stream, kind, **({"save_all": True, "append_images": more} if more else {}), **options)
        return stream.getvalue()

    return encode


@pytest.fixture
def serve():
    """Starts a real server on a free port of loopback, and gives a client for it."""
    with ExitStack() as cleanup:

        def start(models, key=None, **limits):
            listener = cleanup.enter_context(listen("127.0.0.1", 0))
            app = create_app(models, Limits(**limits), key)
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=5))
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            cleanup.callback(thread.join)
            cleanup.callback(setattr, server, "should_exit", True)
            return cleanup.enter_context(httpx.Client(base_url=address, trust_env=False, timeout=60, verify=False))

        yield start
