"""Time and peak memory of reading and writing a generated COCO file of 100,000 images and a million boxes.

python benchmarks/large_coco.py
"""

import random
import resource
import tempfile
import time
from pathlib import Path

from ppsuite import formats

IMAGES, BOXES = 100_000, 1_000_000


def generate(path: Path) -> None:
    """Written piece by piece, so that the peak memory is the reader's."""
    rng = random.Random(0)
    with path.open("w") as file:
        classes = ",".join(f'{{"id":{n},"name":"class {n}"}}' for n in range(60))
        file.write(f'{{"categories":[{classes}],"images":[')
        file.write(
            ",".join(f'{{"id":{n},"file_name":"train/{n}.jpg","width":1024,"height":768}}' for n in range(IMAGES))
        )
        file.write('],"annotations":[')
        for n in range(BOXES):
            box = [round(rng.uniform(1, 380), 1) for _ in range(4)]
            ids = f'"id":{n},"image_id":{rng.randrange(IMAGES)},"category_id":{rng.randrange(60)}'
            file.write(f'{"," * bool(n)}{{{ids},"bbox":{box},"area":{box[2] * box[3]:.2f},"iscrowd":0}}')
        file.write("]}")


def report(step: str, start: float) -> None:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{step}: {time.process_time() - start:.1f} s of processor time, peak {peak:.2f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        generate(path := Path(folder) / "labels.json")
        start = time.process_time()
        dataset = formats.read(path)
        report("read", start)
        start = time.process_time()
        formats.write(dataset, Path(folder) / "again.json")
        report("write", start)
