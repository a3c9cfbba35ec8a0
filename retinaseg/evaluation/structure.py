"""Scores of the tree's shape: centrelines, connectivity, and sensitivity by width."""

import cv2
import numpy as np
from skimage.morphology import skeletonize

from retinaseg.data.samples import Case
from retinaseg.evaluation.metrics import ratio
from retinaseg.imaging.view import View
from retinaseg.measures.widths import PAPER_THRESHOLDS, vessel_types, vessel_widths
from retinaseg.targets import VESSELS

LARGEST_DIAMETER = 1024
# Widths are judged as if the FOV had DRIVE's diameter, which CAS's thresholds belong to.
WIDTH_DIAMETER = 540
WIDTHS = ("thin", "middle", "wide")


class Reference:
    """A label's structure inside the FOV, against which masks are tallied."""

    def __init__(self, case: Case) -> None:
        fov = case.photograph.fov
        self.region, self.view = case.region, View.within(fov, (0, LARGEST_DIAMETER))
        self.label = self._in_view(case.labels[VESSELS])
        self.centreline = skeletonize(self.label)
        zoom = WIDTH_DIAMETER / (fov.diameter * self.view.zoom)
        self.types = vessel_types(vessel_widths(self.label) * zoom, PAPER_THRESHOLDS)

    def _in_view(self, mask: np.ndarray) -> np.ndarray:
        return self.view.share(mask & self.region) > 127

    def tally(self, mask: np.ndarray) -> np.ndarray:
        """Pairs of a part and its whole, (6, 2), for `structure_scores`."""
        mask = self._in_view(mask)
        pieces = [cv2.connectedComponents(each.view(np.uint8))[0] for each in (mask, self.label)]
        hits = [self.label[skeletonize(mask)], mask[self.centreline]]
        hits += [mask[self.types == kind + 1] for kind in range(len(WIDTHS))]
        return np.array([(abs(pieces[0] - pieces[1]), 1), *((hit.sum(), hit.size) for hit in hits)])


def structure_scores(tallies: np.ndarray) -> dict[str, np.ndarray]:
    error, precision, recall, *by_width = np.moveaxis(
        ratio(tallies[..., 0], tallies[..., 1]), -1, 0
    )
    return {
        "cl_dice": ratio(2 * precision * recall, precision + recall),
        "connectivity_error": error,
        **{f"sensitivity_{name}": value for name, value in zip(WIDTHS, by_width, strict=True)},
    }
