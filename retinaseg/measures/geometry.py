"""Numbers from a traced tree, in pixels of the canvas. None if there is too little of it."""

import numpy as np

from retinaseg.anatomy.canvas import DIAMETER
from retinaseg.anatomy.tracing import Tree

BOX_SIDES = (8, 16, 32, 64, 128)
# Grisan's bends change sides only beyond this curvature, a radius of 100 pixels.
LEAST_CURVATURE = 0.01
# About a third of a disc's diameter.
STRETCH = 50
# A straight stretch would else take a geometric mean to 0.
LEAST_EXCESS = 1e-4


def mean_width(tree: Tree) -> float | None:
    weights = tree.vessels.lengths * tree.is_clear
    return float(np.average(tree.widths, weights=weights)) if weights.any() else None


def median_width(tree: Tree) -> float | None:
    """Of the widths averaged over 21 points, since single ones step from pixel to pixel."""
    if not tree.is_clear.any():
        return None
    return float(np.median(tree.widths_around(np.flatnonzero(tree.is_clear), 10)))


def arc_over_chord(tree: Tree) -> float | None:
    if not (vessels := tree.long_vessels):
        return None
    arcs, chords = vessels.arcs_and_chords()
    return float(arcs.sum() / chords.sum())


def local_arc_over_chord(tree: Tree) -> float | None:
    """Over stretches of one length, so that a fork found or missed hardly changes it."""
    vessels, widths = tree.without_corners.vessels, tree.without_corners.widths
    starts = np.flatnonzero(vessels.curve[STRETCH:] == vessels.curve[:-STRETCH])
    weights = widths[starts + STRETCH // 2]
    if not weights.any():
        return None
    along, stops = np.append(0, abs(vessels.gaps).cumsum()), starts + STRETCH
    chords = abs(vessels.points[stops] - vessels.points[starts])
    excess = (along[stops] - along[starts]) / np.maximum(chords, 1) - 1
    return 1 + float(np.exp(np.average(np.log(excess.clip(LEAST_EXCESS)), weights=weights)))


def curvature(tree: Tree) -> float | None:
    vessels = tree.long_vessels
    return float(abs(vessels.turns).sum() / vessels.lengths.sum()) if vessels else None


def tortuosity_density(tree: Tree) -> float | None:
    """Grisan's: (n - 1) / n times the sum of arc / chord - 1 over n bends, per length."""
    if not (vessels := tree.long_vessels):
        return None
    curve, sides = vessels.curve, np.sign(vessels.turns)
    bent = np.flatnonzero(abs(vessels.turns) > LEAST_CURVATURE)
    is_twist = (np.diff(sides[bent]) != 0) & (np.diff(curve[bent]) == 0)
    twists = (bent[1:] + bent[:-1] + 1)[is_twist] // 2
    starts = np.union1d(vessels.ends[0], twists)
    arcs, chords = np.add.reduceat(abs(vessels.gaps), starts), np.add.reduceat(vessels.gaps, starts)
    excess = np.bincount(curve[starts], arcs / np.maximum(abs(chords), 1e-9) - (arcs > 0))
    bends = np.bincount(curve[starts])
    return float(((bends - 1) / bends * excess).sum() / arcs.sum())


def fork_count(tree: Tree) -> int:
    return sum(each.forks for each in tree.forks)


def fork_angle(tree: Tree) -> float | None:
    angles = [each.fork_angle for each in tree.forks if len(each.arms) == 3]
    return float(np.mean(angles)) if angles else None


def box_dimension(points: np.ndarray) -> float | None:
    """Box counting on the centreline, averaged over four placings of the grid."""
    if len(points) < max(BOX_SIDES):
        return None
    pixels = np.stack([points.imag, points.real]).astype(np.int32)

    def boxes(side: int, shift: int) -> int:
        rows, columns = (pixels + shift * side // 4) // side
        return int(np.count_nonzero(np.bincount(rows * (DIAMETER // side + 2) + columns)))

    counts = [np.mean([boxes(side, shift) for shift in range(4)]) for side in BOX_SIDES]
    return float(-np.polyfit(np.log(BOX_SIDES), np.log(counts), 1)[0])


def times(value: float | None, factor: float | None) -> float | None:
    return None if value is None or factor is None else value * factor
