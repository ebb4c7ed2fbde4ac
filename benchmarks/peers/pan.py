"""Seconds for a pass of PAN ResNet-18: python pan.py torch|paddle|ppsuite forward|step

"torch" and "paddle" build the network from stock layers, as the paper describes it. A forward pass takes one picture of
640 x 640. A step takes four of 320 x 320, enlarges the six maps to that size, and applies Adam to their mean square.
"""

import importlib
import json
import os
import statistics
import sys
import time

SIDE, WORK = sys.argv[1:]
if SIDE == "ppsuite":
    from ppsuite.framework import paddle as framework
else:
    framework = importlib.import_module(SIDE)
nn, F, is_torch = framework.nn, framework.nn.functional, SIDE == "torch"
Module, Conv, Norm = (nn.Module, nn.Conv2d, nn.BatchNorm2d) if is_torch else (nn.Layer, nn.Conv2D, nn.BatchNorm2D)
NO_BIAS = {"bias" if is_torch else "bias_attr": False}


def block(inputs: int, outputs: int, kernel: int = 1) -> Module:
    return nn.Sequential(Conv(inputs, outputs, kernel, 1, kernel // 2, **NO_BIAS), Norm(outputs), nn.ReLU())


def enlarged(x, factor: int):
    return F.interpolate(x, scale_factor=factor, mode="bilinear")


class Pan(Module):
    def __init__(self) -> None:
        super().__init__()
        models = importlib.import_module("torchvision.models" if is_torch else "paddle.vision.models")
        modules = nn.ModuleList if is_torch else nn.LayerList
        self.resnet = models.resnet18()
        self.reduce = modules([block(channels, 128) for channels in (64, 128, 256, 512)])
        depthwise = [Conv(128, 128, 3, stride, 1, groups=128, **NO_BIAS) for stride in (1, 1, 1, 2, 2, 2) * 2]
        self.joins = modules([nn.Sequential(first, block(128, 128)) for first in depthwise])
        self.head = nn.Sequential(block(512, 128, 3), Conv(128, 6, 1))

    def forward(self, x):
        net, levels = self.resnet, []
        x = net.maxpool(net.relu(net.bn1(net.conv1(x))))
        for stage, reduce in zip((net.layer1, net.layer2, net.layer3, net.layer4), self.reduce, strict=True):
            x = stage(x)
            levels.append(reduce(x))
        joins, passes = iter(self.joins), []
        for _ in range(2):
            for fine, target in ((2, 2), (1, 1), (0, 0), (0, 1), (1, 2), (2, 3)):
                levels[target] = next(joins)(enlarged(levels[fine + 1], 2) + levels[fine])
            passes.append(list(levels))
        sums = [one + other for one, other in zip(*passes, strict=True)]
        return self.head(framework.concat([sums[0], *(enlarged(sums[i], 2**i) for i in (1, 2, 3))], 1))


if SIDE == "ppsuite":
    from ppsuite.nn import ops
    from ppsuite.tasks.textdet import network, settings

    ops.set_threads(len(os.sched_getaffinity(0)))
    model, to_full_size = network.Pan(settings.Network()), lambda maps: ops.upsample(maps, 4, "bilinear")
else:
    model, to_full_size = Pan(), lambda maps: enlarged(maps, 4)
adam = framework.optim.Adam(model.parameters()) if is_torch else framework.optimizer.Adam(parameters=model.parameters())


def forward() -> None:
    model.eval()
    with framework.no_grad():
        model(framework.ones([1, 3, 640, 640]))


def step() -> None:
    to_full_size(model(framework.randn([4, 3, 320, 320]))).square().mean().backward()
    adam.step()
    adam.zero_grad() if is_torch else adam.clear_grad()


times = []
for _ in range({"forward": 12, "step": 4}[WORK]):
    began = time.perf_counter()
    {"forward": forward, "step": step}[WORK]()
    times.append(time.perf_counter() - began)
print(json.dumps({"seconds": statistics.median(times[1:])}))
