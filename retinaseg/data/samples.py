"""One labelled image: its files, and their checked contents."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from retinaseg.errors import UnreadableImage, UserError
from retinaseg.imaging.files import read_image
from retinaseg.imaging.fov import FieldOfView, estimate_fov


@dataclass(frozen=True)
class Sample:
    id: str
    subject: str
    image: Path
    label: Path | None = None
    second: Path | None = None
    fov: Path | None = None


@dataclass(frozen=True)
class Case:
    """A sample's pixels. `region` is the FOV that counts: the dataset's mask, else the estimate."""

    sample: Sample
    image: np.ndarray
    label: np.ndarray
    region: np.ndarray
    fov: FieldOfView

    @cached_property
    def fingerprint(self) -> str:
        """Of the pixels, so it survives a new name or a lossless change of format."""
        return hashlib.sha256(self.image.data).hexdigest()


def read_named(path: Path) -> np.ndarray:
    try:
        return read_image(path)
    except UnreadableImage as error:
        raise UserError(f"{path}: {error}. Replace the file.") from None


def read_like(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """A file that belongs to an image of this shape."""
    pixels = read_named(path)
    if pixels.shape[:2] != shape[:2]:
        raise UserError(
            f"{path} is {pixels.shape[1]}×{pixels.shape[0]}, but its image is "
            f"{shape[1]}×{shape[0]}. Save both at one size."
        )
    return pixels


def brightest_channel(pixels: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(pixels)
    return cv2.max(cv2.max(red, green), blue)


def read_mask(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """True where a mask is bright, whether saved as 0/1, 0/255, 16 bits, palette or colour."""
    level = brightest_channel(read_like(path, shape))
    low, high = float(level.min()), float(level.max())
    return level > ((low + high) / 2 if high > low else 0)


def load_case(sample: Sample) -> Case:
    """Read a sample, and refuse what would silently spoil training or a score."""
    if sample.label is None:
        raise UserError(f"{sample.image} has no label. Add one, or move the image away.")
    image = read_named(sample.image)
    label = read_mask(sample.label, image.shape)
    fov = estimate_fov(image)
    region = fov.mask()
    if sample.fov:
        estimate, region = region, read_mask(sample.fov, image.shape)
        if np.count_nonzero(region & estimate) <= np.count_nonzero(region) / 2:
            raise UserError(
                f"{sample.fov} is empty or inverted. Save the field of view as white on black."
            )
    share = np.count_nonzero(label & region) / np.count_nonzero(region)
    if share > 0.5:
        raise UserError(
            f"{sample.label} looks inverted, or is no vessel label: it marks {share:.0%} of the "
            "field of view. Save vessels as white on black."
        )
    if share == 0:
        raise UserError(f"{sample.label} marks no vessel. Save vessels as white on black.")
    return Case(sample, image, label, region, fov)
