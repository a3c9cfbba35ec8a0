"""Pictures for people. All are cut to the FOV and black outside it, where cameras write names."""

from dataclasses import replace

import cv2
import numpy as np

from retinaseg.imaging.view import resize
from retinaseg.inference.result import Prepared

LONGEST_SIDE = 1024
VESSEL_COLOUR = (0, 255, 255)


def preview(prepared: Prepared, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The photograph, and the mask from 0 to 255, at a size to look at."""
    view = prepared.view
    zoom = min(1, LONGEST_SIDE / max(view.shape))
    shape = tuple(max(1, round(side * zoom)) for side in view.shape)
    # Without the notch, in case it is lettering that touches the rim.
    inside = replace(view, fov=replace(view.fov, notch=None)).inside()
    photograph = cv2.copyTo(prepared.photograph, inside)
    return resize(photograph, shape), resize(view.share(mask), shape)


def overlay(photograph: np.ndarray, vessels: np.ndarray) -> np.ndarray:
    tinted = cv2.transform(
        photograph, np.column_stack([np.eye(3), VESSEL_COLOUR]) * (0.3, 0.3, 0.3, 0.7)
    )
    return cv2.copyTo(tinted, (vessels > 127).view(np.uint8), photograph.copy())
