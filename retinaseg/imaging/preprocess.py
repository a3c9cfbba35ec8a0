"""From 8-bit RGB and its field of view to a network's input: float32 (H, W, C), 0 outside."""

from typing import Literal

import cv2
import numpy as np

Preprocessing = Literal["relative", "red_green", "clahe", "colour"]
CHANNELS: dict[Preprocessing, int] = {"relative": 4, "red_green": 3, "clahe": 1, "colour": 3}


def preprocess(image: np.ndarray, inside: np.ndarray, method: Preprocessing) -> np.ndarray:
    # The outermost pixels are mixed with the surround, whose colour must not matter.
    core = cv2.erode(inside, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
    if not core[::3, ::3].any():
        return np.zeros((*inside.shape, CHANNELS[method]), np.float32)
    if method == "colour":
        return colour(image, core)
    # Blue differs most between cameras: in some, vessels are brighter than the retina.
    return clahe(image, core) if method == "clahe" else relative(image, core, CHANNELS[method])


def relative(image: np.ndarray, inside: np.ndarray, channels: int) -> np.ndarray:
    """Colours against their backgrounds, in units of nearby contrast; the last plane is green."""
    level = _median_inside(image[..., 1], inside) + 1
    planes = image if channels == 3 else cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
    pixels = cv2.copyTo(planes, inside).astype(np.float32)
    background = _blur_inside(pixels, inside, 1 / 50)
    contrast = cv2.subtract(pixels, background)
    background += 0.15 * level
    contrast = cv2.divide(contrast, background, contrast)

    # A median, and a cap before the blur, keep bright lesions from setting the unit.
    strength = np.abs(contrast[..., 1])
    typical = _median_inside(strength, inside) + 0.002
    nearby = _blur_inside(np.minimum(strength, 4 * typical) * inside, inside, 1 / 20)
    gain = inside / (12 * np.sqrt(typical * (nearby + 0.002)))
    contrast = cv2.multiply(contrast, cv2.merge([gain] * channels), contrast)
    contrast[..., -1] = pixels[..., 1] * (0.3 / level)
    np.tanh(contrast, out=contrast)
    contrast *= 3
    return contrast


def clahe(image: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """CAS's: grey, contrast-limited adaptive histogram equalisation, gamma 1.2; standardised."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    grey[inside == 0] = _median_inside(grey, inside)
    equalised = cv2.createCLAHE(2.0, (8, 8)).apply(grey)
    corrected = cv2.LUT(equalised, np.linspace(0, 1, 256, dtype=np.float32) ** (1 / 1.2))
    mean, deviation = (value.item() for value in cv2.meanStdDev(corrected, mask=inside))
    return ((corrected - mean) / (deviation + 1e-3) * inside)[..., None]


def colour(image: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Plain RGB, as a pretrained encoder expects, with half of its mean colour taken off."""
    mean = np.array(cv2.mean(image, inside)[:3], np.float32)
    centred = image - (mean + mean.mean()) / 2
    return cv2.copyTo(centred * (4 / (mean.mean() + 10)), inside)


def _median_inside(plane: np.ndarray, inside: np.ndarray) -> float:
    return float(np.median(plane[::3, ::3][inside[::3, ::3] > 0]))


def _blur_inside(masked: np.ndarray, inside: np.ndarray, width: float) -> np.ndarray:
    """A Gaussian mean over the FOV alone. Sigma is `width` times the longer side."""
    size = inside.shape[::-1]
    # The blur is wide, so a coarse grid of two points a sigma holds it.
    coarse = tuple(max(1, round(2 / width * side / max(size))) for side in size)

    def blur(planes: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(cv2.resize(planes, coarse, interpolation=cv2.INTER_AREA), (0, 0), 2)

    weight = blur(inside.astype(np.float32)) + 1e-6
    return cv2.resize(blur(masked) / (weight[..., None] if masked.ndim == 3 else weight), size)
