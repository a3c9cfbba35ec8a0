"""An image file as upright RGB pixels."""

import gzip
import io
import zlib
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from retinaseg.errors import UnreadableImage
from retinaseg.imaging.dicom import is_dicom, read_dicom, read_header
from retinaseg.imaging.discovery import UNSUPPORTED
from retinaseg.imaging.jpeg import decode_jpeg
from retinaseg.imaging.limits import MAX_BYTES, TOO_LARGE, check_size
from retinaseg.imaging.pixels import as_rgb, on_black, upright

JPEG = b"\xff\xd8\xff"
TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
OTHERS = {"PNG", "BMP", "DIB", "PPM", "GIF", "WEBP", "JPEG2000", "AVIF"}

# A damaged file is reported once, by name, and not also by the decoder.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def read_image(path: Path) -> np.ndarray:
    """(H, W, 3), at the file's own bit depth."""
    return read_turned(path)[0]


def read_turned(path: Path, reduces: bool = False) -> tuple[np.ndarray, int, int]:
    """The upright pixels, their EXIF orientation, and the factor by which a JPEG was reduced."""
    try:
        if path.exists() and not path.is_file():
            raise UnreadableImage("a folder that cannot be listed, or not a plain file")
        if is_dicom(path):
            return as_rgb(read_dicom(path)), 1, 1
        content, step = _content(path), 1
        if content.startswith(JPEG):
            pixels, step = decode_jpeg(content, reduces)
            orientation = _orientation(Image.open(io.BytesIO(content)).info)
        else:
            pixels, orientation = _decode(content, path.suffix.lower())
    except Image.DecompressionBombError:
        raise UnreadableImage(TOO_LARGE) from None
    except (OSError, EOFError, ValueError, SyntaxError, zlib.error, cv2.error) as error:
        cause = getattr(error, "strerror", None) or f"the file is truncated or damaged ({error})"
        raise UnreadableImage(cause) from None
    return as_rgb(upright(pixels, orientation)), orientation, step


def longer_side(path: Path) -> int | None:
    """From the header where it can be; None if the file cannot be read."""
    with suppress(OSError, ValueError, Image.DecompressionBombError):
        if not path.is_file() or is_dicom(path):
            return read_header(path).longer_side if path.is_file() else None
        with Image.open(path) as header:
            # A TIFF's first image may be a preview.
            if header.format != "TIFF":
                return max(header.size)
    with suppress(UnreadableImage):
        return max(read_image(path).shape[:2])
    return None


def _content(path: Path) -> bytes:
    if path.stat().st_size <= MAX_BYTES:
        if path.suffix.lower() != ".gz":
            return path.read_bytes()
        with gzip.open(path) as file:
            content = io.BytesIO()
            while content.tell() <= MAX_BYTES and content.write(file.read(1 << 24)):
                pass
        if content.tell() <= MAX_BYTES:
            return content.getvalue()
    raise UnreadableImage(f"the file is past the limit of {MAX_BYTES / 10**9:.0f} GB")


def _decode(content: bytes, suffix: str) -> tuple[np.ndarray, int]:
    if not content:
        raise UnreadableImage("the file is empty")
    # Cameras' raw files are TIFFs too, and would give their previews.
    if suffix in UNSUPPORTED:
        raise UnreadableImage(f"{suffix} files are not supported: export it as PNG, TIFF or JPEG")
    if content.startswith(TIFF):
        # Imported here, so that other formats do not wait for it.
        from retinaseg.imaging.tiff import decode_tiff

        return decode_tiff(content)
    try:
        header = Image.open(io.BytesIO(content))
    except UnidentifiedImageError:
        raise UnreadableImage("not in a supported image format, or its header is damaged") from None
    if header.format not in OTHERS:
        raise UnreadableImage(f"{header.format} is not supported: export it as PNG, TIFF or JPEG")
    check_size(*header.size)
    # Pillow would cut 16-bit colour to 8 bits.
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
    pixels, kinds, metadata = cv2.imdecodeWithMetadata(np.frombuffer(content, np.uint8), flags)
    if pixels is None:
        raise UnreadableImage("the image data is truncated or damaged")
    if header.has_transparency_data:
        pixels = on_black(pixels, np.array(header.convert("RGBA").getchannel("A")))
    exif = dict(zip(kinds, metadata, strict=True)).get(cv2.IMAGE_METADATA_EXIF)
    return pixels, _orientation({"exif": b"" if exif is None else exif.tobytes()})


def _orientation(info: dict) -> int:
    exif = Image.Exif()
    try:
        exif.load(info.get("exif", b""))
    except SyntaxError, ValueError:  # Viewers pass over broken EXIF too.
        return 1
    return exif.get(ExifTags.Base.Orientation, 1)
