"""Many tensors as one vector, so that an exchange or an average is one operation."""

import math
from collections.abc import Sequence

import paddle
from paddle import Tensor


def flatten(tensors: Sequence[Tensor]) -> Tensor:
    """A copy of the tensors, end to end."""
    return paddle.concat([tensor.detach().flatten() for tensor in tensors])


def unflatten(vector: Tensor, tensors: Sequence[Tensor]) -> None:
    """Write a vector from `flatten` into the tensors."""
    pieces = paddle.split(vector, [math.prod(tensor.shape) for tensor in tensors], axis=0)
    with paddle.no_grad():
        for tensor, piece in zip(tensors, pieces, strict=True):
            paddle.assign(piece.reshape(tensor.shape), tensor)
