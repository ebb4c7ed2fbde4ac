"""`ppsuite serve`."""

import os
from typing import Annotated, Any

from typer import Argument, Option

from ppsuite.cli.options import Chars, Det, Device, Engine, Rec, Threads
from ppsuite.server.limits import Limits


def serve(
    models: Annotated[
        list[str] | None,
        Argument(metavar="[MODEL]...", help="Served beside `ocr`, each by its folder's name, or as NAME=MODEL."),
    ] = None,
    host: Annotated[str, Option(help="The address to listen on. 0.0.0.0 is all of them.")] = "127.0.0.1",
    port: Annotated[int, Option(help="0 takes any free one.")] = 8000,
    api_key: Annotated[str | None, Option(metavar="KEY", help="Clients must send it. Or set PPSUITE_API_KEY.")] = None,
    det: Det = None,
    rec: Rec = None,
    chars: Chars = None,
    max_megabytes: Annotated[float, Option(help="Of an upload.")] = Limits.max_megabytes,
    max_megapixels: Annotated[float, Option(help="Of a picture or page.")] = Limits.max_megapixels,
    max_pages: Annotated[int, Option(help="Answered in one request.")] = Limits.max_pages,
    queue: Annotated[int, Option(help="Requests that may upload or wait. More get 503.")] = Limits.queue,
    upload_seconds: Annotated[float, Option(help="A slower upload gets 408.")] = Limits.upload_seconds,
    device: Device = "cpu",
    engine: Engine = None,
    threads: Threads = None,
) -> None:
    """Serve OCR and other models over HTTP, with a page to try them on."""
    from ppsuite import load
    from ppsuite.server.app import create_app
    from ppsuite.server.running import listen, name_models, run

    limits = Limits(max_megabytes, max_megapixels, max_pages, queue, upload_seconds)
    key = os.environ.get("PPSUITE_API_KEY") if api_key is None else api_key  # an empty one is refused, not ignored
    parts: dict[str, Any] = {"det": det, "rec": rec, "chars": chars}
    loaded = {
        name: load(model, device=device, engine=engine, threads=threads, **(parts if model == "ocr" else {}))
        for name, model in name_models(models or []).items()
    }
    app = create_app(loaded, limits, key)
    with listen(host, port) as listener:
        run(app, listener, loaded, has_key=key is not None)
