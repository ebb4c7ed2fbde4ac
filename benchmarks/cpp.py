"""`ppsuite_infer` beside `ppsuite predict --engine paddle`: whether they agree, and how long each takes.

    python benchmarks/cpp.py MODEL=PICTURES... [DETECTOR+RECOGNISER=PICTURES] [--count 20] [--threads N]

Each model is an exported folder, and each PICTURES a folder. Run deploy/cpp/build.sh first.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ppsuite.formats.objects.mask_files import read_values
from ppsuite.geometry import rle
from ppsuite.geometry.masks import paint
from ppsuite.runtime.engines import core_count
from ppsuite.runtime.inputs import files_in

PROGRAM = Path(__file__).parents[1] / "deploy" / "cpp" / "build" / "ppsuite_infer"
MOST_PIXELS_APART, LEAST_IOU, MOST_SCORES_APART = 1.0, 0.99, 0.01
CROPS_A_PICTURE = 25  # a word is read so quickly that more are needed to time it


def differences(ours: dict[str, Any], theirs: dict[str, Any], size: tuple[int, int] | None = None) -> list[str]:
    """How two predictions for one picture, or two of their instances, differ by more than rounding explains."""
    if list(ours) != list(theirs):
        return [f"fields {list(ours)} and {list(theirs)}"]
    size, found = size or (theirs["width"], theirs["height"]), []
    for key, value in ours.items():
        if key == "instances" and len(value) == len(theirs[key]):
            found += [text for pair in zip(value, theirs[key], strict=True) for text in differences(*pair, size)]
        elif not _agree(key, value, theirs[key], size):
            found.append(f"{key}: {value} and {theirs[key]}"[:300])
    return found


def _agree(key: str, ours: Any, theirs: Any, size: tuple[int, int]) -> bool:
    if key == "score":
        return abs(ours - theirs) <= MOST_SCORES_APART
    if key == "box":
        return np.abs(np.subtract(ours, theirs)).max() <= MOST_PIXELS_APART
    if key == "polygon":
        return shapely.LinearRing(ours).hausdorff_distance(shapely.LinearRing(theirs)) <= MOST_PIXELS_APART
    if key == "rle":
        return ours == theirs or _overlap(*(paint([rle.decode(runs, *size)], *size) for runs in (ours, theirs)))
    if key == "mask":
        return _overlap(*(read_values(Path(file).read_bytes()) for file in (ours, theirs)))
    if key == "masks":
        return list(ours) == list(theirs) and all(_agree("mask", ours[name], theirs[name], size) for name in ours)
    return ours == theirs


def _overlap(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Whether each class has about the same pixels."""
    pairs = ((ours == value, theirs == value) for value in np.union1d(ours, theirs))
    return all((one & other).sum() >= LEAST_IOU * (one | other).sum() for one, other in pairs)


def timed(command: list[Any]) -> tuple[list[dict[str, Any]], float, float]:
    """A command's lines, the seconds until the first, and the milliseconds for each of the others."""
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        lines, times = zip(*((line, time.perf_counter()) for line in process.stdout), strict=True)
    if process.returncode:
        sys.exit(process.returncode)
    return list(map(json.loads, lines)), times[0] - start, 1000 * (times[-1] - times[0]) / max(len(times) - 1, 1)


def row(case: str, count: int, threads: int) -> str:
    models, _, folder = case.partition("=")
    model, _, recogniser = models.partition("+")
    task = json.loads(Path(model, "model.json").read_text())["task"]
    files = [file for file in files_in(Path(folder)) if file.parent.name != "masks"]
    count *= CROPS_A_PICTURE if task == "textrec" else 1
    shared = [*files[:: max(len(files) // count, 1)][:count], "--threads", threads]
    shared += ["--rec", recogniser] if recogniser else []
    python = [sys.executable, "-m", "ppsuite", *(["ocr", "--det"] if recogniser else ["predict"])]
    ours, our_start, our_pace = timed([PROGRAM, model, *shared])
    theirs, their_start, their_pace = timed([*python, model, *shared, "--engine", "paddle", "--json"])
    agreeing = sum(not differences(*pair) for pair in zip(ours, theirs, strict=True))
    name = "OCR" if recogniser else f"`{Path(model).name}`"
    paces, starts = f"{our_pace:.1f} | {their_pace:.1f}", f"{our_start:.1f} | {their_start:.1f}"
    return f"| {name} | {agreeing} of {len(ours)} | {paces} | {starts} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="+", metavar="MODEL=PICTURES")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--threads", type=int, default=core_count())
    given = parser.parse_args()
    print("| Model | Pictures that agree | C++, ms a picture | Python | C++, s to the first result | Python |")
    print("|---|---|---|---|---|---|")
    for case in given.cases:
        print(row(case, given.count, given.threads), flush=True)
