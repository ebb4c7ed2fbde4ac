"""This process among those of a run, through `paddle.distributed`: gloo on CPUs, NCCL on GPUs."""

import io
import os
from collections.abc import Callable
from contextlib import redirect_stderr
from typing import Any, TypeVar

from ppsuite.errors import RunError, UserError
from ppsuite.framework import gpu_count, paddle, require_gpu

_T = TypeVar("_T")


class Ranks:
    """Chooses the device and joins the other ranks, if a launcher started any."""

    def __init__(self, device: str) -> None:
        self.rank = int(os.environ.get("PADDLE_TRAINER_ID", 0))
        self.count = int(os.environ.get("PADDLE_TRAINERS_NUM", 1))
        self.on_this_machine = int(os.environ.get("PADDLE_LOCAL_SIZE", self.count))
        self.on_gpu = device == "gpu" or (device == "auto" and gpu_count() > 0)
        gpu = int(os.environ.get("FLAGS_selected_gpus", "0").split(",")[0])  # noqa: SIM112
        if self.on_gpu:
            require_gpu(gpu)
        paddle.set_device(f"gpu:{gpu}" if self.on_gpu else "cpu")
        if self.count > 1 and not paddle.distributed.is_initialized():
            os.environ["PADDLE_DISTRI_BACKEND"] = "nccl" if self.on_gpu else "gloo"
            with redirect_stderr(io.StringIO()):  # it lists Paddle's internal flags
                paddle.distributed.init_parallel_env()

    @property
    def is_first(self) -> bool:
        """Rank 0 alone reads the clock and touches the run folder."""
        return self.rank == 0

    def sum(self, vector: paddle.Tensor) -> paddle.Tensor:
        """Add a vector over all ranks, in place. gloo has no mean."""
        if self.count > 1:
            paddle.distributed.all_reduce(vector)
        return vector

    def from_first(self, make: Callable[[], _T]) -> _T:
        """Call `make` on rank 0 and give every rank its result, or its error for users."""
        if self.count == 1:
            return make()
        box: list[Any] = [None]
        if self.is_first:
            try:
                box[0] = make()
            except (UserError, RunError) as error:
                box[0] = error
        paddle.distributed.broadcast_object_list(box, src=0)
        if isinstance(box[0], UserError | RunError):
            raise box[0]
        return box[0]
