"""Give training images their vessel types, and count the patches of each class."""

from collections.abc import Sequence

import cv2
import numpy as np

from retinaseg.data.patches import TrainingImage
from retinaseg.data.widths import (
    PAPER_THRESHOLDS,
    quantile_thresholds,
    vessel_types,
    vessel_widths,
)
from retinaseg.errors import UserError
from retinaseg.inference.cas import PATCH

# A rarer class has too few different patches to train a U-Net on.
LEAST_SHARE = 0.002


def class_names(classes: int) -> list[str]:
    inner = ["middle"] if classes == 3 else ["thin middle", "wide middle"][: classes - 2]
    return ["all"] if classes == 1 else ["capillary", *inner, "wide"]


def class_map(types: np.ndarray, classes: int) -> np.ndarray:
    """The class of the upright patch centred on each pixel."""
    counts = [
        cv2.boxFilter(
            (types == kind).view(np.uint8),
            cv2.CV_32S,
            (PATCH, PATCH),
            normalize=False,
            borderType=cv2.BORDER_CONSTANT,
        )
        for kind in range(1, classes + 1)
    ]
    return np.argmax(counts, 0)


def assign_types(
    images: list[TrainingImage], classes: int, thresholds: Sequence[float] | None
) -> tuple[list[float], list[float]]:
    """Set each image's `types`. Returns the thresholds used and each class's share of patches."""
    widths = [vessel_widths(image.label > 127) for image in images]
    if thresholds is None:
        everywhere = np.concatenate([plane[plane > 0] for plane in widths])
        thresholds = PAPER_THRESHOLDS if classes == 3 else quantile_thresholds(everywhere, classes)
    thresholds = sorted(map(float, thresholds))
    if len(thresholds) != classes - 1:
        raise UserError(
            f"{classes} classes take {classes - 1} width thresholds, not {thresholds}. "
            "Change --model.width_thresholds, or set it to null."
        )
    counts = np.zeros(classes)
    for image, plane in zip(images, widths, strict=True):
        image.types = vessel_types(plane, thresholds)
        found = np.where(image.region > 127, class_map(image.types, classes), -1)
        image.class_centres = [np.flatnonzero(found == kind) for kind in range(classes)]
        counts += [len(centres) for centres in image.class_centres]
    shares = (counts / counts.sum()).tolist()
    for name, share in zip(class_names(classes), shares, strict=True):
        if share < LEAST_SHARE:
            raise UserError(
                f"With the width thresholds {thresholds}, the class '{name}' is empty "
                f"({share:.2%} of patches). Change --model.width_thresholds or --model.classes."
            )
    return thresholds, shares
