"""Image files in and out."""

import gzip
import hashlib
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from retinaseg.errors import UnreadableImage
from retinaseg.imaging.dicom import is_dicom, read_dicom
from retinaseg.imaging.limits import TOO_LARGE, check_size

# A damaged file is reported once, by name, and not also by the decoder.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def read_image(path: Path) -> np.ndarray:
    """Decode a file to upright RGB, (H, W, 3), at its own bit depth."""
    try:
        if path.exists() and not path.is_file():
            raise UnreadableImage("a folder that cannot be listed, or not a plain file")
        if is_dicom(path):
            return as_rgb(read_dicom(path))
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            check_size(*Image.open(file).size)  # type: ignore[arg-type]
            file.seek(0)
            encoded = np.frombuffer(file.read(), np.uint8)
        image = cv2.imdecode(encoded, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB)
    except Image.DecompressionBombError:
        raise UnreadableImage(TOO_LARGE) from None
    except UnidentifiedImageError:
        raise UnreadableImage("not in a supported image format, or its header is damaged") from None
    except (OSError, EOFError, ValueError, zlib.error, cv2.error) as error:
        raise UnreadableImage(getattr(error, "strerror", None) or str(error)) from None
    if image is None:
        raise UnreadableImage("the image data is truncated or damaged")
    return as_rgb(image)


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
    return np.ascontiguousarray(array.repeat(3, 2) if channels == 1 else array[..., :3])


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path that becomes `path` only once it is written whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Short, so that it fits wherever the final name does; fixed, so that a rerun reuses it.
    scratch = path.with_name(f".{zlib.crc32(os.fsencode(path.name)):08x}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def encode_image(suffix: str, image: np.ndarray) -> bytes:
    """Grey, RGB or boolean pixels, in the format that the suffix names."""
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    pixels = pixels.view(np.uint8) * 255 if image.dtype == bool else pixels
    return cv2.imencode(suffix, pixels)[1].tobytes()


def write_image(path: Path, image: np.ndarray) -> int:
    """Return the file's size."""
    encoded = encode_image(path.suffix, image)
    write_bytes(path, encoded)
    return len(encoded)


def sha256_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
