"""A decoded photograph."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np

from retinaseg.imaging.fov import FieldOfView, estimate_fov
from retinaseg.imaging.intensity import peak_of, stretch
from retinaseg.imaging.jpeg import reduction
from retinaseg.imaging.pixels import as_rgb, every
from retinaseg.imaging.reading import read_image, read_turned
from retinaseg.imaging.view import View, resize, shrunk

# A view may enlarge a reduced JPEG by this much, before the whole file is decoded for it.
MOST_ENLARGEMENT = 1.2


@dataclass(frozen=True)
class Photograph:
    """Upright RGB pixels at their own bit depth, and their field of view.

    Each of `decoded` stands for a square of `step` pixels: a large JPEG is decoded at a reduced
    size, and whole only if `pixels` are asked for. `orientation` is the EXIF turn that was applied.
    """

    decoded: np.ndarray
    fov: FieldOfView
    step: int = 1
    read_whole: Callable[[], np.ndarray] | None = None
    orientation: int = 1

    @classmethod
    def of(cls, image: ImageSource) -> Photograph:
        if isinstance(image, Photograph):
            return image
        if not isinstance(image, str | os.PathLike):
            return cls(pixels := as_rgb(np.asarray(image)), _fov_of(pixels))
        decoded, orientation, step = read_turned(path := Path(image), reduces=True)
        fov = estimate_fov(decoded).enlarged(step) if step > 1 else _fov_of(decoded)
        return cls(decoded, fov, step, partial(read_image, path) if step > 1 else None, orientation)

    @cached_property
    def pixels(self) -> np.ndarray:
        return self.read_whole() if self.read_whole else self.decoded

    def shown(self, view: View) -> np.ndarray:
        """8-bit RGB, with the brightest part of the retina at 255."""
        if self.step > 1 and view.zoom * self.step > MOST_ENLARGEMENT:
            return Photograph(self.pixels, self.fov).shown(view)
        return shrunk(self._stretched, view.shape)

    @cached_property
    def _stretched(self) -> np.ndarray:
        rows, columns = (slice(s.start // self.step, s.stop // self.step) for s in self.fov.box)
        crop = self.decoded[rows, columns]
        stride = max(1, max(crop.shape) // 256)
        sparse = crop[::stride, ::stride]
        corner = np.array([columns.start, rows.start])
        inside = self.fov.drawn(sparse.shape[:2], lambda p: (p / self.step - corner) / stride)
        # Clear of the rim, where a white surround would set the peak.
        inside = cv2.erode(inside, np.ones((7, 7)), borderValue=(0,))
        return stretch(crop, peak_of(sparse[inside > 0] if inside.any() else sparse.reshape(-1, 3)))


def _fov_of(pixels: np.ndarray) -> FieldOfView:
    """At the size to which a JPEG would be reduced, so that every format gives one outline."""
    height, width = shape = pixels.shape[:2]
    if (step := reduction(shape)) == 1:
        return estimate_fov(pixels)
    levels = stretch(pixels, peak_of(every(4 * step, pixels).reshape(-1, 3)))
    return estimate_fov(resize(levels, (height // step, width // step))).enlarged(step)


ImageSource = str | os.PathLike[str] | np.ndarray | Photograph
