"""CAS's vessel types, by width, and the class of a patch."""

from collections.abc import Sequence

import cv2
import numpy as np
from skimage.morphology import skeletonize

PAPER_THRESHOLDS = (3.0, 5.0)


def vessel_widths(label: np.ndarray) -> np.ndarray:
    """At each vessel pixel, twice the distance to background of the nearest centreline pixel."""
    centreline = skeletonize(label)
    if not centreline.any():
        return np.zeros(label.shape, np.float32)
    radius = cv2.distanceTransform(label.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    # Labels count the centreline's pixels in reading order, from 1.
    nearest = cv2.distanceTransformWithLabels(
        (~centreline).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )[1]
    return 2 * radius[centreline][nearest - 1] * label


def vessel_types(widths: np.ndarray, thresholds: Sequence[float]) -> np.ndarray:
    """0 for background, then 1 for the thinnest type upwards.

    As in the paper, a width equal to a threshold belongs to the middle: capillaries are under
    the first threshold, and wide vessels over the last.
    """
    types = (widths > 0).astype(np.uint8)
    for index, threshold in enumerate(thresholds):
        types += widths >= threshold if index == 0 else widths > threshold
    return types


def patch_class(types: np.ndarray) -> int:
    """The majority type, from 0. A tie goes to the thinner, and an empty patch to the thinnest."""
    return int(np.bincount(types.ravel(), minlength=2)[1:].argmax())


def quantile_thresholds(widths: np.ndarray, classes: int) -> list[float]:
    """Cuts between the widths that occur, as near as they allow to equal shares of pixels."""
    values, counts = np.unique(widths[widths > 0], return_counts=True)
    cuts = dict(zip((values[:-1] + values[1:]) / 2, np.cumsum(counts) / counts.sum(), strict=False))
    thresholds = []
    for index in range(1, classes):
        nearest = min(
            cuts, key=lambda cut: abs(cuts[cut] - index / classes), default=values[-1] + 1
        )
        cuts.pop(nearest, None)
        thresholds.append(round(float(nearest), 2))
    return sorted(thresholds)
