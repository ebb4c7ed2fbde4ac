"""Ranking pictures by how much a model doubts their labels, as a page to look at and labelme files to correct."""

import json
import logging
import shlex
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ppsuite import formats
from ppsuite.curation.corrections import hand_out
from ppsuite.curation.doubts import Doubt, find_doubts, suspicion
from ppsuite.curation.pages import render
from ppsuite.curation.pages.figures import figure, shapes_of
from ppsuite.curation.parts import pooled, sound_parts
from ppsuite.errors import UserError
from ppsuite.files import require_empty, whole_folder, write_text
from ppsuite.formats.matching import no_match, pair, some
from ppsuite.formats.objects.exporting import classes_of
from ppsuite.records import Dataset, Sample
from ppsuite.scoring import read_predictions

log = logging.getLogger(__name__)

_SHOWN_DOUBTS = 5
_SHOWN_SCORE = 0.3  # of predictions that no doubt is about


def review_labels(
    path: str | Path,
    pred: str | Path,
    out: str | Path,
    top: int = 100,
    split: str | None = None,
    format: str | None = None,
    pred_format: str | None = None,
) -> list[dict[str, Any]]:
    """Rank every predicted picture. `out` gets `ranking.jsonl`, and for the first `top` `index.html` and `labelme`.

    >>> review_labels("bccd", "predictions.json", "review")[0]["doubts"][0]["kind"]
    'wrong-class'
    """
    require_empty(out := Path(out).expanduser())
    parts = sound_parts(formats.discover(path, None, format), split)
    truth, homes = pooled(list(parts.values())), {s: name for name, part in parts.items() for s in part.samples}
    paired = _paired(truth, read_predictions(pred, None, pred_format), pred)
    doubts = dict(zip(paired, find_doubts(list(paired), list(paired.values())), strict=True))
    ranked = sorted(paired, key=lambda sample: -suspicion(doubts[sample]))
    rows = [
        {"rank": rank, "image": sample.name, "part": homes[sample], "score": round(suspicion(doubts[sample]), 4)}
        | {"doubts": [asdict(doubt) | {"score": round(doubt.score, 4)} for doubt in doubts[sample]]}
        for rank, sample in enumerate(ranked, 1)
    ]
    suspects = [sample for sample in ranked[:top] if doubts[sample]]
    merging = ["ppsuite", "data", "review", path, *["--split", split] * bool(split), "--merge", out, "--out", "NEW"]
    steps = [shlex.join(map(str, words)) for words in (["labelme", out / "labelme"], merging)]
    with whole_folder(out) as folder:
        files = hand_out(truth.subset(s for s in suspects if s.instances is not None), homes, folder)
        cards = [
            row | _card(sample, paired[sample], doubts[sample], truth) | {"file": files.get(sample)}
            for row, sample in zip(rows, suspects, strict=False)
        ]
        page = render("review.html", path=path, pred=pred, ranked=len(ranked), cards=cards, steps=files and steps)
        write_text(folder / "index.html", page)
        write_text(folder / "ranking.jsonl", "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    return rows


def _paired(truth: Dataset, predictions: Dataset, pred: str | Path) -> dict[Sample, Sample]:
    paired, strangers = pair(truth, predictions)
    if not paired:
        raise no_match(truth, strangers) if strangers else UserError(f"{pred} holds no predictions.")
    if strangers:
        log.warning("%d predicted images have no labels, and are not ranked: %s", len(strangers), some(strangers))
    if len(paired) < len(truth):
        log.warning("%d of %d pictures are not in %s, and are not ranked.", len(truth) - len(paired), len(truth), pred)
    ours, theirs = classes_of(truth), classes_of(Dataset(list(paired.values())))
    if ours and theirs and set(ours).isdisjoint(theirs):
        raise UserError(f"{pred} has the classes {', '.join(theirs[:9])}, and the labels {', '.join(ours[:9])}.")
    return {truth.samples[place]: paired[place] for place in sorted(paired)}


def _card(true: Sample, found: Sample, doubts: list[Doubt], truth: Dataset) -> dict[str, Any]:
    shown = [doubt for doubt in doubts[:_SHOWN_DOUBTS] if doubt.score >= doubts[0].score / 2]
    predicted = found.instances
    if predicted is not None and predicted.scores is not None:
        predicted = predicted[predicted.scores >= _SHOWN_SCORE]
    beside = None
    if true.has_semantic and found.has_semantic:
        beside = figure(replace(true, semantic=found.semantic_map()), truth.semantic_classes)
    return {
        "figure": figure(true, truth.semantic_classes),
        "beside": beside,
        "labels": shapes_of(true.instances),
        "predicted": shapes_of(predicted),
        "shown": shown,
        "more": len(doubts) - len(shown),
    }
