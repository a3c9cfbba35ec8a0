"""Decoded numbers as upright RGB."""

import numpy as np

from retinaseg.errors import UnreadableImage
from retinaseg.imaging.limits import check_size

# For each EXIF or TIFF orientation: whether to transpose, and then the axes to flip.
TURNS = {2: (0, (1,)), 3: (0, (0, 1)), 4: (0, (0,))}
TURNS |= {5: (1, ()), 6: (1, (1,)), 7: (1, (0, 1)), 8: (1, (0,))}


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    transposes, axes = TURNS.get(orientation, (0, ()))
    return np.flip(pixels.swapaxes(0, 1) if transposes else pixels, axes)


def as_rgb(array: np.ndarray) -> np.ndarray:
    """Accept a grey, RGB or RGBA array of any numeric type, and give (H, W, 3)."""
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4) or array.dtype.kind not in "uif":
        raise UnreadableImage(
            "expected numbers of shape (height, width) or (height, width, 3) in RGB order, "
            f"not {array.dtype} of shape {array.shape}"
        )
    height, width, channels = array.shape
    check_size(width, height)
    if array.dtype not in (np.uint8, np.uint16):
        array = array.astype(np.float32)
        if not np.isfinite(array).all():
            raise UnreadableImage("the pixel values include NaN or infinity")
    if channels == 4:
        return on_black(array[..., :3], array[..., 3])
    return np.ascontiguousarray(array.repeat(3, 2) if channels == 1 else array)


def on_black(pixels: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """What was erased to transparency, such as a name, must not come back."""
    opaque = alpha.max() or 1
    faded = alpha < opaque
    pixels = np.array(pixels, order="C")
    pixels[faded] = pixels[faded] * (alpha[faded, None] / np.float32(opaque))
    return pixels


def every(step: int, image: np.ndarray) -> np.ndarray:
    """A copy of `image[::step, ::step]`, which NumPy would make a byte at a time."""
    return image[::step].take(np.arange(0, image.shape[1], step), 1)
