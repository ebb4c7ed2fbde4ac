"""One update of a linear layer whose gradient is its input, which differs by rank."""

import json
from pathlib import Path

from ppsuite.framework import paddle
from ppsuite.training.job import Job
from ppsuite.training.ranks import Ranks
from ppsuite.training.settings import Optimizer, Recipe
from ppsuite.training.update import Updater


class Linear(Job):
    network = paddle.nn.Linear(2, 1, paddle.nn.initializer.Constant(0.0))

    def losses(self, stream, batch, rng):
        return {"sum": self.network(paddle.to_tensor(batch, "float32")).sum()}

    def pictures(self, stream, batch):
        return []


if __name__ == "__main__":
    ranks = Ranks("cpu")
    plain = Optimizer(name="sgd", rate=0.5, momentum=0, warmup=0, schedule="constant")
    updater = Updater(Linear(), Recipe(task="linear", optimizer=plain), ranks)
    updater.backward([{"inputs": [[[1, 10]], [[3, 50]]][ranks.rank]}], step=0)
    signal = updater.exchange([ranks.rank + 1.0])
    updater.apply(step=0, progress=0)
    weight = Linear.network.weight.flatten().tolist()
    Path(f"rank{ranks.rank}.json").write_text(json.dumps({"weight": weight, "signal": signal}))
