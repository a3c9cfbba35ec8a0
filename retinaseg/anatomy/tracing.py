"""Vessels traced from fork to fork, through crossings, with sub-pixel course and width."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from retinaseg.anatomy.centreline import Centreline
from retinaseg.anatomy.curves import Curves, at
from retinaseg.anatomy.junctions import Junction, find_junctions

# In pixels of the canvas. Wiggles shorter than PERIOD are the outline's noise.
PERIOD = 15
WIDEST = 44


@dataclass(frozen=True)
class Tree:
    """`widths` has one for each point of `vessels`; `is_clear` where no junction widens it."""

    vessels: Curves
    widths: np.ndarray
    is_clear: np.ndarray
    forks: list[Junction]

    @classmethod
    def trace(cls, line: Centreline, coverage: np.ndarray) -> "Tree":
        junctions = find_junctions(line)
        crowded = np.zeros_like(coverage)
        for each in junctions:
            centre = (round(each.position.real), round(each.position.imag))
            cv2.circle(crowded, centre, round(1.3 * each.radius + 1.5), (1,), cv2.FILLED)
        rough = _joined(line, junctions).evenly_spaced().smoothed(PERIOD).evenly_spaced()
        offsets, widths = _across(rough, coverage, line.depth)
        is_clear = (at(crowded, rough.points) == 0) & (widths > 0)
        centred = rough.points + 1j * rough.tangents * offsets * is_clear
        kept = _between_clear_ends(rough, is_clear, widths)
        vessels = replace(rough, points=centred).only(kept)
        widths, is_clear = widths[kept], is_clear[kept]
        if is_clear.any():
            widths = np.interp(np.arange(len(widths)), np.flatnonzero(is_clear), widths[is_clear])
        vessels = vessels.smoothed(PERIOD, np.where(is_clear, 1, 0.05))
        return cls(vessels, widths, is_clear, [each for each in junctions if each.forks])

    def within(self, region: np.ndarray) -> "Tree":
        kept = at(region, self.vessels.points)
        forks = [each for each in self.forks if at(region, np.array(each.position))]
        return Tree(self.vessels.only(kept), self.widths[kept], self.is_clear[kept], forks)

    def crossing_a_circle(self, centre: complex, radius: float) -> tuple[np.ndarray, np.ndarray]:
        """The index of a point, and the width around it, wherever a vessel cuts the circle."""
        vessels = self.vessels
        outward = vessels.points - centre
        is_cut = (abs(outward) < radius) != (abs(outward + vessels.gaps) < radius)
        # One that runs along the circle would be counted again and again.
        is_steep = abs((vessels.tangents * outward.conj()).real) > 0.3 * radius
        places = np.flatnonzero(is_cut & is_steep)
        return places, self.widths_around(places, 6)

    def widths_around(self, places: np.ndarray, reach: int) -> np.ndarray:
        """The mean width within `reach` points of each place, along its vessel."""
        first, last = (end[self.vessels.curve[places]] for end in self.vessels.ends)
        start, stop = np.maximum(places - reach, first), np.minimum(places + reach, last) + 1
        sums = np.append(0, self.widths.cumsum())
        return (sums[stop] - sums[start]) / (stop - start)


def _joined(line: Centreline, junctions: list[Junction]) -> Curves:
    """The segments, end to end wherever one vessel runs through a junction."""
    onward = {}
    for one, other in (pair for junction in junctions for pair in junction.through):
        onward[one.segment, one.end], onward[other.segment, other.end] = other, one
    first, last = line.segments.ends
    waiting = set(range(len(first))) - {each for one in junctions for each in one.bridges}

    def follow(segment: int, end: int) -> Iterator[np.ndarray]:
        while segment in waiting:
            waiting.remove(segment)
            yield line.segments.points[first[segment] : last[segment] + 1][:: -1 if end else 1]
            if arm := onward.get((segment, 1 - end)):
                segment, end = arm.segment, arm.end

    # Loose ends first; what is left then is closed loops.
    starts = sorted(((s, end) for s in waiting for end in (0, 1)), key=lambda e: (e in onward, e))
    chains = [np.concatenate(parts) for start in starts if (parts := [*follow(*start)])]
    curve = np.repeat(np.arange(len(chains)), [len(chain) for chain in chains])
    return Curves(np.concatenate([np.zeros(0, complex), *chains]), curve)


def _across(
    curves: Curves, coverage: np.ndarray, depth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The middle and the integral of the mask's profile across each point."""
    offsets, widths = np.zeros((2, len(curves.points)))
    reaches = np.where(at(depth, curves.points) < 3.5, 7, WIDEST // 2)
    for reach in np.unique(reaches):
        own, steps = reaches == reach, np.arange(-reach, reach + 1)
        places = curves.points[own, None] + 1j * curves.tangents[own, None] * steps
        profile = map_coordinates(coverage, [places.imag, places.real], np.float32, order=1) / 255
        # Once the profile has fallen, what rises again is a neighbour.
        for side in (np.s_[:, reach + 1 :], np.s_[:, reach - 1 :: -1]):
            profile[side] = np.minimum.accumulate(profile[side], 1)
        widths[own] = profile.sum(1)
        offsets[own] = profile @ steps / np.maximum(widths[own], 1e-3)
    return offsets, widths


def _between_clear_ends(curves: Curves, is_clear: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Thinning strays at a fork and in a blunt tip, so each vessel loses those stretches."""
    first, last = (end[curves.curve] for end in curves.ends)
    place = np.arange(len(widths))
    counts = (is_clear & (np.minimum(place - first, last - place) > widths / 2)).cumsum()
    before = np.append(0, counts)
    return (counts > before[first]) & (before[place] < counts[last])
