"""Labels as files hold them, and as the planes that a network learns."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from retinaseg.errors import UnreadableImage, UserError
from retinaseg.imaging.masks import artery_vein_codes, brightest_channel, marked, shows_a_picture
from retinaseg.imaging.photograph import Photograph
from retinaseg.imaging.reading import read_image
from retinaseg.imaging.view import View
from retinaseg.targets import ARTERY_VEIN, Target

# In a map of classes, a pixel that was given none.
UNLABELLED = 255
# Of a point's heat map, as a share of the FOV's diameter.
POINT_SIGMA = 0.03

# A map's file; a point's (x, y), or None where it is out of view; or the number of a grade.
Label = Path | tuple[float, float] | int | None


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Says which file it was, if one cannot be read."""
    try:
        yield
    except UnreadableImage as error:
        raise UserError(f"{path}: {error}. Replace the file.") from None


def read_named(path: Path) -> np.ndarray:
    with naming(path):
        return read_image(path)


def read_photograph(path: Path) -> Photograph:
    with naming(path):
        return Photograph.of(path)


def read_like(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """A file that belongs to an image of this shape."""
    pixels = read_named(path)
    if pixels.shape[:2] != shape[:2]:
        is_turned = pixels.shape[:2] == shape[1::-1]
        advice = "upright: one is turned, perhaps by EXIF" if is_turned else "at one size"
        raise UserError(
            f"{path} is {pixels.shape[1]}×{pixels.shape[0]}, but its image is "
            f"{shape[1]}×{shape[0]}. Save both {advice}."
        )
    return pixels


def read_mask(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """True where a label is marked, whether saved as 0/1, 0/255, 16 bits, palette or colour."""
    level = brightest_channel(read_like(path, shape))
    if shows_a_picture(level):
        raise UserError(
            f"{path} looks painted over the photograph. Save the label alone, as white on black."
        )
    return marked(level)


def read_classes(path: Path, shape: tuple[int, ...], target: Target) -> np.ndarray:
    pixels = read_like(path, shape)
    numbers = brightest_channel(pixels)
    is_grey = (pixels == numbers[..., None]).all()
    if target == ARTERY_VEIN and not is_grey and not shows_a_picture(numbers):
        codes = artery_vein_codes(pixels)
        return np.where(codes < target.channels, codes, UNLABELLED)
    known = np.isin(numbers, [*range(target.channels), UNLABELLED])
    if not known.all() or not is_grey:
        raise UserError(
            f"{path} is no map of {target.name}. Save it in grey, with 0 to {target.channels - 1} "
            f"for {', '.join(target.classes)}, and {UNLABELLED} where there is no label."
        )
    return numbers.astype(np.uint8)


def read_label(label: Label, shape: tuple[int, ...], target: Target) -> Any:
    """A map as its pixels. A point or a grade is complete as it is."""
    if not isinstance(label, Path):
        return label
    return read_classes(label, shape, target) if target.classes else read_mask(label, shape)


def label_planes(label: Any, view: View, target: Target) -> list[np.ndarray]:
    """A plane of the view for each of the target's channels, from 0 to 255."""
    numbers = range(target.channels)
    match target.kind:
        case "mask":
            return [view.share(label)]
        case "classes":
            return [view.share(label == number) for number in numbers]
        case "grade":
            return [np.full(view.shape, 255 * (label == number), np.uint8) for number in numbers]
        case "point" if label is None:
            return [np.zeros(view.shape, np.uint8)]
        case "point":
            x, y = view.in_view(np.array(label))
            rows, columns = np.indices(view.shape, sparse=True)
            sigmas = np.hypot(columns - x, rows - y) / (POINT_SIGMA * view.fov.diameter * view.zoom)
            return [np.rint(255 * np.exp(-(sigmas**2) / 2)).astype(np.uint8)]


def labelled_region(label: Any, region: np.ndarray, target: Target) -> np.ndarray:
    """The part of `region` that the label says something about."""
    return region & (label != UNLABELLED) if target.kind == "classes" else region
