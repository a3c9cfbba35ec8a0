"""The class of a patch, by the width of its vessels, and where each class lies in the images."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from retinaseg.cas.routing import PATCH
from retinaseg.data.pool import TrainingImage
from retinaseg.errors import UserError
from retinaseg.measures.widths import PAPER_THRESHOLDS, vessel_types, vessel_widths

# A rarer class has too few different patches to train a U-Net on.
LEAST_SHARE = 0.002


def class_names(classes: int) -> list[str]:
    inner = ["middle"] if classes == 3 else ["thin middle", "wide middle"][: classes - 2]
    return ["all"] if classes == 1 else ["capillary", *inner, "wide"]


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


@dataclass(frozen=True)
class PatchClasses:
    """For each image its vessel `types`, and the flat indices of each class's patch `centres`."""

    thresholds: list[float]
    shares: list[float]
    types: dict[TrainingImage, np.ndarray]
    centres: dict[TrainingImage, list[np.ndarray]]


def find_classes(
    images: list[TrainingImage], classes: int, thresholds: Sequence[float] | None
) -> PatchClasses:
    widths = [vessel_widths(image.vessels > 127) for image in images]
    if thresholds is None:
        everywhere = np.concatenate([plane[plane > 0] for plane in widths])
        thresholds = PAPER_THRESHOLDS if classes == 3 else quantile_thresholds(everywhere, classes)
    thresholds = sorted(map(float, thresholds))
    if len(thresholds) != classes - 1:
        raise UserError(
            f"{classes} classes take {classes - 1} width thresholds, not {thresholds}. "
            "Change --model.width_thresholds, or set it to null."
        )
    types, centres = {}, {}
    for image, plane in zip(images, widths, strict=True):
        types[image] = vessel_types(plane, thresholds)
        found = np.where(image.region > 127, class_map(types[image], classes), -1)
        centres[image] = [np.flatnonzero(found == kind).astype(np.int32) for kind in range(classes)]
    counts = np.sum([[*map(len, each)] for each in centres.values()], 0)
    shares = (counts / counts.sum()).tolist()
    for name, share in zip(class_names(classes), shares, strict=True):
        if share < LEAST_SHARE:
            raise UserError(
                f"With the width thresholds {thresholds}, the class '{name}' is empty "
                f"({share:.2%} of patches). Change --model.width_thresholds or --model.classes."
            )
    return PatchClasses(thresholds, shares, types, centres)
