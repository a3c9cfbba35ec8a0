"""JPEG, through a decoder that refuses lost bytes where others paint over them."""

import numpy as np
import simplejpeg

from retinaseg.errors import UnreadableImage
from retinaseg.imaging.limits import check_size


def decode_jpeg(content: bytes) -> np.ndarray:
    try:
        height, width, *_ = simplejpeg.decode_jpeg_header(content, strict=False)
        check_size(width, height)
        return simplejpeg.decode_jpeg(content, strict=True)
    except ValueError as error:
        if "unsupported" in str(error).lower():
            raise UnreadableImage(f"a kind of JPEG that is not supported ({error})") from None
        raise UnreadableImage(f"the JPEG data is truncated or damaged ({error})") from None
