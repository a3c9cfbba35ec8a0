"""Vessels of known geometry. Lengths are in 1024ths of the FOV, from its centre, as x + iy."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from retinaseg.anatomy.eye import Eye
from retinaseg.anatomy.naming import NamedVessels
from retinaseg.imaging.fov import estimate_fov
from retinaseg.inference.findings import Grade, Point, SavedMask


def straight(start, degrees, length):
    return start + np.exp(1j * np.radians(degrees)) * np.linspace(0, length, 4 * int(length))


def length_of(course):
    return abs(np.diff(course)).sum()


@dataclass
class Sheet:
    """A round FOV `diameter` pixels across. What is drawn on it is turned, and perhaps mirrored."""

    diameter: int
    degrees: float = 0
    mirrored: bool = False

    def __post_init__(self):
        self.side, self.zoom = self.diameter + 20, self.diameter / 1024

    def placed(self, points):
        turned = (np.conj(points) if self.mirrored else points) * np.exp(
            1j * np.radians(self.degrees)
        )
        return turned * self.zoom + self.side / 2 * (1 + 1j) + (0.13 + 0.27j)

    def circle(self, centre, diameter):
        rows, columns = np.ogrid[: self.side, : self.side]
        centre = self.placed(centre)
        return (columns - centre.real) ** 2 + (rows - centre.imag) ** 2 < (
            diameter * self.zoom / 2
        ) ** 2

    @cached_property
    def fov(self):
        return estimate_fov(np.dstack([self.circle(0, 1024) * np.uint8(150)] * 3))

    def vessels(self, *courses_and_widths):
        """Exactly the pixels whose centres lie within half a width of a course."""
        mask = np.zeros((self.side,) * 2, bool)
        for course, width in courses_and_widths:
            points, radius = self.placed(course), width * self.zoom / 2
            reach = np.arange(-int(radius) - 2, int(radius) + 3)
            near = np.unique(np.rint(points[::4, None]) + (reach + 1j * reach[:, None]).ravel())
            tree = KDTree(np.column_stack([points.real, points.imag]))
            inside = near[tree.query(np.column_stack([near.real, near.imag]))[0] < radius]
            mask[inside.imag.astype(int), inside.real.astype(int)] = True
        return mask

    def eye(self, arteries=(), veins=(), disc=None, fovea=None, pixel_size_um=None):
        codes = (self.vessels(*arteries) + 2 * self.vessels(*veins)).astype(np.uint8)
        fovea = None if fovea is None else self.placed(fovea)
        found = {
            "vessels": SavedMask(codes > 0),
            "artery_vein": NamedVessels(codes),
            "disc": SavedMask(self.circle(*disc) & self.fov.mask() if disc else codes > 9),
            "fovea": Point(fovea and (fovea.real, fovea.imag)),
            "eye": Grade(np.array([0.4, 0.6])),
        }
        return Eye(self.fov, found, pixel_size_um)
