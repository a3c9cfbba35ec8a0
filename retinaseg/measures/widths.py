"""Each vessel pixel's width, and vessel types by width."""

from collections.abc import Sequence

import cv2
import numpy as np
from skimage.morphology import skeletonize

from retinaseg.imaging.masks import nearest

# Between thin, middle and wide, in pixels at DRIVE's scale: those of Wu, Xia and Zhang.
PAPER_THRESHOLDS = (3.0, 5.0)


def vessel_widths(label: np.ndarray) -> np.ndarray:
    """At each vessel pixel, twice the distance to background of the nearest centreline pixel."""
    centreline = skeletonize(label)
    if not centreline.any():
        return np.zeros(label.shape, np.float32)
    radius = cv2.distanceTransform(label.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return 2 * radius[centreline][nearest(centreline)] * label


def vessel_types(widths: np.ndarray, thresholds: Sequence[float]) -> np.ndarray:
    """0 for background, then 1 for the thinnest type upwards.

    As in the paper, a width equal to a threshold belongs to the middle: capillaries are under
    the first threshold, and wide vessels over the last.
    """
    types = (widths > 0).astype(np.uint8)
    for index, threshold in enumerate(thresholds):
        types += widths >= threshold if index == 0 else widths > threshold
    return types
