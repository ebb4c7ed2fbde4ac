"""`ppsuite export`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ppsuite.cli.options import From, ModelArgument, Threads
from ppsuite.cli.printing import Json, print_json, print_table
from ppsuite.errors import RunError

_HEADINGS = {"network_ms": "network ms", "picture_ms": "picture ms", "megabytes": "ONNX MB"}


def export(
    model: ModelArgument,
    out: Annotated[Path, Option(help="A new folder.")],
    int8: Annotated[bool, Option("--int8", help="Quantise the ONNX graph, for speed on a CPU. Needs --data.")] = False,
    data: Annotated[Path | None, Option(help="Labelled pictures to calibrate and score int8 on.")] = None,
    val: Annotated[Path | None, Option(help="Other labelled pictures to score int8 on.")] = None,
    format: From = None,
    max_loss: Annotated[float, Option(metavar="POINTS", help="The most score, of 100, that int8 may cost.")] = 1.0,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Write a verified, self-contained model folder."""
    import ppsuite

    show = print_json if as_json else _in_words
    try:
        show(
            ppsuite.export(model, out, int8=int8, data=data, val=val, format=format, max_loss=max_loss, threads=threads)
        )
    except RunError as error:
        if hasattr(error, "report"):
            show(error.report)
        raise


def _in_words(report: dict[str, Any]) -> None:
    if "int8" not in report:
        print(f"{report['model']} holds the {report['task']} model; its graphs err by {report['max_error']:.1e}")
        return
    keys = list(report["fp32"])
    print_table(
        ["", *(_HEADINGS.get(key, key) for key in keys)],
        (
            [name, *(f"{report[name].get(key, 0):.{2 if key in _HEADINGS else 4}f}" for key in keys)]
            for name in ("fp32", "int8")
        ),
    )
    print(
        f"\nOn {report['images']} validation pictures, int8 {'loses' if report['loss'] > 0 else 'gains'} "
        f"{abs(report['loss']):.2f} points, and its network is {report['speedup']:.1f} times as fast."
    )
    if report["kept"]:
        print(f"{report['model']} holds the {report['task']} model, in int8 for ONNX Runtime and in float for Paddle.")
