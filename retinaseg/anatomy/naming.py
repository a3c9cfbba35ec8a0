"""Name each pixel of a vessel mask artery or vein, by a vote along the tree."""

from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np
from scipy.sparse import coo_array, diags_array
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import spsolve

from retinaseg.anatomy.canvas import Canvas
from retinaseg.anatomy.centreline import Centreline, ThinnedMask
from retinaseg.anatomy.curves import at
from retinaseg.anatomy.junctions import Junction, find_junctions
from retinaseg.imaging.masks import ARTERY, CROSSING, UNNAMED, VEIN, nearest
from retinaseg.imaging.view import resize
from retinaseg.inference.findings import ClassMap

# How strongly two segments pull each other, as so many pixels of their own evidence.
THROUGH_PULL = 150
FORK_PULL = 120
MOST_EVIDENCE = 5
COLOURS = {ARTERY: (255, 0, 0), VEIN: (0, 0, 255), CROSSING: (0, 255, 0), UNNAMED: (255, 255, 255)}


@dataclass(frozen=True)
class NamedVessels:
    """`codes` is of the input's size: 0, ARTERY, VEIN, CROSSING or UNNAMED.

    `source` is the mask that was named, and `thinned` its centreline, which the measures need too.
    """

    codes: np.ndarray
    source: np.ndarray | None = None
    thinned: ThinnedMask | None = None

    @property
    def mask(self) -> np.ndarray:
        return self.codes > 0

    @property
    def classes(self) -> np.ndarray:
        return self.codes

    def of_kind(self, code: int) -> np.ndarray:
        """Arteries or veins, with the crossings, which belong to both."""
        is_of_kind = np.isin(np.arange(256), (code, CROSSING))
        return cv2.LUT(self.codes, is_of_kind.view(np.uint8)).view(bool)

    def picture(self) -> np.ndarray:
        palette = np.zeros((256, 1, 3), np.uint8)
        palette[[*COLOURS], 0] = [*COLOURS.values()]
        return cv2.applyColorMap(self.codes, palette)

    def fitted_to(self, mask: np.ndarray) -> NamedVessels:
        """For a mask that was changed: each added pixel takes the nearest name."""
        if mask is self.source or np.array_equal(mask, self.mask):
            return self
        names = self.codes[self.mask][nearest(self.mask)] if self.mask.any() else np.uint8(UNNAMED)
        return NamedVessels(names * mask)


def name_vessels(mask: np.ndarray, found: ClassMap) -> NamedVessels:
    canvas = Canvas(found.view.fov)
    _, artery, vein = found.view_probabilities
    odds = np.log((artery + 1e-7) / (vein + 1e-7)).clip(-MOST_EVIDENCE, MOST_EVIDENCE)
    evidence = resize(odds, canvas.view.shape, cv2.INTER_LINEAR)
    line = (thinned := ThinnedMask.of(mask, canvas)).line
    crossings = np.zeros(canvas.view.shape, np.uint8)
    if len(line.path):
        junctions = find_junctions(line)
        votes = _vote(line, junctions, evidence)
        segment_at = np.zeros(canvas.view.shape, np.int32)
        segment_at.ravel()[line.pixels[line.path]] = line.segment + 1
        is_line = segment_at > 0
        # Squared, so that the vote settles a pixel in doubt and a sure one keeps its say. That
        # parts vessels which run side by side.
        evidence = evidence * abs(evidence) + votes[segment_at[is_line] - 1][nearest(is_line)]
        crossings = _settle_crossings(line, junctions, votes, evidence)
    return NamedVessels(_codes(mask, canvas, evidence, crossings), mask, thinned)


def _codes(
    mask: np.ndarray, canvas: Canvas, evidence: np.ndarray, crossings: np.ndarray
) -> np.ndarray:
    """In 8 bits and in place, since the frame may be large."""
    codes, size = np.zeros(mask.shape, np.uint8), canvas.view.box_shape[::-1]
    named = codes[canvas.fov.box]
    cv2.threshold(cv2.resize(crossings, size, named), 127, 1, cv2.THRESH_BINARY, named)
    crossed = np.flatnonzero(codes.view(bool))
    cv2.resize(cv2.convertScaleAbs(evidence.clip(-2, 2), alpha=60, beta=128), size, named)
    cv2.LUT(named, np.repeat(np.array([VEIN, ARTERY], np.uint8), 128), named)
    codes.ravel()[crossed] = CROSSING
    codes *= mask.view(np.uint8)
    return codes


def _vote(line: Centreline, junctions: list[Junction], evidence: np.ndarray) -> np.ndarray:
    """Each segment's evidence, drawn towards that of the segments which it continues."""
    links = [(0, 0, 0.0)]
    for junction in junctions:
        links += [(a.segment, b.segment, THROUGH_PULL) for a, b in junction.through]
        if len(junction.arms) == 3:
            for a, b in combinations(junction.arms, 2):
                links.append((a.segment, b.segment, FORK_PULL * max(0, a.straightness(b) + 0.3)))
    one, other, pulls = np.transpose(links)
    lengths = np.bincount(line.segment).astype(float)
    graph = coo_array((pulls, (one.astype(int), other.astype(int))), (len(lengths),) * 2)
    system = diags_array(lengths) + laplacian((graph + graph.T).tocsr())
    sums = np.bincount(line.segment, at(evidence, line.segments.points))
    return np.atleast_1d(spsolve(system.tocsc(), sums)).astype(np.float32)


def _settle_crossings(
    line: Centreline, junctions: list[Junction], votes: np.ndarray, evidence: np.ndarray
) -> np.ndarray:
    """Draw each vessel through its crossings in `evidence`; return where both kinds lie, as 255."""
    drawn = np.zeros((2, *evidence.shape), np.uint8)
    for one, other in (pair for each in junctions if each.through[1:] for pair in each.through):
        anchors = np.array([one.anchor, other.anchor])
        start, end = ((round(point.real), round(point.imag)) for point in anchors)
        kind = int(votes[one.segment] + votes[other.segment] < 0)
        cv2.line(
            drawn[kind], start, end, (255,), max(1, round(2 * at(line.depth, anchors).min() - 2))
        )
    evidence[drawn[0] > drawn[1]], evidence[drawn[1] > drawn[0]] = MOST_EVIDENCE, -MOST_EVIDENCE
    return drawn[0] & drawn[1]
