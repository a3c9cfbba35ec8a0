"""What goes into a network and what comes out, without torch."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from retinaseg.imaging.files import as_rgb, read_image
from retinaseg.imaging.fov import estimate_fov
from retinaseg.imaging.preprocess import is_grey, preprocess
from retinaseg.imaging.view import View
from retinaseg.inference.settings import Settings

Photograph = str | os.PathLike[str] | np.ndarray


@dataclass(frozen=True)
class Prepared:
    """A photograph at the network's scale: as 8-bit RGB, and as the input (1, C, H, W)."""

    view: View
    photograph: np.ndarray
    batch: np.ndarray


def prepare(image: Photograph, settings: Settings) -> Prepared:
    is_path = isinstance(image, str | os.PathLike)
    pixels = read_image(Path(image)) if is_path else as_rgb(np.asarray(image))  # type: ignore[arg-type]
    fov = estimate_fov(pixels)
    diameter = fov.diameter
    view = View(fov, settings.working_diameter(diameter) / diameter, settings.odds(diameter))
    photograph, inside = view.photograph(pixels), view.inside()
    planes = preprocess(photograph, inside, settings.preprocessing)
    # Vessels are faint in red. A grey photograph's copy of green there would make them look wider.
    if settings.red_in_grey != 1 and is_grey(photograph, inside):
        planes[..., 0] *= settings.red_in_grey
    return Prepared(view, photograph, planes.transpose(2, 0, 1)[None])


@dataclass(frozen=True)
class Segmentation:
    """`probability`, `mask` and `fov` are arrays of the input's size, made when first read."""

    view: View
    view_probability: np.ndarray
    threshold: float
    view_votes: np.ndarray | None = None

    @cached_property
    def probability(self) -> np.ndarray:
        """Of vessel, float32 from 0 to 1; 0 outside the field of view."""
        return self.view.restore(self.view_probability)

    @cached_property
    def mask(self) -> np.ndarray:
        """True on vessels."""
        if self.view_votes is not None:
            return self.view.restore(self.view_votes) > 0.5
        return self.probability > self.threshold

    @cached_property
    def fov(self) -> np.ndarray:
        """True inside the field of view."""
        return self.view.fov.mask()
