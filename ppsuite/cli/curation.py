"""`ppsuite data check`, `report`, `folds`, `pseudo` and `review`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ppsuite.cli.options import From, PredFrom
from ppsuite.cli.printing import Json, print_json, print_rows, print_table
from ppsuite.errors import UserError

Data = Annotated[Path, Argument(help="A data set's folder, zip, YAML or label file.")]
Parts = Annotated[str | None, Option(metavar="PARTS", help="Such as train,val. Default: all parts.")]
TrainingParts = Annotated[str | None, Option(metavar="PARTS", help="Such as train,val. Default: the train part.")]
To = Annotated[str | None, Option(metavar="FORMAT", help="Default: the labels' own format.")]

_SHOWN = 20  # rows of a long table


def check(
    path: Data,
    split: Parts = None,
    format: From = None,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 on warnings too.")] = False,
    as_json: Json = False,
) -> None:
    """List every problem of the labels and pictures, by file and line. Exits with 1 if one is an error."""
    from ppsuite.curation.check import check_data

    found = check_data(path, split, format).summary()
    if as_json:
        print_json(found)
    else:
        for problem in found["problems"]:
            print("{where}: {severity}: {message} [{code}]".format(**problem))
        print(end="\n" * bool(found["problems"]))
        rows = ([name or "all", *row.values()] for name, row in found["parts"].items())
        print_table(["part", "images", "objects", "maps"], rows)
        kinds = ", ".join(f"{count} {code}" for code, count in found["codes"].items())
        print(f"{found['format']}: {found['errors']} errors, {found['warnings']} warnings{kinds and f' ({kinds})'}.")
    if found["errors"] or (strict and found["warnings"]):
        raise Exit(1)


def report(
    path: Data,
    out: Annotated[Path, Option(help="An HTML file.")],
    split: Parts = None,
    format: From = None,
    as_json: Json = False,
) -> None:
    """Write one self-contained HTML page: classes, sizes, positions, problems and a gallery."""
    from ppsuite.curation.report import write_report

    found = write_report(path, out, split, format).summary()
    if as_json:
        print_json({"out": out, **found})
    else:
        print(f"{found['errors']} errors, {found['warnings']} warnings. The report is in {out}")


def folds(
    path: Data,
    out: Annotated[Path | None, Option(help="A new folder. Default: folds.")] = None,
    k: Annotated[int, Option("--k", "--n_split", help="How many folds.")] = 5,
    seed: Annotated[int, Option(help="The same seed gives the same folds.")] = 0,
    groups: Annotated[
        str | None, Option(help="What keeps pictures together: 'folder', a field of the images, or a regex on names.")
    ] = None,
    split: TrainingParts = None,
    format: From = None,
    to: To = None,
    as_json: Json = False,
) -> None:
    """Write stratified folds, cv_train_N and cv_val_N, and print their balance."""
    from ppsuite.curation.folds import save_folds

    made, rows = save_folds(path, out, k, seed, groups, split, format, to)
    if as_json:
        print_rows(rows, as_json)
        return
    counts = [
        ("(images)", [row["val_images"] for row in rows]),
        *zip(made.classes, made.counts.T.tolist(), strict=True),
    ]
    print_table(
        ["class", *(f"val {row['fold']}" for row in rows), "total", "spread"],
        ([name, *own, sum(own), max(own) - min(own)] for name, own in counts),
    )
    print("Train the first fold with", shlex.join(["--data", str(rows[0]["train"]), "--val", str(rows[0]["val"])]))


def pseudo(
    path: Data,
    pred: Annotated[Path, Option(help="Predictions for unlabelled pictures: COCO results, csv or JSON lines.")],
    out: Annotated[Path, Option(help="A new label file, or a new folder.")],
    threshold: Annotated[float, Option(help="The least score to keep.")] = 0.3,
    images: Annotated[Path | None, Option(help="The predicted pictures' folder, or a COCO file of them.")] = None,
    split: TrainingParts = None,
    format: From = None,
    pred_format: PredFrom = None,
    to: To = None,
    as_json: Json = False,
) -> None:
    """Add confident predictions to a training set, marked as model-labelled."""
    from ppsuite.curation.pseudo import add_pseudo_labels

    done = add_pseudo_labels(path, pred, out, threshold, images, split, format, pred_format, to)
    print_rows([done], as_json)


def review(
    path: Data,
    out: Annotated[Path, Option(help="A new folder for the review; with --merge, for the corrected data set.")],
    pred: Annotated[Path | None, Option(help="Predictions from a model that did not train on these pictures.")] = None,
    merge: Annotated[Path | None, Option(metavar="DIR", help="Take in a review's corrected labelme files.")] = None,
    top: Annotated[int, Option(min=1, help="How many suspects go in the page and the labelme files.")] = 100,
    split: Parts = None,
    format: From = None,
    pred_format: PredFrom = None,
    to: To = None,
    as_json: Json = False,
) -> None:
    """Rank the pictures whose labels a model doubts, or merge the corrected ones back."""
    from ppsuite.curation.corrections import merge_corrections
    from ppsuite.curation.review import review_labels

    if merge and not pred:
        print_rows([merge_corrections(path, merge, out, split, format, to)], as_json)
    elif merge or not pred:
        raise UserError("Give either --pred FILE to make a review, or --merge DIR to take in its corrections.")
    elif (rows := review_labels(path, pred, out, top, split, format, pred_format)) and as_json:
        print_rows(rows, as_json)
    else:
        worst = ([r["rank"], r["image"], r["score"], r["doubts"][0]["message"]] for r in rows[:_SHOWN] if r["doubts"])
        print_table(["rank", "image", "score", "chief doubt"], worst)
        print(f"Ranked {len(rows)} pictures. Open {out / 'index.html'}")
