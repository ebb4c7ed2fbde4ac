"""Finding recipes and overriding their fields."""

import ast
import runpy
import traceback
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from ppsuite import tasks
from ppsuite.errors import UserError, unknown
from ppsuite.settings import explain
from ppsuite.training.settings import Recipe

_LENGTHS = ("minutes", "steps", "epochs")  # the first that is set counts


def recipe_files() -> dict[str, Path]:
    """The recipes that come with the package."""
    folder = Path(str(files("ppsuite.recipes")))
    return {file.stem: file for file in sorted(folder.glob("[!_]*.py"))}


def summary_of(file: Path) -> str:
    """The first line of a recipe's docstring."""
    return (ast.get_docstring(ast.parse(file.read_bytes())) or "").partition("\n")[0]


def load_recipe(recipe: str | Path | Recipe) -> Recipe:
    """A recipe by name, or the variable `recipe` of a Python file."""
    if isinstance(recipe, Recipe):
        return recipe.changed(name=recipe.name or recipe.task)
    file = Path(recipe).expanduser()
    if not file.is_file():
        if file.parent.name not in ("", "config", "configs"):
            raise UserError(f"The recipe file {file} does not exist.")
        if file.stem not in recipe_files():
            raise unknown("recipe", file.stem, recipe_files())
        file = recipe_files()[file.stem]
    try:
        found = runpy.run_path(str(file)).get("recipe")
    except Exception as error:  # it is the user's own code
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
        cause = explain(error) if isinstance(error, ValidationError) else f"{error}"
        raise UserError(f"{file}{f':{lines[-1]}' if lines else ''}: {cause}") from error
    if not isinstance(found, Recipe):
        raise UserError(f"{file} must set `recipe = Recipe(...)`. `ppsuite recipes NAME` prints one to copy.")
    return found.changed(name=found.name or file.stem)


def recipe_from(fields: Mapping[str, Any]) -> Recipe:
    """The recipe that these plain fields describe."""
    try:
        return tasks.module(str(fields.get("task")), "settings").Recipe.model_validate(fields)
    except ValidationError as error:
        raise UserError(f"The recipe cannot take {explain(error)}.") from error


def override(recipe: Recipe, changes: Mapping[str, Any]) -> Recipe:
    """A recipe with other values for dotted keys. Text that is not meant as text is read as YAML.

    >>> override(load_recipe("pan_lite"), {"train.epochs": "5", "augment.scale": "[0.5, 2]"})
    """
    fields = recipe.model_dump()
    for place, length in enumerate(_LENGTHS):
        if f"train.{length}" in changes:
            fields["train"].update(dict.fromkeys(_LENGTHS[:place]))
    for key, value in changes.items():
        *groups, last = key.split(".")
        group: Any = fields
        for name in groups:
            group = group.get(name) if isinstance(group, dict) else None
        if not isinstance(group, dict) or last not in group:
            known = list(_keys(fields))
            same_end = [name for name in known if name.endswith(f".{key}")]
            raise (
                UserError(f"Unknown key '{key}'. Did you mean '{same_end[0]}'?")
                if same_end
                else unknown("key", key, known)
            )
        if isinstance(value, str):
            value = _parse(key, value)
        group[last] = {**group[last], **value} if isinstance(value, dict) and isinstance(group[last], dict) else value
    return recipe_from(fields)


def _parse(key: str, text: str) -> Any:
    """Numbers and booleans stay text here: each field converts to its own type."""
    if text in ("null", "None"):
        return None
    try:
        return yaml.safe_load(text) if text.startswith(("[", "{")) else text
    except yaml.YAMLError:
        raise UserError(f"{key}={text} is not a well-formed list or mapping. Write it like [1, 2].") from None


def _keys(fields: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in fields.items():
        yield from _keys(value, f"{prefix}{name}.") if isinstance(value, dict) else [prefix + name]
