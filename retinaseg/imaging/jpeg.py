"""JPEG, through a decoder that refuses lost bytes where others paint over them."""

import numpy as np
import simplejpeg

from retinaseg.errors import UnreadableImage
from retinaseg.imaging.limits import check_size

# No reduction leaves fewer lines than this, about what the shipped networks read.
LEAST_SIDE = 880


def reduction(shape: tuple[int, ...]) -> int:
    """By how much a frame may be reduced. Both sides must divide, or a turned one would shift."""
    fits = (n for n in (8, 4, 2) if min(shape) >= n * LEAST_SIDE and not np.mod(shape, n).any())
    return next(fits, 1)


def decode_jpeg(content: bytes, reduces: bool = False) -> tuple[np.ndarray, int]:
    """The pixels, and the factor by which they are reduced."""
    try:
        height, width, *_ = simplejpeg.decode_jpeg_header(content, strict=False)
        check_size(width, height)
        step = reduction((height, width)) if reduces else 1
        least = {"min_height": height // step, "min_width": width // step}
        return simplejpeg.decode_jpeg(content, strict=True, **least), step
    except ValueError as error:
        if "unsupported" in str(error).lower():
            raise UnreadableImage(f"a kind of JPEG that is not supported ({error})") from None
        raise UnreadableImage(f"the JPEG data is truncated or damaged ({error})") from None
