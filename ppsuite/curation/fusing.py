"""Fusing the objects that several models, or several views, found in one picture."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ppsuite.geometry.fusion import Fusion, fuse_boxes
from ppsuite.records import Instances


def fuse_instances(groups: Sequence[Instances | None], fusion: Fusion | None = None) -> Instances:
    """Fused boxes and scores. Each keeps the outline, mask and text of its best member. Unscored boxes score 1."""
    models = [group or Instances.of() for group in groups]
    pooled = Instances.concat(models)
    classes = list(dict.fromkeys(pooled.labels.tolist()))
    fused = fuse_boxes(
        [found.boxes for found in models],
        [np.ones(len(found)) if found.scores is None else found.scores for found in models],
        [found.class_ids(classes) for found in models],
        fusion,
    )
    return replace(pooled[fused.sources], boxes=fused.boxes, scores=fused.scores, extras=None)
