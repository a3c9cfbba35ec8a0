"""Vessels traced from fork to fork, through crossings, with sub-pixel course and width."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import cv2
import numpy as np

from retinaseg.anatomy.centreline import Centreline
from retinaseg.anatomy.curves import Curves, at
from retinaseg.anatomy.junctions import Junction, find_junctions

# In pixels of the canvas. Wiggles shorter than PERIOD are the outline's noise.
PERIOD = 15
WIDEST = 44
LEAST_CHORD = 20
# In radians over four pixels. A sharper corner is two vessels, of a fork whose trunk is missing.
SHARPEST_BEND = 0.85


@dataclass(frozen=True)
class Tree:
    """`widths` has one for each point of `vessels`; `is_clear` where no junction widens it."""

    vessels: Curves
    widths: np.ndarray
    is_clear: np.ndarray
    forks: list[Junction]

    @classmethod
    def trace(cls, line: Centreline, coverage: np.ndarray) -> Tree:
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

    @cached_property
    def without_corners(self) -> Tree:
        bends = np.sum([np.roll(self.vessels.turns, shift) for shift in range(-1, 3)], 0)
        return self._only(abs(bends) < SHARPEST_BEND, self.forks)

    @cached_property
    def long_vessels(self) -> Curves | None:
        """Those whose bends can be measured."""
        vessels = self.without_corners.vessels
        is_long = vessels.arcs_and_chords()[1] >= LEAST_CHORD
        return vessels.only(is_long[vessels.curve]) if is_long.any() else None

    def within(self, region: np.ndarray) -> Tree:
        forks = [*compress(self.forks, at(region, np.array([f.position for f in self.forks])))]
        return self._only(at(region, self.vessels.points), forks)

    def _only(self, kept: np.ndarray, forks: list[Junction]) -> Tree:
        return Tree(self.vessels.only(kept), self.widths[kept], self.is_clear[kept], forks)

    def crossing_a_circle(self, centre: complex, radius: float) -> tuple[np.ndarray, np.ndarray]:
        """The index of a point, and the width around it, wherever a vessel cuts the circle."""
        vessels = self.vessels
        outward = vessels.points - centre
        is_inside = abs(outward) < radius
        places = np.flatnonzero((is_inside[:-1] != is_inside[1:]) & (np.diff(vessels.curve) == 0))
        # One that runs along the circle would be counted again and again.
        places = places[
            abs((vessels.tangents[places] * outward[places].conj()).real) > 0.3 * radius
        ]
        return places, self.widths_around(places, 6)

    def widths_around(self, places: np.ndarray, reach: int) -> np.ndarray:
        """The mean width within `reach` points of each place, along its vessel."""
        first, last = (end[self.vessels.curve[places]] for end in self.vessels.ends)
        start, stop = np.maximum(places - reach, first), np.minimum(places + reach, last) + 1
        return (self._summed_widths[stop] - self._summed_widths[start]) / (stop - start)

    @cached_property
    def _summed_widths(self) -> np.ndarray:
        return np.append(0, self.widths.cumsum())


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
        profile = _sampled(coverage, curves.points[own], 1j * curves.tangents[own], steps)
        # Once the profile has fallen, what rises again is a neighbour.
        for side in (np.s_[:, reach + 1 :], np.s_[:, reach - 1 :: -1]):
            profile[side] = np.minimum.accumulate(profile[side], 1)
        widths[own] = profile.sum(1)
        offsets[own] = profile @ steps / np.maximum(widths[own], 1e-3)
    return offsets, widths


def _sampled(
    coverage: np.ndarray, points: np.ndarray, directions: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    """From 0 to 1: a row for each point, and a column for each step in its direction."""
    places = (points[:, None] + directions[:, None] * steps).astype(np.complex64)
    pairs = places.view(np.float32).reshape(*places.shape, 2)
    # OpenCV takes under 2**15 rows at once.
    parts = np.array_split(pairs, 1 + len(pairs) // 30_000)
    rows = [cv2.remap(coverage, each, None, cv2.INTER_LINEAR) for each in parts]  # type: ignore[call-overload]
    return np.vstack(rows) / np.float32(255)


def _between_clear_ends(curves: Curves, is_clear: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Thinning strays at a fork and in a blunt tip, so each vessel loses those stretches."""
    first, last = (end[curves.curve] for end in curves.ends)
    place = np.arange(len(widths))
    counts = (is_clear & (np.minimum(place - first, last - place) > widths / 2)).cumsum()
    before = np.append(0, counts)
    return (counts > before[first]) & (before[place] < counts[last])
