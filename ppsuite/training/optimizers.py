"""Learning-rate schedules and optimisers."""

import math
from collections import defaultdict
from collections.abc import Sequence

import paddle
from paddle import Tensor, nn

from ppsuite.training.settings import Optimizer
from ppsuite.weights import Arrays

_SMALLEST_MUON_SIDE = 16  # output layers and depthwise filters are left to AdamW


def rate_at(settings: Optimizer, progress: float) -> float:
    """The learning rate once this share of the run is done."""
    if progress < settings.warmup:
        return settings.rate * max(progress / settings.warmup, 0.01)
    start = max(settings.warmup, settings.hold)
    left = 1 - min(max(progress - start, 0) / max(1 - start, 1e-9), 1)
    share = {"cosine": (1 - math.cos(math.pi * left)) / 2, "linear": left, "poly": left**0.9, "constant": 1}
    return settings.rate * (settings.final + (1 - settings.final) * share[settings.schedule])


def orthogonalize(matrices: Tensor) -> Tensor:
    """Bring the singular values of a stack of matrices near to 1, by five Newton-Schulz steps.

    The steps run on the Gram matrix of the shorter side, which is far smaller than a convolution's weight.
    """
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.transpose([0, 2, 1])).transpose([0, 2, 1])
    gram = paddle.matmul(matrices, matrices, transpose_y=True)
    eye = paddle.eye(gram.shape[1])
    squared_norm = (gram * eye).sum(axis=[1, 2], keepdim=True) + 1e-24  # `linalg.norm` would run an SVD
    gram = gram / squared_norm
    identity, product = 3.4445 * eye, None
    for step in range(5):
        factor = (gram @ gram).scale_(2.0315).add_(gram.scale(-4.7750)).add_(identity)
        product = factor if product is None else factor @ product
        if step < 4:
            gram = factor @ gram @ factor
    return (product / squared_norm.sqrt()) @ matrices


class Muon:
    """Nesterov momentum with each matrix's update orthogonalised, then scaled to the size of an AdamW update."""

    def __init__(self, parameters: Sequence[Tensor], settings: Optimizer) -> None:
        self.settings, self.rate = settings, settings.rate
        self.groups: dict[str, list[Tensor]] = defaultdict(list)  # matrices of one shape are updated together
        for parameter in parameters:
            self.groups[f"muon_{parameter.shape[0]}x{math.prod(parameter.shape[1:])}"].append(parameter)
        self.velocity = {key: paddle.zeros_like(_stacked(group)) for key, group in self.groups.items()}

    def set_lr(self, rate: float) -> None:
        self.rate = rate

    @paddle.no_grad()
    def step(self) -> None:
        momentum = self.settings.momentum
        for key, group in self.groups.items():
            gradients = _stacked([parameter.grad for parameter in group])
            velocity = self.velocity[key].scale_(momentum).add_(gradients)
            updates = orthogonalize(gradients.add_(velocity.scale(momentum)))
            updates = updates.scale(self.rate * 0.2 * math.sqrt(max(updates.shape[1:])))
            for parameter, update in zip(group, updates.unbind(), strict=True):
                parameter.scale_(1 - self.rate * self.settings.weight_decay).subtract_(update.reshape(parameter.shape))

    def state_dict(self) -> dict[str, Tensor]:
        return self.velocity

    def set_state_dict(self, state: dict[str, Tensor]) -> None:
        self.velocity = {key: state[key] for key in self.groups}


def _stacked(tensors: Sequence[Tensor]) -> Tensor:
    return paddle.stack([tensor.flatten(1) for tensor in tensors])


class Learner:
    """A module with its optimiser and schedule."""

    def __init__(self, module: nn.Layer, settings: Optimizer) -> None:
        self.module, self.settings = module, settings
        named = {name: parameter for name, parameter in module.named_parameters() if not parameter.stop_gradient}
        for name, parameter in named.items():
            parameter.name = f"{name}@"  # optimiser state is keyed by it, and Paddle's own names depend on history
        self.parameters = list(named.values())
        matrices = [p for p in self.parameters if p.ndim > 1]
        vectors = [p for p in self.parameters if p.ndim <= 1]
        self.optimizers = []
        if settings.name == "muon":
            wide = [p for p in matrices if min(p.shape[0], math.prod(p.shape[1:])) >= _SMALLEST_MUON_SIDE]
            matrices = [p for p in matrices if not any(p is other for other in wide)]
            self.optimizers.append(Muon(wide, settings))
        for group, decay in ((matrices, settings.weight_decay), (vectors, 0.0)):
            if group:
                self.optimizers.append(_paddle_optimizer(group, settings, decay))

    def step(self, progress: float) -> None:
        """Apply the parameters' gradients."""
        for optimizer in self.optimizers:
            optimizer.set_lr(rate_at(self.settings, progress))
            with paddle.utils.unique_name.guard():  # the keys of its state must not count earlier optimisers
                optimizer.step()

    def state(self) -> Arrays:
        return {
            f"{number}/{key}": tensor.numpy()
            for number, optimizer in enumerate(self.optimizers)
            for key, tensor in optimizer.state_dict().items()
        }

    def restore(self, state: Arrays) -> None:
        for number, optimizer in enumerate(self.optimizers):
            own = {key.partition("/")[2]: value for key, value in state.items() if key.startswith(f"{number}/")}
            optimizer.set_state_dict({key: paddle.to_tensor(value) for key, value in own.items()})


def _paddle_optimizer(parameters: list[Tensor], settings: Optimizer, decay: float) -> paddle.optimizer.Optimizer:
    shared = {"learning_rate": settings.rate, "parameters": parameters, "weight_decay": float(decay)}
    if settings.name == "sgd":
        return paddle.optimizer.Momentum(momentum=settings.momentum, use_nesterov=True, **shared)
    if settings.name == "adadelta":
        return paddle.optimizer.Adadelta(rho=settings.momentum, **shared)
    if settings.name == "adam":
        return paddle.optimizer.Adam(beta1=settings.momentum, **shared)
    return paddle.optimizer.AdamW(beta1=settings.momentum, beta2=0.99, **shared)
