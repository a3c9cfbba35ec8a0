"""Many curves in one array. A point is x + iy, and `curve` numbers them from 0, in order."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import solveh_banded

THIRD_DIFFERENCE = np.array([1, -3, 3, -1])


@dataclass(frozen=True)
class Curves:
    points: np.ndarray
    curve: np.ndarray

    @cached_property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The index of each curve's first point, and of its last."""
        sizes = np.bincount(self.curve)
        return sizes.cumsum() - sizes, sizes.cumsum() - 1

    @cached_property
    def gaps(self) -> np.ndarray:
        """From each point to the next of its curve; 0 at a curve's end."""
        ahead = np.diff(self.points, append=0)
        return np.where(np.diff(self.curve, append=-1) == 0, ahead, 0)

    @cached_property
    def lengths(self) -> np.ndarray:
        """The length that each point stands for."""
        return (abs(self.gaps) + abs(np.roll(self.gaps, 1))) / 2

    @cached_property
    def tangents(self) -> np.ndarray:
        return unit(self.gaps + np.roll(self.gaps, 1))

    @cached_property
    def turns(self) -> np.ndarray:
        """The change of direction at each point, in radians."""
        before = np.roll(self.gaps, 1)
        return np.angle(self.gaps * before.conj()) * (self.gaps * before != 0)

    def arcs_and_chords(self) -> tuple[np.ndarray, np.ndarray]:
        first, last = self.ends
        return np.bincount(self.curve, self.lengths), abs(self.points[last] - self.points[first])

    def only(self, kept: np.ndarray) -> Curves:
        """The kept points. A curve falls apart where some are missing."""
        places = np.flatnonzero(kept)
        curve = self.curve[places]
        is_new = (np.diff(places, prepend=-2) > 1) | (np.diff(curve, prepend=-1) != 0)
        return Curves(self.points[places], is_new.cumsum() - 1)

    def smoothed(self, period: float, weights: np.ndarray | float = 1) -> Curves:
        """Without wiggles shorter than `period` points, by Whittaker's penalised least squares.

        Unlike a moving mean, it leaves longer bends at their full depth.
        """
        count = len(self.points)
        if count < len(THIRD_DIFFERENCE):
            return self
        stiffness = (self.curve[3:] == self.curve[:-3]) * (period / (2 * np.pi)) ** 6
        bands = np.zeros((4, count))
        for row in range(4):
            for band in range(4 - row):
                product = THIRD_DIFFERENCE[row] * THIRD_DIFFERENCE[row + band]
                bands[band, row : row + count - 3] += product * stiffness
        bands[0] += weights
        weighted = self.points * weights
        x, y = solveh_banded(bands, np.column_stack([weighted.real, weighted.imag]), lower=True).T
        return replace(self, points=x + 1j * y)

    def evenly_spaced(self) -> Curves:
        """With about a pixel between points, whichever way a curve runs."""
        if not len(self.points):
            return self
        first, last = self.ends
        along = np.roll(abs(self.gaps), 1).cumsum() + self.curve
        arcs = along[last] - along[first]
        sizes = np.rint(arcs).astype(int) + 1
        curve = np.repeat(np.arange(len(sizes)), sizes)
        steps = np.arange(len(curve)) - (sizes.cumsum() - sizes)[curve]
        places = along[first][curve] + steps * (arcs / np.maximum(sizes - 1, 1))[curve]
        return Curves(np.interp(places, along, self.points), curve)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(abs(vectors), 1e-9)


def at(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The nearest pixels' values."""
    places = (np.rint(points.imag).astype(int), np.rint(points.real).astype(int))
    return plane.ravel()[np.ravel_multi_index(places, plane.shape, mode="clip")]
