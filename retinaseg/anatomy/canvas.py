"""The one scale at which anatomy is worked out, whatever a photograph's resolution."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from retinaseg.imaging.fov import FieldOfView
from retinaseg.imaging.view import View

DIAMETER = 1024
# Areas in pixels of the canvas.
SPECK_AREA = 40
HOLE_AREA = 40


@dataclass(frozen=True)
class Canvas:
    """The FOV at `DIAMETER` pixels across. Points on it are x + iy."""

    fov: FieldOfView

    @cached_property
    def view(self) -> View:
        return View.within(self.fov, (DIAMETER, DIAMETER))

    @cached_property
    def inside(self) -> np.ndarray:
        return self.view.inside()

    @cached_property
    def depth(self) -> np.ndarray:
        """Each pixel's distance from the rim."""
        return cv2.distanceTransform(np.pad(self.inside, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]

    def placed(self, position: tuple[float, float]) -> complex:
        return complex(*self.view.in_view(np.array(position)))

    def in_frame(self, point: complex) -> tuple[float, float]:
        x, y = self.view.in_frame(np.array([point.real, point.imag])).tolist()
        return x, y


def solid(coverage: np.ndarray) -> np.ndarray:
    """0 or 1 with a clear border, without specks or the light reflex's small holes."""
    # A coarse photograph draws its thinnest vessels as dashes. A blur joins those, and wider
    # vessels are spared it, since it would join them to their neighbours.
    blurred = cv2.GaussianBlur(coverage, (0, 0), 1.3)
    is_thin = cv2.dilate(blurred, np.ones((5, 5))) < 170
    mask = ((coverage > 100) | (is_thin & (blurred > 45))).view(np.uint8)
    mask[[0, -1]] = mask[:, [0, -1]] = 0
    outlines, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index, outline in enumerate(outlines):
        is_hole = bool(family[0, index, 3] >= 0)
        if cv2.contourArea(outline) < (HOLE_AREA if is_hole else SPECK_AREA):
            cv2.drawContours(mask, [outline], 0, (int(is_hole),), cv2.FILLED)
    return mask
