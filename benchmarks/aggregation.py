"""Times pixel aggregation, from maps to polygons: python benchmarks/aggregation.py"""

import timeit

import cv2
import numpy as np

from ppsuite.geometry.aggregation import Growth, grow_shapes


def maps(side: int, words: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Text, kernel and similarity maps with wavy words in a grid, which cover about a third of the picture."""
    columns = round((words / 2) ** 0.5)
    width, height = side / columns, side / np.ceil(words / columns)
    text, kernel = np.zeros((2, side, side), np.float32)
    along = np.linspace(0.17, 0.83, 12)
    for word in range(words):
        row, column = divmod(word, columns)
        line = np.column_stack([(column + along) * width, (row + 0.5 + 0.12 * np.sin(5 * along + word)) * height])
        for plane, thickness in ((text, 0.4), (kernel, 0.15)):
            cv2.polylines(plane, [line.round().astype(np.int32)], False, 1.0, max(round(thickness * height), 1))
    similarity = np.random.default_rng(0).normal(0, 0.2, (4, side, side)).astype(np.float32)
    return cv2.GaussianBlur(text, (3, 3), 0), kernel, similarity


def main() -> None:
    print("maps          words  found  ms (median of 51)")
    for side, words in ((160, 50), (640, 50), (640, 2000), (2024, 500)):
        planes = maps(side, words)

        def run(planes: tuple = planes) -> int:
            return len(grow_shapes(*planes, (640, 640), Growth(max_distance=3))[0])

        seconds = np.median(timeit.repeat(run, number=1, repeat=51))
        print(f"{side:4} x {side:<4} {words:7} {run():6}  {1e3 * seconds:.2f}")


if __name__ == "__main__":
    main()
