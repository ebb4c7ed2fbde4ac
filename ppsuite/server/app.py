"""The routes."""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi import Path as InPath
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, PackageLoader
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import ClientDisconnect

from ppsuite import __version__
from ppsuite.errors import ImageError, unknown
from ppsuite.runtime.model import Model
from ppsuite.server import schema
from ppsuite.server.answers import answer
from ppsuite.server.keys import SCHEMES, Guard
from ppsuite.server.limits import Limits
from ppsuite.server.lingering import Lingering
from ppsuite.server.monitoring import Monitor
from ppsuite.server.queueing import Queue
from ppsuite.server.uploads import check_length, receive_file

_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}
_CLIENT_LEFT = 499  # as nginx has it; only the metrics see it


def create_app(models: Mapping[str, Model], limits: Limits | None = None, api_key: str | None = None) -> FastAPI:
    """An ASGI application that serves loaded models by name.

    >>> app = create_app({"ocr": ppsuite.load("ocr")}, Limits(queue=8))
    """
    limits, guard = limits or Limits(), Guard(api_key)
    queue = Queue(max(model.workers for model in models.values()), limits.queue)
    monitor = Monitor(queue)
    # FastAPI's own pages of docs load their scripts from other hosts.
    app = FastAPI(title="ppsuite", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Lingering)
    app.add_exception_handler(RequestValidationError, _bad_parameter)
    app.add_exception_handler(Exception, _failure)
    schemes = [] if api_key is None else SCHEMES

    @app.post(
        "/v1/models/{name}/predict",
        responses=schema.PREDICTIONS,
        openapi_extra={"requestBody": schema.UPLOAD},
        dependencies=schemes,
    )
    async def predict(
        request: Request,
        name: Annotated[str, InPath(description="The model.")],
        page: Annotated[int | None, Query(ge=1, description="Only this page of a PDF or TIFF, from 1.")] = None,
        overlay: Annotated[bool, Query(description="Add the picture with the result drawn on it.")] = False,
    ) -> Response:
        """Run a model on an uploaded picture. The answer is the JSON that the command line prints."""
        with monitor.request(name if name in models else ""):
            guard.check(request)
            if name not in models:
                raise HTTPException(404, str(unknown("model", name, models)))
            check_length(int(request.headers.get("content-length", 0)), limits)
            try:
                async with AsyncExitStack() as cleanup:
                    cleanup.enter_context(queue.place())
                    upload = await receive_file(request, limits, cleanup)
                    return await queue.run(request, partial(answer, models[name], upload, page, overlay, limits))
            except ImageError as error:
                raise HTTPException(400, str(error)) from None
            except ClientDisconnect:
                raise HTTPException(_CLIENT_LEFT, "The client left.") from None

    @app.get("/v1/models", dependencies=schemes, response_description="A Catalogue.")
    async def catalogue(request: Request) -> schema.Catalogue:
        """The models, their classes, and the limits on a request."""
        guard.check(request)
        served = [
            schema.ServedModel(name=name, classes=list(model.classes), semantic_classes=list(model.semantic_classes))
            for name, model in models.items()
        ]
        return schema.Catalogue(models=served, limits=asdict(limits))

    @app.get("/healthz", response_description='{"status": "ok"}')
    async def health() -> dict[str, str]:
        """Answers once the models are loaded, however full the queue is. It needs no key."""
        return {"status": "ok"}

    @app.get("/metrics", response_class=PlainTextResponse, dependencies=schemes, response_description="Plain text.")
    async def metrics(request: Request) -> Response:
        """Prometheus metrics: requests by model and status, their seconds, the queue, and the process."""
        guard.check(request)
        return Response(generate_latest(monitor.registry), media_type=CONTENT_TYPE_LATEST)

    _add_pages(app, locked=api_key is not None)
    return app


def _add_pages(app: FastAPI, locked: bool) -> None:
    """These hold nothing of the models, so they need no key."""
    templates = Environment(loader=PackageLoader(__package__), autoescape=True)
    home = templates.get_template("home.html").render(locked=locked)
    docs = templates.get_template("docs.html").render(api=app.openapi())
    app.add_route("/", lambda _: HTMLResponse(home, headers=_PAGE_HEADERS), include_in_schema=False)
    app.add_route("/docs", lambda _: HTMLResponse(docs, headers=_PAGE_HEADERS), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))


def _bad_parameter(request: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    return JSONResponse({"detail": " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())}, 400)


def _failure(request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": "The service failed on this request. Its log has the cause."}, 500)
