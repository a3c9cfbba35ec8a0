"""A decoded photograph."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from retinaseg.imaging.fov import FieldOfView, estimate_fov
from retinaseg.imaging.pixels import as_rgb
from retinaseg.imaging.reading import read_image


@dataclass(frozen=True)
class Photograph:
    """Upright RGB pixels at their own bit depth, and their field of view."""

    pixels: np.ndarray
    fov: FieldOfView

    @classmethod
    def of(cls, image: "ImageSource") -> "Photograph":
        if isinstance(image, Photograph):
            return image
        is_path = isinstance(image, str | os.PathLike)
        pixels = read_image(Path(image)) if is_path else as_rgb(np.asarray(image))  # type: ignore[arg-type]
        return cls(pixels, estimate_fov(pixels))


ImageSource = str | os.PathLike[str] | np.ndarray | Photograph
