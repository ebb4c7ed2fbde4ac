"""End-to-end reading: each image's words as a bag, wherever they stand and however they are grouped into lines."""

from collections import Counter

from ppsuite.metrics.counting import PooledCounts
from ppsuite.metrics.words import alphanumeric
from ppsuite.records import Sample


def _bag(sample: Sample) -> Counter[str] | None:
    found = sample.instances
    if found is not None and found.texts is not None:
        text = " ".join(found.texts[~found.ignore])
    elif sample.text is not None or (found is not None and not len(found)):
        text = sample.text or ""
    else:
        return None
    return Counter(filter(None, map(alphanumeric, text.split())))


class WordBags(PooledCounts):
    def update(self, truth: Sample, predicted: Sample) -> None:
        if (true := _bag(truth)) is None:
            return
        read = _bag(predicted) or Counter()
        shared = (true & read).total()
        self.true += true.total()
        self.predicted += read.total()
        self.recalled += shared
        self.correct += shared
