"""Many runs of a network on one picture, for each tile, view and model, and their merging into one result."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ppsuite.augment.affine import Matrix, placed, warp_instances
from ppsuite.errors import UserError, unknown
from ppsuite.geometry.sizing import Frame, SizePolicy, resize
from ppsuite.records import Instances, Sample
from ppsuite.runtime.decoder import Decoder, Outputs
from ppsuite.runtime.engines import Engine
from ppsuite.runtime.scaling import to_planes
from ppsuite.runtime.seams import join_tiles
from ppsuite.runtime.tiles import Grid, Stitcher
from ppsuite.runtime.views import View

MERGES = ("mean", "max", "gmean")

_SMALLEST_TILE = 64
_UNASKED_TILE = 1024
_STRIDES = 32  # the coarsest stride of the backbones
_EDGE = 4  # input pixels from a tile's edge within which an object counts as cut


@dataclass(frozen=True)
class Passes:
    """How a picture is looked at. `tile` is in the picture's own pixels; `merge` is for dense maps."""

    tta: bool = False
    tile: int | None = None
    merge: str = "mean"

    def __post_init__(self) -> None:
        if self.merge not in MERGES:
            raise unknown("merge", self.merge, MERGES)
        if self.tile is not None and self.tile < _SMALLEST_TILE:
            raise UserError(f"--tile is the side of a tile in pixels, at least {_SMALLEST_TILE}, not {self.tile}.")


def is_too_large(decoder: Decoder, frame: Frame) -> bool:
    """Whether this input is tiled unasked."""
    return decoder.spec.size.side != "height" and math.prod(frame.padded) > decoder.largest_side**2


class _Member:
    """One network, with the picture as it takes it. Levels are those of the whole picture."""

    def __init__(self, engine: Engine, decoder: Decoder, image: NDArray[Any], passes: Passes) -> None:
        self.engine, self.decoder, self.spec = engine, decoder, decoder.spec
        self.views = decoder.views if passes.tta else decoder.views[:1]
        self.image = self.spec.scaling.conform(image)
        self.levels = self.spec.scaling.levels(self.image)
        self.usual = self.frame = self.spec.size.frame(image.shape[1], image.shape[0])
        if passes.tile is not None:
            # A tile is sized as a picture would be, so that small things are not shrunk away; but it is not enlarged.
            shrink = max(self.spec.size.frame(passes.tile, passes.tile).scale[0], 1)
            if max(self.usual.original) > passes.tile and shrink < min(self.usual.scale):
                self.frame = _frame(self.spec.size, self.usual.original, np.divide(self.usual.original, shrink))

    def run(self, window: Sequence[int], size: NDArray[Any], view: View) -> tuple[Outputs, Frame, Matrix]:
        """The outputs for an xyxy window that is brought to `size`, and the map from its pixels to the frame's."""
        left, top, right, bottom = window
        piece = view.turned(self.image[top:bottom, left:right])
        size = size[:: -1 if view.turns % 2 else 1] * (view.scale, 1 if self.spec.size.side == "height" else view.scale)
        frame = _frame(self.spec.size, (piece.shape[1], piece.shape[0]), size)
        planes = to_planes(resize(np.ascontiguousarray(piece), frame.resized), self.levels, frame.padded)
        outputs = {name: output[0] for name, output in zip(self.spec.outputs, self.engine(planes[None]), strict=True)}
        return outputs, frame, view.matrix((right - left, bottom - top))

    def decoded(self, window: Sequence[int], outputs: Outputs, frame: Frame, matrix: Matrix) -> Sample:
        """What the outputs that are not dense hold, in the whole picture's pixels."""
        found = self.decoder.decode({key: outputs[key] for key in outputs if key not in self.decoder.dense}, frame)
        if found.instances is None:
            return found
        back = placed(matrix[:, :2].T, matrix[:, 2], window[:2])
        return replace(found, instances=warp_instances(found.instances, back, self.usual.original))


class Sweep:
    """One picture and networks with the same outputs. The first one's decoder has the last word."""

    def __init__(self, networks: Iterable[tuple[Engine, Decoder]], image: NDArray[Any], passes: Passes) -> None:
        self.members = [_Member(engine, decoder, image, passes) for engine, decoder in networks]
        self.decoder, self.merge = self.members[0].decoder, passes.merge
        self.dense = [name for name in self.decoder.spec.outputs if name in self.decoder.dense]
        self.has_others = len(self.dense) < len(self.decoder.spec.outputs)
        finest = max(self.members, key=lambda member: math.prod(member.frame.resized))
        self.frame, multiple = finest.frame, math.lcm(finest.spec.size.multiple, _STRIDES)
        side = max(self.frame.padded) + multiple
        if passes.tile is not None and max(self.frame.original) > passes.tile:
            side = round(passes.tile / min(self.frame.scale))
        elif any(is_too_large(member.decoder, member.frame) for member in self.members):
            side = min(_UNASKED_TILE, *(member.decoder.largest_side for member in self.members))
        self.grid = Grid.over(self.frame.padded, side, multiple)
        #: For each member and view: what each tile's other outputs held.
        self._found: dict[tuple[_Member, View], list[Sample]] = {(m, v): [] for m in self.members for v in m.views}
        self._windows: list[list[int]] = []
        for member in self.members if len(self._found) > 1 else ():
            member.decoder = member.decoder.before_merge()

    def maps(self) -> Outputs:
        """Run everything, and give the merged dense outputs for `frame`."""
        if len(self.grid) == 1:
            return self._run_tile(self.grid.columns[0], self.grid.rows[0])
        stitcher = Stitcher(self.grid, self.decoder.condense if self.dense else dict)
        for row, down in enumerate(self.grid.rows):
            for column, across in enumerate(self.grid.columns):
                stitcher.add(column, row, self._run_tile(across, down))
        return stitcher.maps

    def label(self) -> Sample:
        maps = self.maps()
        dense = self.decoder.decode(maps, self.frame) if maps else Sample("")
        if not self.has_others:
            return dense
        found = [self._joined(*key, pieces) for key, pieces in self._found.items()]
        return replace(self.decoder.merge(found) if found[1:] else found[0], semantic=dense.semantic)

    def _run_tile(self, across: tuple[int, int], down: tuple[int, int]) -> Outputs:
        start, end = np.transpose([across, down])
        filled = np.minimum(end, self.frame.resized) - start
        first = np.minimum((start * self.frame.scale).round(), np.subtract(self.frame.original, 1))
        last = np.maximum(((start + filled) * self.frame.scale).round(), first + 1)
        window = np.concatenate([first, last]).astype(int).tolist()
        self._windows.append(window)
        mixed: dict[str, NDArray[np.float32]] = {}
        for (member, view), found in self._found.items():
            outputs, frame, matrix = member.run(window, filled * member.frame.resized / self.frame.resized, view)
            if self.has_others:
                found.append(member.decoded(window, outputs, frame, matrix))
            for name in self.dense:
                if name not in mixed or name not in self.decoder.unmixed:
                    stride = frame.padded[0] // outputs[name].shape[2]
                    cells = mixed[name].shape[:0:-1] if name in mixed else ((end - start) // stride).tolist()
                    # From a cell of the tile to the window's pixels, then the view's, then the output's cells.
                    pixels = (end - start) / cells * (last - first) / filled
                    back = matrix * np.append(pixels, 1) / (stride * np.array(frame.scale))[:, None]
                    self._mix(mixed, name, _resampled(outputs[name], back, cells))
        for name, total in mixed.items():
            if len(self._found) > 1 and name not in self.decoder.unmixed and self.merge != "max":
                total /= len(self._found)
                if self.merge == "gmean":
                    np.exp(total, out=total)
        return mixed

    def _mix(self, mixed: dict[str, NDArray[np.float32]], name: str, planes: NDArray[np.float32]) -> None:
        if self.merge == "gmean" and len(self._found) > 1 and name not in self.decoder.unmixed:
            planes = np.log(planes.clip(min=1e-7))
        if name in mixed:
            (np.maximum if self.merge == "max" else np.add)(mixed[name], planes, out=mixed[name])
        else:
            mixed[name] = planes

    def _joined(self, member: _Member, view: View, pieces: Sequence[Sample]) -> Sample:
        if len(pieces) == 1:
            return pieces[0]
        whole = None
        if not is_too_large(member.decoder, member.usual):
            window = [0, 0, *member.usual.original]
            whole = member.decoded(window, *member.run(window, np.array(member.usual.resized), view)).instances
        found = [Instances.of() if piece.instances is None else piece.instances for piece in pieces]
        return Sample("", instances=join_tiles(found, np.array(self._windows), _EDGE * max(self.frame.scale), whole))


def _frame(policy: SizePolicy, original: tuple[int, int], size: NDArray[Any]) -> Frame:
    """The frame for a picture that is brought as near to `size` as the policy's multiple allows."""
    exact = policy.model_copy(update={"side": "none", "max_side": 0})
    return replace(exact.frame(*np.maximum(size.round(), 1).astype(int).tolist()), original=original)


def _resampled(planes: NDArray[np.float32], back: Matrix, size: Sequence[int]) -> NDArray[np.float32]:
    """Planes of `size`, whose continuous coordinates `back` takes to those of the given ones."""
    if planes.shape[:0:-1] == tuple(size) and np.allclose(back, np.eye(2, 3)):
        return planes
    on_centres = placed(back[:, :2], (-0.5, -0.5), back[:, 2] - 0.5)
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return np.stack([cv2.warpAffine(plane, on_centres, size, None, flags, cv2.BORDER_REPLICATE) for plane in planes])
