"""Scores a text recipe's latest run, and writes result files in its benchmark's submission format."""

import argparse
import sys

import checkout

SUBMISSIONS = {"icdar15": "icdar15-submission", "ctw1500": "ctw1500-submission", "deteval": "totaltext-submission"}


def evaluate(options: argparse.Namespace, more: list[str]) -> int:
    from ppsuite import cli
    from ppsuite.api.recipes import load_recipe, override, recipe_from
    from ppsuite.training.data import require_data
    from ppsuite.training.run import latest_run

    recipe, model = load_recipe(options.recipe), options.model
    if model is None:
        model = latest_run(recipe.name)
        recipe = recipe_from(model.recipe_fields())
    data = require_data(override(recipe, {"data.path": options.data} if options.data else {}).data)
    command = ["eval", str(model), "--data", str(data), "--out", f"outputs/{recipe.name}"]
    if recipe.task == "textdet":
        metric = recipe.model_dump()["decoder"]["metric"]
        # ICDAR's files hold four corners, which would lose a curve.
        curved = metric == "icdar15" and recipe.model_dump()["decoder"]["shape"] == "polygon"
        command += ["--metric", metric, "--to", SUBMISSIONS["deteval" if curved else metric]]
    return cli.run([*command, *more])


def main() -> int:
    parser = argparse.ArgumentParser("start_test.sh", description=__doc__, epilog="Other flags go to `ppsuite eval`.")
    parser.add_argument("recipe", nargs="?", default="pan_r18_ctw", help="a name or a file (default: pan_r18_ctw)")
    parser.add_argument("model", nargs="?", help="a model or run folder (default: the recipe's latest run in runs/)")
    parser.add_argument("--data", help="default: the data that the run was trained on")
    checkout.use_environment()
    from ppsuite import UserError

    try:
        return evaluate(*parser.parse_known_args())
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
