"""A photograph prepared for a network, and the segmentation that results. Without torch."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from retinaseg.imaging.photograph import ImageSource, Photograph
from retinaseg.imaging.preprocess import preprocess
from retinaseg.imaging.view import View
from retinaseg.inference.settings import Settings


@dataclass(frozen=True)
class Prepared:
    """A photograph at the network's scale, as its input (1, C, H, W)."""

    view: View
    batch: np.ndarray


def prepare(image: ImageSource, settings: Settings) -> Prepared:
    decoded = Photograph.of(image)
    view = View.within(decoded.fov, settings.fov_diameter)
    photograph, inside = decoded.shown(view), view.inside()
    planes = preprocess(photograph, inside, settings.preprocessing)
    # With a true stride for the batch, torch sees that this is channels-last, and keeps it so.
    return Prepared(view, planes.reshape(1, *planes.shape).transpose(0, 3, 1, 2))


@dataclass(frozen=True)
class Segmentation:
    """`probability`, `mask` and `fov` are arrays of the input's size, made when first read."""

    view: View
    view_probability: np.ndarray
    threshold: float
    least_piece: int = 0

    @cached_property
    def cleaned(self) -> np.ndarray:
        """`view_probability`, with pieces under `least_piece` pixels put below the threshold."""
        if not self.least_piece:
            return self.view_probability
        found = (self.view_probability > self.threshold).view(np.uint8) & self.view.inside()
        places = np.flatnonzero(found.view(bool))
        pieces: np.ndarray = cv2.connectedComponents(found)[1].ravel()[places]
        found.ravel()[places[np.bincount(pieces)[pieces] < self.least_piece]] = 0
        # All the rest is lowered, or resampling would lift what is just under the threshold.
        lowered = np.minimum(self.view_probability, self.threshold) * np.float32(0.7)
        return cv2.copyTo(self.view_probability, cv2.dilate(found, np.ones((5, 5))), lowered)

    @cached_property
    def probability(self) -> np.ndarray:
        """Float32 from 0 to 1; 0 outside the field of view."""
        probability = self.view.restore(self.cleaned)
        if self.view.is_coarse:
            # Rounding puts a few pixels at an edge on the other side of the mask's.
            astray = (probability > self.threshold) != self.mask
            probability[astray] = self.threshold + np.where(self.mask[astray], 1e-4, -1e-4)
        return probability

    @cached_property
    def mask(self) -> np.ndarray:
        """True on the target, such as vessels."""
        if self.view.is_coarse:
            return self.view.restore_above(self.cleaned, self.threshold)
        return self.probability > self.threshold

    @cached_property
    def uncertainty(self) -> float:
        """One minus the Dice that the probabilities themselves expect."""
        probability = cv2.copyTo(self.view_probability, self.view.inside())
        found = probability[probability > self.threshold]
        return 1 - float(2 * found.sum() / (probability.sum() + len(found) + 1e-6))

    @cached_property
    def fov(self) -> np.ndarray:
        """True inside the field of view."""
        return self.view.fov.mask()
