"""One eye's findings, and the anatomy that follows from them, each worked out when first needed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from retinaseg.anatomy.canvas import DIAMETER, Canvas, solid
from retinaseg.anatomy.centreline import Centreline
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


@dataclass(frozen=True)
class Vessels:
    """All vessels, or one kind, on the canvas. `coverage` runs from 0 to 255."""

    eye: "Eye"
    coverage: np.ndarray

    @cached_property
    def line(self) -> Centreline:
        return Centreline.of(solid(self.coverage))

    @cached_property
    def tree(self) -> Tree:
        """Outside the disc, where vessels pile up, and clear of the rim."""
        points, disc = self.line.points, self.eye.disc
        kept = at(self.eye.canvas.depth, points) > RIM
        kept &= abs(points - disc.centre) > disc.radius_at(0.05) if disc else True
        return Tree.trace(self.line.only(kept), self.coverage)


@dataclass
class Eye:
    """`found` holds each target's finding by name. The rest is what a user says about it."""

    fov: FieldOfView
    found: Mapping[str, Any]
    pixel_size_um: float | None = None
    min_quality: float | None = None
    side: str | None = None
    _vessels: dict[Kind, Vessels] = field(default_factory=dict)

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

    def vessels(self, kind: Kind = "vessel") -> Vessels:
        if kind not in self._vessels:
            if kind == "vessel":
                mask = self.found[VESSELS.name].mask
            else:
                mask = self.found[ARTERY_VEIN.name].of_kind(ARTERY if kind == "artery" else VEIN)
            self._vessels[kind] = Vessels(self, self.canvas.view.share(mask))
        return self._vessels[kind]
