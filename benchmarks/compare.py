"""ppsuite beside its peers, on the same inputs and cores. Prints a Markdown table. Linux only.

PPSUITE_DATA=FOLDER python benchmarks/compare.py [ROW ...] [--peers VENV] [--rounds N]

The peers are installed into VENV if it is not there yet, which takes 6 GB. Sides take turns, and times are medians.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from documents import write_pages
from ppocr_folders import write_folders

import ppsuite
from ppsuite import formats, metrics
from ppsuite.records import Dataset, Sample

PEERS = Path(__file__).parent / "peers"
PPSUITE = Path(sys.executable).with_name("ppsuite")
TARGET_MAP50 = 0.89


@dataclass
class Measure:
    seconds: float
    megabytes: float
    output: str
    score: float | None = None

    @property
    def last(self) -> dict:
        return json.loads(self.output.splitlines()[-1])

    def __str__(self) -> str:
        score = "" if self.score is None else f"{self.score:.3f}"
        return f"{self.seconds:.3g} | {self.megabytes:.0f} | {score}"


def run(*command: object) -> Measure:
    """One process, from its start to its end. GNU time gives its own peak, where `wait4` would count this one's too."""
    with tempfile.NamedTemporaryFile("r") as peak:
        words, began = ["/usr/bin/time", "-f%M", "-o", peak.name, *map(str, command)], time.perf_counter()
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{' '.join(words)} failed:\n{done.stderr[-2000:]}")
        return Measure(time.perf_counter() - began, int(peak.read()) / 1024, done.stdout)


def self_timed(*command: object) -> Measure:
    """A process whose last line of output has the seconds that count."""
    measure = run(*command)
    measure.seconds = measure.last["seconds"]
    return measure


Row = tuple[str, Measure, str, Measure]


@dataclass
class Bench:
    """Each public method gives rows: the work, our measure, the peer's name and its measure."""

    data: Path
    venv: Path
    scratch: Path
    rounds: int
    peer_minutes: float

    def photos(self) -> Iterator[Row]:
        truth = formats.read(self.data / "total_text", "text", "test")
        yield self._reading(f"`ocr`, {len(truth)} photographs", truth, "faster-paddle")

    def pages(self) -> Iterator[Row]:
        write_pages(folder := self.scratch / "pages", 20)
        samples = [Sample(p.name, p, text=p.with_suffix(".txt").read_text()) for p in sorted(folder.glob("*.jpg"))]
        yield self._reading("`ocr`, 20 dense pages", Dataset(samples), "faster-paddle")

    def ppocr(self) -> Iterator[Row]:
        det, rec = write_folders(self.scratch / "ppocr")
        truth = formats.read(self.data / "total_text", "text", "test")
        truth = truth.subset(truth.samples[::6])
        yield self._reading(f"PP-OCRv6 small, {len(truth)} photographs", truth, "rapidocr", "--det", det, "--rec", rec)

    def cold(self) -> Iterator[Row]:
        photo, peer = min((self.data / "total_text" / "test_images").iterdir()), self.venv / "bin" / "rapidocr"
        for work, ours, theirs in (
            ("`--help`", ["--help"], ["--help"]),
            ("`ocr`, one photograph from cold", ["ocr", photo], ["-img", photo]),
        ):
            first, second = self._in_turn([PPSUITE, *ours], [peer, *theirs])
            yield work, first, "rapidocr", second

    def pan(self) -> Iterator[Row]:
        """The weights have had a few steps, which is enough to time them."""
        photos, model = self.data / "total_text", self.scratch / "pan"
        brief = {"train.steps": 2, "train.batch_size": 2, "augment.crop": 64, "data.max_val": 2, "calibrate": False}
        ppsuite.train("pan_r18_tt", brief, data=photos, out=model)
        run(PPSUITE, "export", model, "--out", f"{model}8", "--int8", "--data", self._few(photos), "--max-loss", 100)
        peer = self_timed(self._python, PEERS / "pan.py", "torch", "forward")
        for name, folder in (("fp32", model), ("int8", f"{model}8")):
            ours = self_timed(
                sys.executable, PEERS.parent / "one_picture.py", folder, min((photos / "test_images").iterdir())
            )
            yield f"PAN ResNet-18 at 640, picture to polygons, {name}", ours, "PyTorch's forward pass", peer

    def step(self) -> Iterator[Row]:
        ours = self_timed(sys.executable, PEERS / "pan.py", "ppsuite", "step")
        for name, python, side in (("stock Paddle", sys.executable, "paddle"), ("PyTorch", self._python, "torch")):
            yield "A training step of PAN ResNet-18", ours, name, self_timed(python, PEERS / "pan.py", side, "step")

    def bccd(self) -> Iterator[Row]:
        """Our run is made twice as long until it reaches the target, and the peer's is stopped when it does."""
        cells, minutes = self.data / "bccd", 0.5
        while True:
            out = self.scratch / f"cells{minutes}"
            brief = ["train.validations=1", "--minutes", minutes]
            ours = run(PPSUITE, "train", "yolods_lite", *brief, "--data", cells, "--out", out)
            ours.score = ppsuite.evaluate(out, cells)["map50"]
            if ours.score >= TARGET_MAP50 or (minutes := 2 * minutes) > self.peer_minutes:
                break
        run(PPSUITE, "data", "convert", cells, "--to", "yolo", "--out", yolo := self.scratch / "yolo")
        names = json.dumps(formats.read(yolo, "boxes", "train").classes)
        (file := yolo / "peer.yaml").write_text(
            f"path: {yolo}\ntrain: images/train\nval: images/test\nnames: {names}\n"
        )
        peer = self_timed(self._python, PEERS / "yolo11.py", file, TARGET_MAP50, self.peer_minutes)
        peer.score = peer.last["map50"]
        yield f"Training to mAP50 {TARGET_MAP50} on BCCD", ours, "Ultralytics YOLO11n", peer

    @property
    def _python(self) -> Path:
        return self.venv / "bin" / "python"

    def _few(self, photos: Path) -> Path:
        truth = formats.read(photos, "text", "train")
        formats.write(truth.subset(truth.samples[:10]), few := self.scratch / "few", "paddleocr", images=True)
        return few

    def _in_turn(self, *commands: Sequence[object]) -> list[Measure]:
        rounds = [[run(*command) for command in commands] for _ in range(self.rounds)]
        return [
            Measure(statistics.median(m.seconds for m in side), max(m.megabytes for m in side), side[0].output)
            for side in zip(*rounds, strict=True)
        ]

    def _reading(self, work: str, truth: Dataset, peer: str, *options: object) -> Row:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for number, sample in enumerate(truth.samples):
            shutil.copyfile(sample.path, folder / f"{number:04}.jpg")
        sides = self._in_turn(
            [PPSUITE, "ocr", folder, "--json", *options], [self._python, PEERS / "read.py", peer, folder]
        )
        for side in sides:
            read = (Sample("", text=json.loads(line)["text"]) for line in side.output.splitlines())
            side.score = metrics.score(["ocr"], truth, read)["f"]
        return work, sides[0], peer, sides[1]


def main() -> None:
    names = ["photos", "pages", "ppocr", "cold", "pan", "step", "bccd"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=names, help=f"some of: {', '.join(names)}")
    parser.add_argument("--peers", type=Path, default=Path("outputs/peers"))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer-minutes", type=float, default=15, help="the most that a training run may take")
    options = parser.parse_args()
    if not os.environ.get("PPSUITE_DATA"):
        sys.exit("Skipped: PPSUITE_DATA does not name the folder of real data.")
    if not options.peers.exists():
        subprocess.run([sys.executable, "-m", "venv", options.peers], check=True)
        subprocess.run([options.peers / "bin/pip", "install", "-r", PEERS / "requirements.txt"], check=True)

    print("| Work | ppsuite, s | MB | Score | Peer | Peer, s | MB | Score | Times as fast |")
    print("|---|--:|--:|--:|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        data, peers = Path(os.environ["PPSUITE_DATA"]).absolute(), options.peers.absolute()
        bench = Bench(data, peers, Path(scratch), options.rounds, options.peer_minutes)
        for name in options.rows:
            for work, ours, peer, theirs in getattr(bench, name)():
                print(f"| {work} | {ours} | {peer} | {theirs} | {theirs.seconds / ours.seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
