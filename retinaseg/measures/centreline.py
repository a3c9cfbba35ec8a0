"""A mask's centreline, as ordered segments between ends and junctions."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, depth_first_order
from skimage.morphology import skeletonize

# In steps along a segment.
SMOOTHING = 5
TIP = 10


@dataclass(frozen=True)
class Centreline:
    """`pixels` are the flat indices of all its points, in reading order; the rest index those.

    `path` lists the points of every segment in order, one segment after another, and `segment`
    numbers them. A segment that ends at a junction includes the junction's point.
    """

    pixels: np.ndarray
    points: np.ndarray
    degree: np.ndarray
    path: np.ndarray
    segment: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray) -> "Centreline":
        """`mask` is 0 or 1, with a clear border. Spurs from bumps in the outline are cut off."""
        raw = cls._trace(np.flatnonzero(skeletonize(mask.view(bool))), mask.shape[1])
        radius = cv2.distanceTransform(mask, cv2.DIST_L2, 3).ravel()[raw.pixels]
        first, last = raw.ends
        ends = raw.path[np.stack([first, last])]
        is_twig = (raw.degree[ends].min(0) == 1) & (raw.degree[ends].max(0) > 2)
        is_spur = is_twig & (last - first < radius[ends].max(0) + 4)
        keep = np.ones(len(raw.pixels), bool)
        keep[raw.path[is_spur[raw.segment]]] = False
        return cls._trace(raw.pixels[keep | (raw.degree > 2)], mask.shape[1])

    @classmethod
    def _trace(cls, pixels: np.ndarray, width: int) -> "Centreline":
        count = len(pixels)
        one, other = _links(pixels, width)
        degree = np.bincount(np.concatenate([one, other]), minlength=count)
        # Each link to a junction gets its own copy of it, so the graph falls apart into chains.
        nodes = np.concatenate([one, other])
        at_junction = degree[nodes] > 2
        original = np.concatenate([np.arange(count), nodes[at_junction]])
        nodes[at_junction] = np.arange(count, len(original))
        order, segment = _walk_chains(nodes.reshape(2, -1), len(original))
        points = np.column_stack(np.divmod(pixels, width)).astype(float)
        return cls(pixels, points, degree, original[order], segment)

    @cached_property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each segment starts and stops in `path`."""
        sizes = np.bincount(self.segment)
        return sizes.cumsum() - sizes, sizes.cumsum() - 1

    def clearance(self) -> np.ndarray:
        """For each place in `path`, the steps to its segment's nearer end."""
        first, last = self.ends
        place = np.arange(len(self.path))
        return np.minimum(place - first[self.segment], last[self.segment] - place)

    def averaged(self, values: np.ndarray, reach: int) -> np.ndarray:
        """A moving mean of (len(path), K) values, whose window narrows at a segment's ends."""
        place, half = np.arange(len(self.path)), np.minimum(self.clearance(), reach)
        sums = np.concatenate([np.zeros((1, values.shape[1])), values.cumsum(0)])
        return (sums[place + half + 1] - sums[place - half]) / (2 * half + 1)[:, None]

    @cached_property
    def course(self) -> np.ndarray:
        """The position of each place in `path`, with the grid's stairs smoothed out."""
        course = self.averaged(self.points[self.path], SMOOTHING)
        first, last = self.ends
        # Thinning hooks sideways in a blunt tip, so a free end is laid along its approach.
        for end, inward in ((first, 1), (last, -1)):
            tips = end[(self.degree[self.path[end]] == 1) & (last - first > 3 * TIP)]
            places = tips[:, None] + inward * np.arange(TIP)
            anchor = course[tips + inward * TIP][:, None]
            approach = anchor - course[tips + 2 * inward * TIP][:, None]
            along = ((course[places] - anchor) * approach).sum(2) / (approach**2).sum(2)
            course[places] = anchor + along[..., None] * approach
        return course

    def steps(self) -> np.ndarray:
        """The length that each place in `path` stands for."""
        gaps = np.hypot(*np.diff(self.course, axis=0).T) * (np.diff(self.segment) == 0)
        return (np.append(gaps, 0) + np.append(0, gaps))[: len(self.path)] / 2


def _links(pixels: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of neighbours. A diagonal counts only where no way leads round the corner."""
    index = np.full(pixels.max(initial=0) + width + 2, -1, np.int32)
    index[pixels] = np.arange(len(pixels))
    left, right, below = index[pixels - 1], index[pixels + 1], index[pixels + width]
    neighbours = np.stack(
        [
            right,
            below,
            np.where((left < 0) & (below < 0), index[pixels + width - 1], -1),
            np.where((right < 0) & (below < 0), index[pixels + width + 1], -1),
        ]
    )
    return np.nonzero(neighbours >= 0)[1], neighbours[neighbours >= 0]


def _walk_chains(links: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The nodes of every chain from one end to the other, and each node's chain."""

    def graph(pairs: np.ndarray) -> csr_array:
        return csr_array((np.ones(pairs.shape[1]), pairs.astype(np.int32)), (count + 1, count + 1))

    chain = connected_components(graph(links), directed=False)[1]
    degree = np.bincount(links.ravel(), minlength=count)
    # Lowest degree first: a chain starts at an end, and a ring anywhere.
    candidates = np.argsort(degree, kind="stable")[np.count_nonzero(degree == 0) :]
    starts = candidates[np.unique(chain[candidates], return_index=True)[1]]
    from_root = np.stack([np.full(len(starts), count), starts])
    order = depth_first_order(graph(np.hstack([links, from_root])), count, False, False)[1:]
    return order, np.cumsum(np.diff(chain[order], prepend=chain[order[:1]]) != 0)
