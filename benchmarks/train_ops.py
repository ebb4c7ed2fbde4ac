"""Time a forward and a backward pass with the native kernels and with Paddle's own operations.

python benchmarks/train_ops.py [WORD] [--threads N] [--repeats N]
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import paddle
from paddle import Tensor, nn

from ppsuite.nn import ops
from ppsuite.nn.blocks import Conv, ConvBN

Operation = Callable[[Tensor], Tensor]


class Residual(nn.Layer):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.first = ConvBN(inputs, outputs, stride=stride)
        self.second = ConvBN(outputs, outputs)
        self.skip = ConvBN(inputs, outputs, 1, stride, act=None) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x), self.skip(x))


class ResNetPyramid(nn.Layer):
    """ResNet-18 with the given widths, under a feature pyramid."""

    def __init__(self, widths: list[int], pyramid: int) -> None:
        super().__init__()
        self.stem = ConvBN(3, widths[0], 7, 2)
        self.stages = nn.LayerList(
            nn.Sequential(Residual(inputs, outputs, 1 if inputs == outputs else 2), Residual(outputs, outputs))
            for inputs, outputs in zip([widths[0], *widths], widths, strict=False)
        )
        self.laterals = nn.LayerList(ConvBN(width, pyramid, 1) for width in widths)
        self.head = nn.Sequential(ConvBN(pyramid, pyramid), Conv(pyramid, 2))

    def forward(self, x: Tensor) -> Tensor:
        x = ops.max_pool(self.stem(x), 3, 2, 1)
        levels = []
        for stage, lateral in zip(self.stages, self.laterals, strict=True):
            x = stage(x)
            levels.append(lateral(x))
        x = levels.pop()
        while levels:
            x = levels.pop() + ops.upsample(x, 2)
        return self.head(x)


CASES: list[tuple[str, tuple[int, ...], Callable[[], Operation]]] = [
    ("3x3", (8, 16, 128, 128), partial(Conv, 16, 16, 3, bias=False)),
    ("3x3", (8, 32, 64, 64), partial(Conv, 32, 32, 3, bias=False)),
    ("3x3", (8, 64, 32, 32), partial(Conv, 64, 64, 3, bias=False)),
    ("3x3", (8, 128, 16, 16), partial(Conv, 128, 128, 3, bias=False)),
    ("3x3", (8, 256, 8, 8), partial(Conv, 256, 256, 3, bias=False)),
    ("3x3", (8, 512, 8, 8), partial(Conv, 512, 512, 3, bias=False)),
    ("3x3", (32, 96, 4, 32), partial(Conv, 96, 96, 3, bias=False)),
    ("3x3 stride 2 to 64", (8, 32, 64, 64), partial(Conv, 32, 64, 3, 2, bias=False)),
    ("3x3 stride 2 to 16", (8, 3, 256, 256), partial(Conv, 3, 16, 3, 2, bias=False)),
    ("7x7 stride 2 to 64", (8, 3, 256, 256), partial(Conv, 3, 64, 7, 2, bias=False)),
    ("1x1", (8, 32, 64, 64), partial(Conv, 32, 32, bias=False)),
    ("1x1", (8, 128, 16, 16), partial(Conv, 128, 128, bias=False)),
    ("depthwise 3x3", (8, 64, 32, 32), partial(Conv, 64, 64, 3, groups=64, bias=False)),
    ("block 3x3 relu", (8, 32, 64, 64), partial(ConvBN, 32, 32)),
    ("block 1x1 silu", (8, 32, 64, 64), partial(ConvBN, 32, 32, 1, act="silu")),
    ("nearest x2", (8, 32, 32, 32), lambda: partial(ops.upsample, factor=2)),
    ("bilinear x2", (8, 32, 32, 32), lambda: partial(ops.upsample, factor=2, mode="bilinear")),
    ("max-pool 3/2/1", (8, 32, 128, 128), lambda: partial(ops.max_pool, kernel=3, stride=2, padding=1)),
    ("network small", (8, 3, 256, 256), partial(ResNetPyramid, [24, 48, 96, 160], 32)),
    ("network ResNet-18", (8, 3, 256, 256), partial(ResNetPyramid, [64, 128, 256, 512], 64)),
]


def measure(operation: Operation, shape: tuple[int, ...], repeats: int) -> float:
    """The best time in milliseconds. An input of three channels is a picture, and takes no gradient."""
    x = paddle.randn(shape)
    x.stop_gradient = shape[1] == 3
    dy = paddle.randn(operation(x).shape)
    times = []
    for _ in range(repeats):
        x.clear_gradient(False)
        start = time.perf_counter()
        operation(x).backward(dy)
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="run only the cases with this in their name")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--raw", action="store_true", help="print only the times of this process")
    arguments = parser.parse_args()
    cases = [case for case in CASES if arguments.word in case[0]]
    if arguments.raw:
        ops.set_threads(arguments.threads)
        print(*(f"{measure(make(), shape, arguments.repeats):.2f}" for _, shape, make in cases))
        return

    # Each side gets its own process, because the native one also changes how memory is allocated.
    def times(switch: str) -> list[float]:
        command = [sys.executable, *sys.argv, "--raw"]
        output = subprocess.check_output(command, env=os.environ | {"PPSUITE_NATIVE_OPS": switch})
        return [float(value) for value in output.split()]

    print(f"{'':20}{'input':>16}{'Paddle ms':>11}{'native ms':>11}{'ratio':>7}")
    for (name, shape, _), plain, native in zip(cases, times("0"), times("1"), strict=True):
        print(f"{name:20}{'x'.join(map(str, shape)):>16}{plain:11.1f}{native:11.1f}{plain / native:7.1f}")


if __name__ == "__main__":
    main()
