"""Layers that every network is built from."""

from paddle import Tensor, nn

from ppsuite.nn import native, ops


class Conv(nn.Conv2D):
    """A convolution that keeps the size of its input, apart from the stride."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int | tuple[int, int] = 1,
        stride: int | tuple[int, int] = 1,
        groups: int = 1,
        bias: bool = True,
    ) -> None:
        padding = (kernel - 1) // 2 if isinstance(kernel, int) else [(side - 1) // 2 for side in kernel]
        super().__init__(inputs, outputs, kernel, stride, padding, groups=groups, bias_attr=bias and None)

    def forward(self, x: Tensor) -> Tensor:
        if native.can_convolve(x, self):
            return native.convolve(x, self)
        return super().forward(x)


class ConvBN(nn.Layer):
    """Convolution, batch normalisation, an optional residual, then an activation."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int | tuple[int, int] = 3,
        stride: int | tuple[int, int] = 1,
        groups: int = 1,
        act: ops.Activation = "relu",
    ) -> None:
        super().__init__()
        self.conv = Conv(inputs, outputs, kernel, stride, groups, bias=False)
        self.bn = nn.BatchNorm2D(outputs)
        self.act = act

    def forward(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        return ops.conv_bn_act(x, self.conv, self.bn, self.act, residual)
