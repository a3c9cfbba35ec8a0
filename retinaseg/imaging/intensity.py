"""One intensity scale for every bit depth."""

import cv2
import numpy as np

from retinaseg.imaging.masks import brightest_channel


def stretch(image: np.ndarray, peak: float) -> np.ndarray:
    """Map 0..peak to 8 bits, so that an exact multiple of an image gives the same pixels."""

    def rescale(values: np.ndarray) -> np.ndarray:
        # The offset settles exact halves the same way whatever the type's rounding.
        return np.clip(values * (255 / (peak or 1)) + 0.5005, 0, 255).astype(np.uint8)

    if image.dtype == np.uint8:
        return cv2.LUT(image, rescale(np.arange(256)))
    if image.dtype == np.uint16:
        return rescale(np.arange(65536))[image]
    return rescale(image)


def to_16_bits(probability: np.ndarray) -> np.ndarray:
    return np.rint(probability * np.float32(65535)).astype(np.uint16)


def peak_of(pixels: np.ndarray) -> float:
    """The brightest value, leaving out hot pixels far above the rest. `pixels` is (N, 3)."""
    levels = brightest_channel(pixels[None]).ravel()
    sample = levels[:: 1 + len(levels) // 10_000]
    ceiling = 2 * float(np.partition(sample, rank := int(0.995 * len(sample)))[rank])
    peak = float(levels.max())
    return peak if peak <= ceiling else float(levels[levels <= ceiling].max(initial=0) or peak)
