"""`ppsuite train` and `ppsuite recipes`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ppsuite.cli.options import From
from ppsuite.cli.printing import Json, print_json, print_rows, print_table
from ppsuite.errors import UserError, unknown


def train(
    words: Annotated[
        list[str] | None,
        Argument(metavar="RECIPE [key=value ...]", help="A recipe's name or file, then fields such as train.epochs=5."),
    ] = None,
    data: Annotated[Path | None, Option(help="The labelled pictures.")] = None,
    val: Annotated[Path | None, Option(help="Other data to choose checkpoints and thresholds on.")] = None,
    init: Annotated[str | None, Option(metavar="MODEL", help="Fine-tune from this model.")] = None,
    out: Annotated[Path | None, Option(help="The run folder. By default a new one under runs/.")] = None,
    resume: Annotated[Path | None, Option(help="Continue this run.")] = None,
    nprocs: Annotated[int | None, Option(help="Ranks on this machine: one for each GPU, or for each core.")] = None,
    minutes: Annotated[float | None, Option(help="Fit the whole schedule into this much wall time.")] = None,
    format: From = None,
    as_json: Json = False,
) -> None:
    """Train a recipe, then export its best weights."""
    import ppsuite
    from ppsuite.training.launch import is_first_rank

    recipe, *pairs = words if words and "=" not in Path(words[0]).name else [None, *(words or [])]
    overrides = {} if format is None else {"data.format": format}
    for pair in map(str, pairs):
        key, equals, value = pair.partition("=")
        if not equals:
            raise UserError(f"'{pair}' is not key=value. Give the data with --data PATH.")
        overrides[key] = value
    run = ppsuite.train(
        recipe, overrides, data=data, val=val, init=init, out=out, resume=resume, nprocs=nprocs, minutes=minutes
    )
    if not is_first_rank():
        return
    summary = run.summary
    if as_json:
        print_json(summary)
    else:
        scores = {f"val {key}": value for key, value in summary.get("validation", {}).items() if key != "per_class"}
        shown = {key: summary[key] for key in ("model", "finished", "steps")} | scores
        print_table(list(shown), [list(shown.values())])


def recipes(
    name: Annotated[str | None, Argument(help="Print this recipe, to copy.")] = None, as_json: Json = False
) -> None:
    """List the recipes, or print one."""
    from ppsuite.api.recipes import load_recipe, recipe_files, summary_of

    files = recipe_files()
    if name is not None and name not in files:
        raise unknown("recipe", name, files)
    if name is not None and as_json:
        print_json(load_recipe(name).model_dump(mode="json"))
    elif name is not None:
        print(files[name].read_text(encoding="utf-8"), end="")
    else:
        rows = [
            {"name": key, "task": load_recipe(file).task, "summary": summary_of(file)} for key, file in files.items()
        ]
        print_rows(rows, as_json)
