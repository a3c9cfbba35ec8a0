"""A photograph cut to its field of view and brought to a model's scale, and the way back."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from retinaseg.imaging.fov import FieldOfView


def resize(image: np.ndarray, shape: tuple[int, ...], enlarge: int = cv2.INTER_CUBIC) -> np.ndarray:
    if image.shape[:2] == shape[:2]:
        return image
    method = cv2.INTER_AREA if shape[0] < image.shape[0] else enlarge
    return cv2.resize(image, (shape[1], shape[0]), interpolation=method)


def shrunk(image: np.ndarray, shape: tuple[int, ...], enlarge: int = cv2.INTER_CUBIC) -> np.ndarray:
    """`resize`, much faster for a large image: halving costs next to nothing."""
    while len(image) >= 3 * shape[0]:
        height, width = (side // 2 for side in image.shape[:2])
        # An odd line is dropped only where that moves nothing by a visible share of a pixel.
        is_even = (2 * height, 2 * width) == image.shape[:2]
        if not (width and (is_even or len(image) >= 5 * shape[0])):
            break
        image = resize(image[: 2 * height, : 2 * width], (height, width))
    return resize(image, shape, enlarge)


@dataclass(frozen=True)
class View:
    """The geometry between a frame and the pixels that a network sees."""

    fov: FieldOfView
    zoom: float

    @classmethod
    def within(cls, fov: FieldOfView, diameters: tuple[float, float]) -> View:
        """The least change of scale that puts the FOV's diameter in the range."""
        return cls(fov, float(np.clip(fov.diameter, *diameters)) / fov.diameter)

    @property
    def box_shape(self) -> tuple[int, int]:
        rows, columns = self.fov.box
        return rows.stop - rows.start, columns.stop - columns.start

    @cached_property
    def shape(self) -> tuple[int, int]:
        height, width = self.box_shape
        return max(1, round(height * self.zoom)), max(1, round(width * self.zoom))

    def inside(self) -> np.ndarray:
        """The FOV in the view, as 0 or 1."""
        return self._inside

    @cached_property
    def _inside(self) -> np.ndarray:
        return self.fov.drawn(self.shape, self.in_view)

    def _placing(self) -> tuple[tuple[int, int], np.ndarray]:
        rows, columns = self.fov.box
        return (columns.start, rows.start), np.divide(self.shape, self.box_shape)[::-1]

    def in_view(self, points: np.ndarray) -> np.ndarray:
        """Where points (x, y) of the frame lie in the view."""
        corner, zooms = self._placing()
        return (points - corner + 0.5) * zooms - 0.5

    def in_frame(self, points: np.ndarray) -> np.ndarray:
        corner, zooms = self._placing()
        return (points + 0.5) / zooms - 0.5 + corner

    def share(self, mask: np.ndarray) -> np.ndarray:
        """How much of each of the view's pixels a mask of the frame covers, 0 to 255."""
        return shrunk(mask[self.fov.box].view(np.uint8) * 255, self.shape, cv2.INTER_LINEAR)

    def restore(self, probability: np.ndarray) -> np.ndarray:
        """A map of the view in the frame, 0 outside the FOV."""
        frame = np.zeros(self.fov.shape, np.float32)
        box = self.fov.box
        # Sampled, not averaged: a mean would take the thinnest vessels out of a coarse frame.
        size = self.box_shape[::-1]
        restored = cv2.resize(probability, size, interpolation=cv2.INTER_CUBIC).clip(0, 1)
        np.multiply(restored, self.fov.mask()[box], out=frame[box])
        return frame

    @property
    def is_coarse(self) -> bool:
        return self.zoom < 0.5

    def restore_above(self, probability: np.ndarray, threshold: float) -> np.ndarray:
        """Where `restore` passes the threshold, worked out in bytes. For a coarse view."""
        frame = np.zeros(self.fov.shape, np.uint8)
        gain = 126 / max(threshold, 1 - threshold)
        levels = cv2.convertScaleAbs(probability, alpha=gain, beta=127.5 - gain * threshold)
        # All in place, since the frame may be large.
        cv2.resize(levels, self.box_shape[::-1], frame[self.fov.box], interpolation=cv2.INTER_CUBIC)
        above = cv2.threshold(frame, 127, 1, cv2.THRESH_BINARY, frame)[1].view(bool)
        above &= self.fov.mask()
        return above
