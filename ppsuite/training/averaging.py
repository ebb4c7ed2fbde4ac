"""The moving average of a network's weights, which is what gets validated and exported."""

from collections.abc import Iterator
from contextlib import contextmanager

from paddle import nn

from ppsuite.training.flat import flatten, unflatten


class Average:
    """An exponential average that forgets faster early on, so that short runs gain from it too."""

    def __init__(self, network: nn.Layer, decay: float) -> None:
        self.network, self.decay = network, decay
        self.tensors = list(network.state_dict().values())
        self.vector = flatten(self.tensors)

    def update(self, step: int) -> None:
        decay = min(self.decay, step / (step + 20))
        self.vector.scale_(decay).add_(flatten(self.tensors).scale_(1 - decay))

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Within the block, the network has the averaged weights and is in evaluation mode."""
        own = flatten(self.tensors)
        unflatten(self.vector, self.tensors)
        self.network.eval()
        try:
            yield
        finally:
            unflatten(own, self.tensors)
            self.network.train()
