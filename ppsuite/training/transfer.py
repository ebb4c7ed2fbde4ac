"""Starting a network from another model's weights."""

import logging

from ppsuite.errors import UserError
from ppsuite.nn.network import Network, set_weights, weights_of

log = logging.getLogger(__name__)


def transfer(source: Network, target: Network, name: str) -> None:
    """Copy every weight that fits. Rows that stand for classes or characters follow their names."""
    theirs, ours = weights_of(source), weights_of(target)
    their_rows, our_rows = source.class_rows(), target.class_rows()
    fresh, new_rows = [], set[str]()
    for key, weight in ours.items():
        if key in our_rows and key in their_rows:
            (axis, names), places = our_rows[key], {row: i for i, row in enumerate(their_rows[key][1])}
            new, old = weight.swapaxes(0, axis), theirs[key].swapaxes(0, axis)
            if new.shape[1:] == old.shape[1:]:
                shared = [i for i, row in enumerate(names) if row in places]
                new[shared] = old[[places[names[i]] for i in shared]]
                new_rows.update(row for row in names if row not in places)
                continue
        if key in theirs and theirs[key].shape == weight.shape:
            ours[key] = theirs[key]
        else:
            fresh.append(key)
    if len(fresh) == len(ours):
        raise UserError(f"{name} shares no weights with this recipe's network. Give --init a model of the same task.")
    set_weights(target, ours, name)
    log.info("Took %d of %d weights from %s", len(ours) - len(fresh), len(ours), name)
    if new_rows:
        log.info("New to the model (%d): %s", len(new_rows), " ".join(sorted(new_rows)[:40]))
