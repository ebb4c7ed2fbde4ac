"""What the planes of a segmenter's output stand for."""

from dataclasses import dataclass

from ppsuite.errors import unknown
from ppsuite.runtime.spec import ModelSpec

OUTPUTS = ("semantic", "overlapping", "instances")


@dataclass(frozen=True)
class Layout:
    """A plane for each class, then one for kernels if there are instances. Two exclusive classes share one."""

    output: str
    classes: tuple[str, ...]

    @classmethod
    def of(cls, spec: ModelSpec) -> "Layout":
        """A model's one graph output is named for what it holds."""
        if spec.outputs[0] not in OUTPUTS:
            raise unknown("output of a segmenter", spec.outputs[0], OUTPUTS)
        return cls(spec.outputs[0], spec.semantic_classes)

    @property
    def has_kernel(self) -> bool:
        return self.output == "instances"

    @property
    def is_binary(self) -> bool:
        return self.output != "overlapping" and len(self.classes) == 2

    @property
    def is_softmax(self) -> bool:
        return self.output != "overlapping" and not self.is_binary

    @property
    def class_planes(self) -> int:
        return 1 if self.is_binary else len(self.classes)

    @property
    def names(self) -> list[str]:
        """A lone foreground has one name in every model, so that fine-tuning keeps it."""
        return [*(["(foreground)"] if self.is_binary else self.classes), *["(kernel)"] * self.has_kernel]
