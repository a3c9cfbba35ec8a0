"""The sizes of image that are accepted."""

from retinaseg.errors import UnreadableImage

MAX_PIXELS = 100_000_000
MAX_BYTES = 2_000_000_000
MIN_SIDE = 16
TOO_LARGE = f"past the limit of {MAX_PIXELS // 10**6} megapixels"


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnreadableImage(f"{width}×{height} pixels is {TOO_LARGE}")
    if min(width, height) < MIN_SIDE:
        raise UnreadableImage(f"{width}×{height} pixels is under the least side, {MIN_SIDE}")
