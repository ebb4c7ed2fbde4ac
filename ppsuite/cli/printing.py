"""Results on stdout: JSON lines for programs, tables for people."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

from typer import Option

Json = Annotated[bool, Option("--json", help="Print JSON, one object a line, and nothing else.")]


def print_json(value: Mapping[str, Any]) -> None:
    print(json.dumps(value, ensure_ascii=False, default=str), flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Cells are plain text, never markup."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(Text(name), overflow="fold") for name in header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(f"{cell:.4f}" if isinstance(cell, float) else str(cell)) for cell in row))
    console = Console()
    console.width = console.width if console.is_terminal else 200
    console.print(table)


def print_scores(scores: Mapping[str, Any], as_json: bool) -> None:
    """The overall scores, under those by class."""
    if as_json:
        print_json(scores)
        return
    if per_class := scores.get("per_class"):
        keys = list(dict.fromkeys(key for values in per_class.values() for key in values))
        print_table(["class", *keys], ([name, *(row.get(key, "") for key in keys)] for name, row in per_class.items()))
        print()
    overall = {key: value for key, value in scores.items() if key != "per_class"}
    print_table(list(overall), [list(overall.values())])


def print_rows(rows: Sequence[Mapping[str, Any]], as_json: bool) -> None:
    """Objects with the same keys, as JSON lines or one table."""
    if as_json:
        for row in rows:
            print_json(row)
    elif rows:
        print_table(list(rows[0]), (list(row.values()) for row in rows))
