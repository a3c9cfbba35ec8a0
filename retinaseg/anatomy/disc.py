"""The optic disc: one clean outline from a network's map, and its centre and diameter."""

from dataclasses import dataclass

import cv2
import numpy as np

from retinaseg.anatomy.canvas import DIAMETER, Canvas
from retinaseg.anatomy.curves import at
from retinaseg.imaging.circles import fit_circle
from retinaseg.inference.findings import SavedMask
from retinaseg.inference.result import Segmentation

# Under half of the smallest disc in the widest field, as a share of the FOV's diameter.
LEAST_DIAMETER = 0.04
# The mean probability over a disc that is believed.
LEAST_BELIEF = 0.75


def one_disc(found: Segmentation) -> Segmentation:
    """Only the likeliest piece, without holes or dents; nothing if even that is doubtful."""
    probability, view = found.view_probability * found.view.inside(), found.view
    count, pieces = cv2.connectedComponents((probability > found.threshold).view(np.uint8))
    masses = np.bincount(pieces.ravel(), probability.ravel())
    best = pieces == (1 + masses[1:].argmax() if count > 1 else 1)
    hull = np.zeros(best.shape, np.uint8)
    is_large = best.sum() > np.pi / 4 * (LEAST_DIAMETER * view.fov.diameter * view.zoom) ** 2
    if is_large and probability[best].mean() > LEAST_BELIEF:
        cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(best.view(np.uint8))), (1,))
    near, deep = (change(hull, np.ones((5, 5))) for change in (cv2.dilate, cv2.erode))
    return Segmentation(view, np.maximum(found.view_probability * near, deep), found.threshold)


@dataclass(frozen=True)
class Disc:
    """On the canvas. `outline` holds its points in order."""

    centre: complex
    diameter: float
    outline: np.ndarray

    @classmethod
    def of(cls, found: Segmentation | SavedMask, canvas: Canvas) -> Disc | None:
        """None if there is none, or if so much lies beyond the rim that its centre does."""
        coverage = canvas.view.share(found.mask)
        solid = (coverage > 127).view(np.uint8)
        outlines = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        if not outlines:
            return None
        largest = max(outlines, key=cv2.contourArea)
        outline = largest[:, 0] @ np.array([1, 1j])
        free = outline[at(canvas.depth, outline) > 4]
        if len(free) < LEAST_DIAMETER * DIAMETER:
            return None
        if len(free) > 0.9 * len(outline):
            moments = cv2.moments(largest)
            centre = complex(moments["m10"], moments["m01"]) / max(1, moments["m00"])
            # The outline runs through the outermost pixels' centres, inside the true edge.
            return cls(centre, 2 * np.sqrt(moments["m00"] / np.pi) + 0.9, outline)
        # The circle that fits the part in view.
        centre = complex(*fit_circle(np.column_stack([free.real, free.imag]))[0])
        is_in_view = at(canvas.depth, np.array(centre)) > 1
        return cls(centre, 2 * abs(free - centre).mean() + 0.9, outline) if is_in_view else None

    def ring(self, canvas: Canvas, zone: tuple[float, float]) -> np.ndarray:
        """The FOV's pixels between two distances from the disc's edge, in disc diameters."""
        rows, columns = np.ix_(*(np.arange(side, dtype="f") for side in canvas.inside.shape))
        squares = (columns - self.centre.real) ** 2 + (rows - self.centre.imag) ** 2
        inner, outer = (self.radius_at(distance) ** 2 for distance in zone)
        return (squares >= inner) & (squares < outer) & canvas.inside.view(bool)

    def share_in_view(self, ring: np.ndarray, zone: tuple[float, float]) -> float:
        inner, outer = map(self.radius_at, zone)
        return min(1, np.count_nonzero(ring) / np.pi / (outer**2 - inner**2))

    def radius_at(self, distance: float) -> float:
        return float((0.5 + distance) * self.diameter)
