"""Where a centreline's segments meet: forks, and crossings that a vessel runs through."""

import cmath
import math
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from retinaseg.anatomy.centreline import Centreline
from retinaseg.anatomy.curves import unit

# An arm's direction is taken over this many points, clear of the junction.
SIGHT = 16
# Two arms are one vessel if it turns by less than about 45° on its way through.
LEAST_STRAIGHTNESS = 0.7
# Thinning draws a shallow crossing as two forks, up to this many radii apart.
LONGEST_BRIDGE = 7


@dataclass(frozen=True)
class Arm:
    """One end of a segment: 0 its start, 1 its end. It leaves `anchor` in `direction`."""

    segment: int
    end: int
    anchor: complex
    direction: complex

    def straightness(self, other: Arm) -> float:
        """The cosine of the sharpest turn on the way in by this arm and out by the other."""
        inward, outward = -self.direction.conjugate(), other.direction
        across = other.anchor - self.anchor
        across = across / abs(across) if across else outward
        turns = (inward * across, inward * outward, across.conjugate() * outward)
        return min(turns[0].real, turns[1].real, turns[2].real)


@dataclass
class Junction:
    """`bridges` are the short segments inside it, and `through` the pairs of arms of one vessel."""

    position: complex
    radius: float
    arms: list[Arm]
    bridges: list[int] = field(default_factory=list)
    through: list[tuple[Arm, Arm]] = field(default_factory=list)

    @property
    def forks(self) -> int:
        return max(0, len(self.arms) - 2 * max(1, len(self.through)))

    @property
    def fork_angle(self) -> float:
        """Between the two arms that lie closest, in degrees."""
        pairs = combinations((arm.direction for arm in self.arms), 2)
        return math.degrees(min(abs(cmath.phase(a * b.conjugate())) for a, b in pairs))


def find_junctions(line: Centreline) -> list[Junction]:
    first, last = line.segments.ends
    ends, steps = line.path[np.stack([first, last])], last - first
    is_joint, radii = line.degree[ends] > 2, line.radii[ends].max(0)
    is_inner = is_joint.all(0) & (steps <= radii + 1)
    knots = DisjointSet(np.flatnonzero(line.degree > 2).tolist())
    for one, other in ends[:, is_inner].T.tolist():
        knots.merge(one, other)
    junctions = {}
    for pixels in map(sorted, knots.subsets()):
        position = sum(map(line.points.item, pixels)) / len(pixels)
        junctions[knots[pixels[0]]] = Junction(position, max(map(line.radii.item, pixels)), [])
    for segment in np.flatnonzero(is_inner).tolist():
        junctions[knots[ends[0, segment]]].bridges.append(segment)
    for arm in _arms(line, is_joint & ~is_inner):
        junctions[knots[ends[arm.end, arm.segment]]].arms.append(arm)

    is_short = is_joint.all(0) & ~is_inner & (steps <= LONGEST_BRIDGE * radii)
    for bridge in sorted(np.flatnonzero(is_short).tolist(), key=steps.__getitem__):
        one, other = (knots[pixel] for pixel in ends[:, bridge].tolist())
        if one == other or one not in junctions or other not in junctions:
            continue
        if crossing := _shallow_crossing(junctions[one], junctions[other], bridge):
            junctions[one] = crossing
            del junctions[other]
    for junction in junctions.values():
        junction.through = junction.through or _through(junction.arms)
    return [*junctions.values()]


def _arms(line: Centreline, is_arm: np.ndarray) -> list[Arm]:
    end, segment = np.nonzero(is_arm)
    first, last = (each[segment] for each in line.segments.ends)
    start, inward, points = np.where(end, last, first), 1 - 2 * end, line.segments.points
    near = np.minimum(1.5 * line.radii[line.path[start]] + 1, (last - first) / 3).astype(int)
    anchors = points[start + inward * near]
    directions = unit(points[start + inward * np.minimum(near + SIGHT, last - first)] - anchors)
    return [
        *map(
            Arm, segment.tolist(), end.tolist(), anchors.tolist(), directions.tolist(), strict=True
        )
    ]


def _shallow_crossing(one: Junction, other: Junction, bridge: int) -> Junction | None:
    sides = [[arm for arm in each.arms if arm.segment != bridge] for each in (one, other)]
    if [len(side) for side in sides] != [2, 2]:
        return None
    (a, b), (c, d) = sides
    through = max([(a, c), (b, d)], [(a, d), (b, c)], key=_straightness)
    # Two branches that leave a trunk on one side do not cross it.
    turns = [(x.direction * y.direction.conjugate()).imag for x, y in zip(*through, strict=True)]
    if _straightness(through) < LEAST_STRAIGHTNESS or turns[0] * turns[1] < 0:
        return None
    middle, reach = (one.position + other.position) / 2, abs(one.position - other.position) / 2
    bridges = [*one.bridges, bridge, *other.bridges]
    return Junction(middle, reach + max(one.radius, other.radius), [a, b, c, d], bridges, through)


def _straightness(pairs: list[tuple[Arm, Arm]]) -> float:
    return min(one.straightness(other) for one, other in pairs)


def _through(arms: list[Arm]) -> list[tuple[Arm, Arm]]:
    """The straightest pairs, if there are two or more; or the one pair around a small loop."""
    if len(arms) < 4:
        return [(arms[0], arms[1])] if len(arms) == 2 else []
    pairs: list[tuple[Arm, Arm]] = []
    for one, other in sorted(combinations(arms, 2), key=lambda pair: -_straightness([pair])):
        is_free = not any(one in pair or other in pair for pair in pairs)
        if is_free and one.straightness(other) >= LEAST_STRAIGHTNESS:
            pairs.append((one, other))
    return pairs if len(pairs) > 1 else []
