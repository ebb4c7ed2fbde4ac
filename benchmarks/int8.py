"""What int8 gains in speed and costs in score, for each model, and for PAN ResNet-18 at 640 x 640.

    python benchmarks/int8.py [MODEL=DATA ...] [--threads 1] [--no-pan]

Each model is exported as `ppsuite export --int8` does it. Both forms are then scored as `ppsuite eval` does it: on the
test part if there is one, which had no say in the export. PAN has untrained weights, which take the same time.
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path

import numpy as np

import ppsuite
from ppsuite import tasks
from ppsuite.api.int8 import LossError, quantise
from ppsuite.api.recipes import load_recipe
from ppsuite.nn.network import weights_of
from ppsuite.runtime.folder import ModelFolder
from ppsuite.runtime.scaling import Scaling
from ppsuite.runtime.spec import ModelSpec
from ppsuite.training.export import write_graphs


def measure(model: str, data: str, out: Path, threads: int) -> str:
    try:
        report = ppsuite.export(model, out, int8=True, data=data, threads=threads)
    except LossError as error:
        return f"| {Path(model).name} | refused | {error.report['loss']:+.2f} | | | | |"
    ppsuite.export(model, original := out.with_name(f"{out.name}-float"))
    before, after = (ppsuite.evaluate(folder, data) for folder in (original, out))
    slow, fast = report["fp32"], report["int8"]
    scores = ", ".join(f"{key} {before[key]:.4f} → {after[key]:.4f}" for key in slow if key in before)
    cells = [
        f"{Path(model).name} ({report['task']})",
        report["plan"],
        f"{report['loss']:+.2f} on {report['images']}",
        f"{scores} on {after['images']} ({Path(data).name}, {after['split']})",
        f"{slow['network_ms']:.2f} → {fast['network_ms']:.2f} ({report['speedup']:.1f}×)",
        f"{slow['picture_ms']:.2f} → {fast['picture_ms']:.2f}",
        f"{slow['megabytes']:.1f} → {fast['megabytes']:.1f}",
    ]
    return f"| {' | '.join(cells)} |"


def time_pan(scratch: Path, threads: int) -> str:
    recipe = load_recipe("pan_r18_tt")
    parts = {"network": recipe.network.model_dump(), "decoder": recipe.decoder.model_dump(), "size": recipe.size}
    spec = ModelSpec(task="textdet", scaling=Scaling(), outputs=("maps", "similarity"), classes=("text",), **parts)
    network, folder = tasks.module("textdet", "network").build(spec), ModelFolder(scratch / "pan", spec)
    folder.write(weights_of(network))
    write_graphs(network, folder)
    picture = np.random.default_rng(0).integers(0, 256, (640, 640, 3), np.uint8)
    quantise(folder.path, [picture], scratch / "pan-int8")
    models = [ppsuite.load(scratch / name, threads=threads) for name in ("pan", "pan-int8")]
    batch, seconds = models[0].prepare(picture)[0][None], np.zeros((7, 2))
    for turn, which in np.ndindex(seconds.shape):
        start = time.perf_counter()
        models[which].engine(batch)
        seconds[turn, which] = time.perf_counter() - start
    slow, fast = 1000 * np.median(seconds, axis=0)
    return f"PAN ResNet-18 at 640 × 640: {slow:.0f} ms in fp32 and {fast:.0f} ms in int8, {slow / fast:.2f}× as fast."


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pairs", nargs="*", metavar="MODEL=DATA")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--no-pan", action="store_true")
    options = parser.parse_args()
    logging.getLogger("ppsuite").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        if options.pairs:
            print("| Model | Plan | Points lost in validation | Score | Network, ms | Picture, ms | ONNX, MB |")
            print("|---|---|---|---|---|---|---|")
        for number, pair in enumerate(options.pairs):
            print(measure(*pair.split("=", 1), Path(scratch) / str(number), options.threads), flush=True)
        if not options.no_pan:
            print(f"\n{time_pan(Path(scratch), options.threads)}")
