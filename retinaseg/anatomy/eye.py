"""One eye's findings, and the anatomy that follows from them, each worked out when first needed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from retinaseg.anatomy.canvas import DIAMETER, Canvas
from retinaseg.anatomy.centreline import ThinnedMask
from retinaseg.anatomy.curves import at
from retinaseg.anatomy.disc import Disc
from retinaseg.anatomy.tracing import Tree
from retinaseg.imaging.fov import FieldOfView
from retinaseg.imaging.masks import ARTERY, VEIN
from retinaseg.targets import ARTERY_VEIN, DISC, FOVEA, VESSELS

Kind = Literal["vessel", "artery", "vein"]
KINDS: tuple[Kind, ...] = ("vessel", "artery", "vein")
# Vessels that touch at the rim would be traced as one, so this much of it is left out.
RIM = 8


@dataclass
class Eye:
    """`found` holds each target's finding by name. The rest is what a user says about it."""

    fov: FieldOfView
    found: Mapping[str, Any]
    pixel_size_um: float | None = None
    min_quality: float | None = None
    side: str | None = None
    _vessels: dict[Kind, ThinnedMask] = field(default_factory=dict, init=False)
    _trees: dict[Kind, Tree] = field(default_factory=dict, init=False)

    @cached_property
    def canvas(self) -> Canvas:
        return Canvas(self.fov)

    @property
    def um_per_point(self) -> float | None:
        """The side of one of the canvas's pixels."""
        return self.pixel_size_um and self.pixel_size_um * self.fov.diameter / DIAMETER

    @cached_property
    def disc(self) -> Disc | None:
        return Disc.of(self.found[DISC.name], self.canvas) if DISC.name in self.found else None

    @cached_property
    def fovea(self) -> complex | None:
        position = self.found[FOVEA.name].position
        return self.canvas.placed(position) if position else None

    @cached_property
    def has_named_vessels(self) -> bool:
        codes = self.found[ARTERY_VEIN.name].codes[::2, ::2]
        return bool(np.any((codes == ARTERY) | (codes == VEIN)))

    def vessels(self, kind: Kind = "vessel") -> ThinnedMask:
        if kind not in self._vessels:
            self._vessels[kind] = self._thinned(kind)
        return self._vessels[kind]

    def _thinned(self, kind: Kind) -> ThinnedMask:
        named: Any = self.found.get(ARTERY_VEIN.name)
        if kind != "vessel":
            return ThinnedMask.of(named.of_kind(ARTERY if kind == "artery" else VEIN), self.canvas)
        mask = self.found[VESSELS.name].mask
        is_thinned = named and named.source is mask
        return named.thinned if is_thinned else ThinnedMask.of(mask, self.canvas)

    def tree(self, kind: Kind = "vessel") -> Tree:
        """Outside the disc, where vessels pile up, and clear of the rim."""
        if kind not in self._trees:
            vessels, disc = self.vessels(kind), self.disc
            points = vessels.line.points
            kept = at(self.canvas.depth, points) > RIM
            kept &= abs(points - disc.centre) > disc.radius_at(0.05) if disc else True
            self._trees[kind] = Tree.trace(vessels.line.only(kept), vessels.coverage)
        return self._trees[kind]
