"""DICOM photographs. No field leaves this module but the pixels, their size and the eye."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from retinaseg.errors import UnreadableImage
from retinaseg.imaging.jpeg import decode_jpeg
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
        sides = _pair(header, "PixelSpacing") or _pair(header, "PixelAspectRatio") or (1, 1)
        if not math.isclose(*sides, rel_tol=0.02):
            raise UnreadableImage(
                f"its pixels are not square ({sides[0] / sides[1]:.2f} to 1), which would "
                "distort every measure: export it with square pixels"
            )
        pixels = _pixels(pydicom.dcmread(path))
        if header.PhotometricInterpretation == "PALETTE COLOR":
            return pydicom.pixels.apply_color_lut(pixels, header)
        if header.PhotometricInterpretation == "MONOCHROME1":
            return (2**header.BitsStored - 1) - pixels
        return pixels
    except UnreadableImage, MemoryError:
        raise
    except Exception:  # pydicom raises many kinds, and its messages can quote a patient's fields.
        raise UnreadableImage("the DICOM file is truncated or damaged") from None


def _pixels(dataset: Any) -> np.ndarray:
    import pydicom

    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax == pydicom.uid.JPEGBaseline8Bit:
        # pydicom's decoders paint over lost bytes, and one of them converts colours twice.
        [frame] = pydicom.encaps.generate_frames(dataset.PixelData, number_of_frames=1)
        return decode_jpeg(frame)[0]
    try:
        if pydicom.pixels.get_decoder(syntax).is_available:
            return dataset.pixel_array
    except NotImplementedError:
        pass
    raise UnreadableImage(f"DICOM's {syntax.name} is not supported: export it uncompressed")


def _pair(header: Any, keyword: str) -> tuple[float, float] | None:
    try:
        rows, columns = map(float, header[keyword].value)
    except KeyError, TypeError, ValueError:
        return None
    return (rows, columns) if rows > 0 and columns > 0 else None


@dataclass(frozen=True)
class Header:
    """What a file says of its photograph. `doubt` is why its pixel size was not believed."""

    longer_side: int | None = None
    pixel_size_um: float | None = None
    side: str | None = None
    doubt: str = ""


def read_header(path: Path) -> Header:
    if not is_dicom(path):
        return Header()
    import pydicom

    try:
        header = pydicom.dcmread(path, stop_before_pixels=True)
        spacing, longer = _pair(header, "PixelSpacing"), int(max(header.Rows, header.Columns))
        laterality = str(header.get("ImageLaterality") or header.get("Laterality"))
        kind = header.get("SOPClassUID")
    except Exception:  # Reading its pixels will say what is wrong.
        return Header()
    side, uid = {"L": "left", "R": "right"}.get(laterality), pydicom.uid
    if spacing and kind not in (
        uid.OphthalmicPhotography8BitImageStorage,
        uid.OphthalmicPhotography16BitImageStorage,
    ):
        doubt = "no micrometres: PixelSpacing is retinal only in ophthalmic photography DICOM"
        return Header(longer, None, side, doubt)
    return Header(longer, 500 * sum(spacing) if spacing else None, side)
