"""Train `rec_lite` on IIIT5K with no warps, random ones and the agent's, for the same steps, and print a table.

PPSUITE_DATA=FOLDER python benchmarks/learn_to_augment.py OUT [--steps N] [--threads N]

Runs that are already finished in OUT are only scored.
"""

import argparse
import os
import sys
from pathlib import Path

import ppsuite
from ppsuite.training.run import Run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    if not os.environ.get("PPSUITE_DATA"):
        sys.exit("Skipped: PPSUITE_DATA does not name the folder of real data.")
    words = Path(os.environ["PPSUITE_DATA"]) / "words"

    print(
        "| `augment.warp` | Held-out accuracy | Held-out CER | ICDAR 2015 | IIIT5K test | Wall time | Processor time |"
    )
    print("|---" * 7 + "|")
    for warp in ("none", "random", "agent"):
        run = Run(options.out / f"rec_{warp}")
        if not (run.model / "model.onnx").is_file():
            changes = {"train.steps": options.steps, "train.threads": options.threads, "train.validations": 1}
            ppsuite.train("rec_lite", {**changes, "augment.warp": warp}, data=words / "iiit5k", out=run.path)
        held = run.summary["validation"]
        others = [ppsuite.evaluate(run.path, words / name, threads=options.threads) for name in ("icdar2015", "iiit5k")]
        shares = [held["accuracy"], held["cer"], *(scores["accuracy"] for scores in others)]
        times = [f"{run.summary[key]:.0f} s" for key in ("seconds", "processor_seconds")]
        print("|", " | ".join([f"`{warp}`", *(f"{share:.1%}" for share in shares), *times]), "|", flush=True)


if __name__ == "__main__":
    main()
