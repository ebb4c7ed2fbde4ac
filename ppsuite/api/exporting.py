"""`ppsuite.export`."""

import os
from pathlib import Path
from typing import Any

from ppsuite import tasks
from ppsuite.api.loading import ModelName
from ppsuite.files import require_empty, whole_folder
from ppsuite.runtime import ppocr
from ppsuite.runtime.folder import ModelFolder, open_model


def export(model: ModelName, out: str | Path) -> dict[str, Any]:
    """Write a self-contained model folder whose graphs were run and compared with the network.

    `model` may also be the published Paddle-PANet `.pdparams` file, or a PP-OCR inference model.

    >>> export("runs/pan_lite", "detector")
    {'model': 'detector', 'task': 'textdet', 'max_error': 1.2e-06}
    """
    out, file = Path(out).expanduser(), Path(model).expanduser()
    require_empty(out)
    if file.suffix == ".pdparams" and file.is_file():
        spec, weights = tasks.module("textdet", "published").read_published(file)
    else:
        source = open_model(os.fspath(model))
        if source.spec.network == ppocr.NETWORK:
            return _export_graphs(source, out)
        spec, weights = source.spec, source.read_weights()
    tasks.make_decoder(spec)  # refuses settings that could not be loaded again
    network = tasks.build_network(spec, weights, model)

    from ppsuite.nn.network import weights_of
    from ppsuite.training.export import write_graphs

    with whole_folder(out) as partial:
        folder = ModelFolder(partial, spec)
        folder.write(weights_of(network))
        error = write_graphs(network, folder)
    return {"model": str(out), "task": spec.task, "max_error": error}


def _export_graphs(source: ModelFolder, out: Path) -> dict[str, Any]:
    from ppsuite.training.export import copy_graphs

    tasks.make_decoder(source.spec)
    with whole_folder(out) as partial:
        folder = ModelFolder(partial, source.spec)
        folder.write_spec()
        error = copy_graphs(source, folder)
    return {"model": str(out), "task": source.spec.task, "max_error": error}
