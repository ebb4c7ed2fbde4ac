"""Telling the user about the faults that readers recorded."""

import logging
from collections import defaultdict

from ppsuite.errors import UserError
from ppsuite.records import Dataset

log = logging.getLogger(__name__)


def require_sound(dataset: Dataset) -> Dataset:
    """Log a count of each kind of warning, with examples, and raise if there is an error."""
    warnings = defaultdict(list)
    for problem in dataset.problems:
        if problem.severity == "warning":
            warnings[problem.code].append(problem)
    for code, (first, *rest) in warnings.items():
        also = f" Also {', '.join(problem.where for problem in rest[:2])}{', ...' * (len(rest) > 2)}" if rest else ""
        log.warning("Warning: %d x %s. %s%s", 1 + len(rest), code, first, also)
    if errors := [problem for problem in dataset.problems if problem.severity == "error"]:
        more = f" ({len(errors) - 1} more errors follow; `ppsuite data check` lists them.)" if errors[1:] else ""
        raise UserError(f"{errors[0]}{more}")
    return dataset
