"""YOLO11n from random weights at 320 pixels: python yolo11.py DATA_YAML TARGET MINUTES

Its schedule is fitted to MINUTES. It is scored on the YAML's val part after each epoch, and stopped at mAP50 TARGET.
The last line of output has the best score, and the seconds of training without those of scoring.
"""

import json
import os
import sys
import time
from pathlib import Path

began = time.perf_counter()
data, target, minutes = Path(sys.argv[1]), float(sys.argv[2]), float(sys.argv[3])
os.environ.update(
    YOLO_OFFLINE="true", YOLO_CONFIG_DIR=str(data.parent), OMP_NUM_THREADS=str(len(os.sched_getaffinity(0)))
)

import torch  # noqa: E402
from ultralytics import YOLO  # noqa: E402

result, clock = {"map50": 0.0}, {"scoring": 0.0}


def after_epoch(trainer) -> None:
    clock["scoring"] += time.perf_counter() - clock["trained"]
    result["map50"] = max(result["map50"], trainer.metrics["metrics/mAP50(B)"])
    result["seconds"] = time.perf_counter() - began - clock["scoring"]
    if result["map50"] >= target or trainer.stop:
        print(f"\n{json.dumps(result)}", flush=True)
        os._exit(0)


model = YOLO("yolo11n.yaml")
model.add_callback("on_train_start", lambda _: torch.set_num_threads(len(os.sched_getaffinity(0))))
model.add_callback("on_train_epoch_end", lambda _: clock.update(trained=time.perf_counter()))
model.add_callback("on_fit_epoch_end", after_epoch)
model.train(data=data, imgsz=320, time=minutes / 60, device="cpu", cache="ram", plots=False, project=data.parent)
