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
    """A photograph at the network's scale: as 8-bit RGB, and as the input (1, C, H, W)."""

    view: View
    photograph: np.ndarray
    batch: np.ndarray


def prepare(image: ImageSource, settings: Settings) -> Prepared:
    decoded = Photograph.of(image)
    view = View.within(decoded.fov, settings.fov_diameter)
    photograph, inside = view.photograph(decoded.pixels), view.inside()
    planes = preprocess(photograph, inside, settings.preprocessing)
    return Prepared(view, photograph, planes.transpose(2, 0, 1)[None])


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
        _, pieces, statistics, _ = cv2.connectedComponentsWithStats(found)
        is_large = statistics[:, cv2.CC_STAT_AREA] >= self.least_piece
        kept = found & is_large.view(np.uint8)[pieces]
        # All the rest is lowered, or resampling would lift what is just under the threshold.
        lowered = np.minimum(self.view_probability, self.threshold) * np.float32(0.7)
        return cv2.copyTo(self.view_probability, cv2.dilate(kept, np.ones((5, 5))), lowered)

    @cached_property
    def probability(self) -> np.ndarray:
        """Float32 from 0 to 1; 0 outside the field of view."""
        return self.view.restore(self.cleaned)

    @cached_property
    def mask(self) -> np.ndarray:
        """True on the target, such as vessels."""
        return self.probability > self.threshold

    @cached_property
    def uncertainty(self) -> float:
        """One minus the Dice that the probabilities themselves expect."""
        probability = self.view_probability * self.view.inside()
        found = probability > self.threshold
        return 1 - float(2 * probability[found].sum() / (probability.sum() + found.sum() + 1e-6))

    @cached_property
    def fov(self) -> np.ndarray:
        """True inside the field of view."""
        return self.view.fov.mask()
