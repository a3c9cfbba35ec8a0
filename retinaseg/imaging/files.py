"""Write files whole or not at all."""

import hashlib
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import imagecodecs
import numpy as np


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path that becomes `path` only once it is written whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Short, so that it fits wherever the final name does; fixed, so that a rerun reuses it.
    scratch = path.with_name(f".{zlib.crc32(os.fsencode(path.name)):08x}.partial")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.filename not in (scratch, str(scratch)):
            raise
        hint = ", or it is open in another program" * isinstance(error, PermissionError)
        raise OSError(error.errno, f"{error.strerror}{hint}", str(path)) from None
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def read_json(path: Path) -> dict[str, Any]:
    """Empty if the file is missing, or was cut short by a power failure."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError, ValueError:
        return {}


def encode_image(suffix: str, image: np.ndarray) -> bytes:
    """Grey, RGB or boolean pixels, in the format that the suffix names."""
    pixels = image.view(np.uint8) * 255 if image.dtype == bool else image
    if suffix == ".png":
        # Several times as fast as OpenCV's, and it needs no copy in BGR order.
        runs, up = imagecodecs.PNG.STRATEGY.RLE, imagecodecs.PNG.FILTER.UP
        return bytes(imagecodecs.png_encode(pixels, level=1, strategy=runs, filter=up))
    pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(suffix, pixels)[1].tobytes()


def write_image(path: Path, image: np.ndarray) -> None:
    write_bytes(path, encode_image(path.suffix, image))


def sha256_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
