"""A mask's centreline, as ordered segments between ends and junctions."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, depth_first_order

from retinaseg.anatomy.canvas import Canvas, solid
from retinaseg.anatomy.curves import Curves
from retinaseg.anatomy.thinning import thinned


@dataclass(frozen=True)
class Centreline:
    """`pixels` are the flat indices of all its points, in reading order; the rest index those.

    `path` lists the points of every segment in order, one segment after another, and `segment`
    numbers them. A segment that ends at a junction includes the junction's point. `depth` is the
    mask's distance transform.
    """

    depth: np.ndarray
    pixels: np.ndarray
    degree: np.ndarray
    path: np.ndarray
    segment: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray) -> Centreline:
        """`mask` is 0 or 1, with a clear border. Spurs from bumps in the outline are cut off."""
        depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
        raw = cls._trace(depth, thinned(mask))
        first, last = raw.segments.ends
        ends = raw.path[np.stack([first, last])]
        is_twig = (raw.degree[ends].min(0) == 1) & (raw.degree[ends].max(0) > 2)
        is_spur = is_twig & (last - first < raw.radii[ends].max(0) + 4)
        kept = np.ones(len(raw.pixels), bool)
        kept[raw.path[is_spur[raw.segment]]] = False
        return raw.only(kept | (raw.degree > 2))

    def only(self, kept: np.ndarray) -> Centreline:
        return self._trace(self.depth, self.pixels[kept])

    @classmethod
    def _trace(cls, depth: np.ndarray, pixels: np.ndarray) -> Centreline:
        count = len(pixels)
        nodes = np.concatenate(_links(pixels, depth.shape[1]))
        degree = np.bincount(nodes, minlength=count)
        # Each link to a junction gets its own copy of it, so the graph falls apart into chains.
        at_junction = degree[nodes] > 2
        original = np.concatenate([np.arange(count), nodes[at_junction]])
        nodes[at_junction] = np.arange(count, len(original))
        order, segment = _walk_chains(nodes.reshape(2, -1), len(original))
        return cls(depth, pixels, degree, original[order], segment)

    @cached_property
    def points(self) -> np.ndarray:
        rows, columns = np.divmod(self.pixels, self.depth.shape[1])
        return columns + 1j * rows

    @cached_property
    def radii(self) -> np.ndarray:
        return self.depth.ravel()[self.pixels]

    @cached_property
    def segments(self) -> Curves:
        return Curves(self.points[self.path], self.segment)


@dataclass(frozen=True)
class ThinnedMask:
    """A mask on the canvas, as `coverage` from 0 to 255, thinned when first asked."""

    coverage: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray, canvas: Canvas) -> ThinnedMask:
        return cls(canvas.view.share(mask))

    @cached_property
    def line(self) -> Centreline:
        return Centreline.of(solid(self.coverage))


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
