"""DICOM photographs. Only pixels and their size are read; no other field leaves this module."""

import math
from pathlib import Path

import numpy as np

from retinaseg.errors import UnreadableImage
from retinaseg.imaging.limits import check_size


def is_dicom(path: Path) -> bool:
    """By the standard's marker, so that other formats do not wait for pydicom's import."""
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def read_dicom(path: Path) -> np.ndarray:
    """Grey or RGB pixels, bright where the retina is bright."""
    import pydicom

    try:
        header = pydicom.dcmread(path, stop_before_pixels=True)
        if "Rows" not in header:
            raise UnreadableImage("a DICOM file that holds no image")
        check_size(header.Columns, header.Rows)
        if (frames := int(header.get("NumberOfFrames") or 1)) > 1:
            raise UnreadableImage(f"a DICOM series of {frames} frames, not one photograph")
        syntax = header.file_meta.TransferSyntaxUID
        if not pydicom.pixels.get_decoder(syntax).is_available:
            raise UnreadableImage(f"{syntax.name} needs a decoder: pip install python-gdcm")
        pixels = pydicom.dcmread(path).pixel_array
        if header.PhotometricInterpretation == "PALETTE COLOR":
            return pydicom.pixels.apply_color_lut(pixels, header)
        if header.PhotometricInterpretation == "MONOCHROME1":
            return (2**header.BitsStored - 1) - pixels
        return pixels
    except UnreadableImage:
        raise
    except Exception:  # pydicom raises many kinds, and its messages can quote a patient's fields.
        raise UnreadableImage("the DICOM file is truncated or damaged") from None


def pixel_size_um(path: Path) -> float | None:
    """From PixelSpacing, if the file is DICOM and its pixels are square."""
    if not is_dicom(path):
        return None
    import pydicom

    try:
        rows, columns = map(
            float, pydicom.dcmread(path, specific_tags=["PixelSpacing"]).PixelSpacing
        )
    except (AttributeError, TypeError, ValueError):
        return None
    return (
        500 * (rows + columns) if rows > 0 and math.isclose(rows, columns, rel_tol=0.01) else None
    )
