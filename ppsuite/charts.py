"""Charts of scores, as RGB arrays."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MOST_NAMED = 20  # lines in a legend
_MOST_NUMBERED = 25  # classes of a matrix whose cells show their counts
_MOST_CLASSES = 100  # in a matrix; the rarest are left out


def line_chart(lines: Mapping[str, tuple[NDArray[Any], NDArray[Any]]], x: str, y: str, title: str) -> NDArray[np.uint8]:
    """Named lines of x and y values from 0 to 1. Past the first twenty, they are grey and nameless."""
    axes = _axes(8, 5)
    drawn = []
    for number, points in enumerate(lines.values()):
        style = {"color": f"C{number % 10}", "linestyle": "-" if number < 10 else "--", "linewidth": 1.8}
        drawn += axes.plot(*points, **(style if number < _MOST_NAMED else {"color": "0.8", "zorder": 1}))
    axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel=x, ylabel=y, title=title)
    axes.grid(alpha=0.3)
    axes.legend(drawn[:_MOST_NAMED], list(map(_literal, lines))[:_MOST_NAMED], loc="upper left", bbox_to_anchor=(1, 1))
    return _rendered(axes)


def confusion_chart(counts: NDArray[Any], names: Sequence[str], title: str) -> NDArray[np.uint8]:
    """A square table with a row for each true class. A cell's shade is its share of the row."""
    shown = np.sort(np.argsort(-counts.sum(axis=0) - counts.sum(axis=1), kind="stable")[:_MOST_CLASSES])
    shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[np.ix_(shown, shown)]
    counts, labels = counts[np.ix_(shown, shown)], [_literal(names[i]) for i in shown]
    side = min(4.5 + 0.35 * len(labels), 20)
    axes = _axes(side + 1, side)
    axes.figure.colorbar(axes.imshow(shares, cmap="Blues", vmin=0, vmax=1), shrink=0.7, label="share of the row")
    axes.set_xticks(range(len(labels)), labels, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="predicted", ylabel="true", title=title)
    for row, column in np.argwhere(counts) if len(labels) <= _MOST_NUMBERED else ():
        share = shares[row, column]
        text = f"{counts[row, column]}" if counts.max() < 100_000 else f"{share:.0%}"
        axes.text(column, row, text, ha="center", va="center", size=9, color="white" if share > 0.5 else "black")
    return _rendered(axes)


def _axes(width: float, height: float) -> Any:
    from matplotlib.figure import Figure

    return Figure((width, height), dpi=110, layout="constrained").add_subplot()


def _literal(name: str) -> str:
    """Dollar signs would start a formula."""
    return (name if len(name) <= 40 else f"{name[:28]}…{name[-11:]}").replace("$", r"\$")


def _rendered(axes: Any) -> NDArray[np.uint8]:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    canvas = FigureCanvasAgg(axes.figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]
