"""The service under many clients: whether each answer is its picture's, its memory, and its pace beside the library's.

    python benchmarks/serving.py PICTURES [--model ocr] [--clients 16] [--images 2000]

Each image is a different size of one of those in the folder PICTURES. The library and the service take turns, a fifth
of the images at a time, so that other work slows both alike. The clients share the service's cores. Linux only.
"""

import argparse
import itertools
import json
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import cv2
import numpy as np

import ppsuite
from ppsuite.images import read_image, to_rgb8
from ppsuite.runtime.inputs import files_in

ROUNDS = 5


def make_images(folder: Path, count: int) -> list[bytes]:
    files = [file for file in files_in(folder) if file.parent.name != "masks"][: min(count, 100)]
    sources, rng = [cv2.resize(to_rgb8(read_image(file)), (640, 480)) for file in files], np.random.default_rng(0)
    sizes = [(width, round(width * rng.uniform(0.5, 1.2))) for width in rng.integers(160, 800, count).tolist()]
    pairs = zip(itertools.cycle(sources), sizes)
    return [cv2.imencode(".jpg", cv2.resize(source, size)[..., ::-1])[1].tobytes() for source, size in pairs]


def megabytes(pid: int) -> float:
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1000


def main(options: argparse.Namespace) -> None:
    parts = {key: value for key in ("det", "rec") if (value := getattr(options, key))}
    model = ppsuite.load(options.model, **(parts if options.model == "ocr" else {}))
    images, name = make_images(options.pictures, options.images), "ocr" if options.model == "ocr" else "tested"
    command = [sys.executable, "-m", "ppsuite", "serve", f"{name}={options.model}", "--port", "0"]
    command += [f"--{key}={value}" for key, value in parts.items()]
    own = threading.local()

    def post(image: bytes) -> bytes:
        if not hasattr(own, "connection"):
            own.connection = HTTPConnection("127.0.0.1", port)
        own.connection.request("POST", f"/v1/models/{name}/predict", image)
        return own.connection.getresponse().read()

    def served(batch: list[bytes]) -> list[bytes]:
        with ThreadPoolExecutor(options.clients) as clients:
            return list(clients.map(post, batch))

    def direct(batch: list[bytes]) -> list[dict]:
        return [result.to_json() for result in model.stream(batch)]

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        try:
            if not (line := service.stderr.readline()).startswith("Serving"):
                sys.exit(line)
            port, rows = int(line.rpartition(":")[2]), []
            direct(images[: options.clients])
            served(images[: options.clients])
            print("| Images | Answers that match | Library, a second | Service, a second | Share | Service's memory |")
            print("|---|---|---|---|---|---|")
            for first, last in itertools.pairwise(len(images) * n // ROUNDS for n in range(ROUNDS + 1)):
                start = time.perf_counter()
                wanted = direct(images[first:last])
                middle = time.perf_counter()
                got = served(images[first:last])
                seconds = middle - start, time.perf_counter() - middle
                answers = ({key: value for key, value in json.loads(a).items() if "mask" not in key} for a in got)
                rows.append((len(got), sum(a == b for a, b in zip(answers, wanted, strict=True)), *seconds))
                print_row(f"{first + 1} to {last}", *rows[-1], f"{megabytes(service.pid):.0f} MB")
            print_row("All", *np.sum(rows, axis=0), "")
        finally:
            service.terminate()
    if any(count != matches for count, matches, *_ in rows):
        sys.exit("Some answers differ from the library's.")


def print_row(title: str, count: float, matches: float, library: float, service: float, memory: str) -> None:
    paces = f"{count / library:.1f} | {count / service:.1f} | {library / service:.0%}"
    print(f"| {title} | {matches:.0f} of {count:.0f} | {paces} | {memory} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("--model", default="ocr")
    parser.add_argument("--det")
    parser.add_argument("--rec")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--images", type=int, default=2000)
    main(parser.parse_args())
