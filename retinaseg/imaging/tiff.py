"""TIFF, by what the file says of its pages, planes and colours."""

import io
import logging
import math

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from retinaseg.errors import UnreadableImage
from retinaseg.imaging.limits import check_size
from retinaseg.imaging.pixels import on_black

ORIENTATION = 274
GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)

# A damaged file is reported once, by name, and not also by the decoder.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def decode_tiff(content: bytes) -> tuple[np.ndarray, int]:
    """The largest image's pixels, and its orientation. Smaller ones are previews."""
    try:
        with tifffile.TiffFile(io.BytesIO(content)) as tiff:
            series = _only_image(tiff.series)
            page = series.keyframe
            _check_supported(page)
            if not all(page.databytecounts):
                raise ValueError("tifffile would fill the missing strips with black")
            pixels = series.asarray(maxworkers=1)
            orientation = int(page.tags.valueof(ORIENTATION, 1))
        pixels = np.moveaxis(pixels, [series.axes.index(axis) for axis in "YX"], [0, 1])
        return _colours(pixels.reshape(*pixels.shape[:2], -1), page), orientation
    except UnreadableImage, MemoryError:
        raise
    except Exception as error:  # Each codec raises an error of its own.
        raise UnreadableImage("the TIFF data is truncated or damaged") from error


def _only_image(everything: tifffile.TiffSeries) -> tifffile.TiffPageSeries:
    sizes = [dict(zip(series.axes, series.shape, strict=True)) for series in everything]
    areas = [size["X"] * size["Y"] for size in sizes]
    size = sizes[index := areas.index(max(areas))]
    check_size(size["X"], size["Y"])
    is_split_by_colour = size.get("C") == 3 and size.get("S", 1) == 1
    pages = math.prod(size[axis] for axis in size if axis not in "YXS" + "C" * is_split_by_colour)
    if (pages := pages * areas.count(max(areas))) > 1:
        raise UnreadableImage(f"a TIFF of {pages} pages or channels: save it as one RGB image")
    if size.get("S", 1) > 5:
        raise UnreadableImage(f"a TIFF of {size['S']} channels is not supported: save it as RGB")
    return everything[index]


def _check_supported(page: tifffile.TiffPage) -> None:
    is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    colours = (*GREY, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE, *[PHOTOMETRIC.YCBCR] * is_jpeg)
    if page.photometric not in colours:
        name = getattr(page.photometric, "name", page.photometric)
        raise UnreadableImage(f"a TIFF in {name} colour is not supported: save it as RGB")
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(page.compression, "name", page.compression)
        raise UnreadableImage(f"TIFF's compression {name} is not supported: save it with LZW")


def _colours(planes: np.ndarray, page: tifffile.TiffPage) -> np.ndarray:
    planes = planes.astype(np.uint8) if planes.dtype == bool else planes
    count = 3 if planes.shape[2] >= 3 else 1
    pixels = planes[..., :count]
    if page.photometric == PHOTOMETRIC.PALETTE:
        assert page.colormap is not None
        pixels = page.colormap.T[pixels[..., 0]]
    elif page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels = (2**page.bitspersample - 1 if pixels.dtype.kind == "u" else pixels.max()) - pixels
    has_alpha = any(extra != EXTRASAMPLE.UNSPECIFIED for extra in page.extrasamples[:1])
    return on_black(pixels, planes[..., count]) if has_alpha and planes.shape[2] > count else pixels
