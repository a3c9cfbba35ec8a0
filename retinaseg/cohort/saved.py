"""Findings that need no network: those of an earlier run, and a user's own masks."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from retinaseg.cohort.job import SAVED
from retinaseg.cohort.work import Work
from retinaseg.errors import UnreadableImage
from retinaseg.imaging.fov import FieldOfView
from retinaseg.imaging.masks import (
    ARTERY,
    VEIN,
    artery_vein_codes,
    brightest_channel,
    marked,
    shows_a_picture,
)
from retinaseg.imaging.pixels import as_rgb
from retinaseg.imaging.reading import read_image
from retinaseg.inference.findings import Grade, Point, SavedMask
from retinaseg.targets import ARTERY_VEIN, VESSELS, Target


def as_stored(found: Mapping[str, Any], targets: Iterable[Target]) -> dict[str, Any]:
    """The points and grades, as plain values."""
    small = {t: found[t.name] for t in targets if t.name in found and not t.is_map}
    return {
        t.name: each.probabilities.tolist()
        if t.kind == "grade"
        else each.position and [*each.position]
        for t, each in small.items()
    }


def read_saved(work: Work) -> dict[str, Any]:
    """Raises UnreadableImage, with the file and the next step."""
    record, found = work.record, dict[str, Any]()
    for target in (each for each in work.job.targets if each.name in record.found):
        stored: Any = record.found[target.name]
        is_grade = target.kind == "grade"
        found[target.name] = (
            Grade(np.array(stored)) if is_grade else Point(stored and tuple(stored))
        )
    for kind in SAVED.keys() & record.files.keys():
        name = record.files[kind][0]
        try:
            pixels = _read_plain(work.job.folder.path / name, work.fov)
        except UnreadableImage as error:
            advice = "Mend it, or delete it to have it made again"
            raise UnreadableImage(f"{name} was changed: {error}. {advice}") from None
        found[SAVED[kind]] = (_named if kind == ARTERY_VEIN.name else _mask)(pixels, work.fov)
    if ARTERY_VEIN.name in record.corrected and "mask" not in record.corrected:
        found[VESSELS.name] = SavedMask(found[ARTERY_VEIN.name].mask)
    return (read_given(work.photo.mask, work.fov) if work.photo.mask else {}) | found


def read_given(source: Path | np.ndarray, fov: FieldOfView) -> dict[str, Any]:
    """A mask in one colour holds vessels; one in red and blue also names them."""
    try:
        pixels = _read_plain(source, fov)
    except UnreadableImage as error:
        name = source.name if isinstance(source, Path) else "the mask"
        raise UnreadableImage(f"{name} cannot be used: {error}") from None
    found = {VESSELS.name: _mask(pixels, fov)}
    if found[VESSELS.name].mask.sum() > fov.mask().sum() / 2:
        raise UnreadableImage("the mask marks over half of the FOV: save vessels as white on black")
    named = _named(pixels, fov)
    has_both = all((named.codes == code).any() for code in (ARTERY, VEIN))
    return found | ({ARTERY_VEIN.name: named} if has_both else {})


def _read_plain(source: Path | np.ndarray, fov: FieldOfView) -> np.ndarray:
    pixels = read_image(source) if isinstance(source, Path) else as_rgb(source * np.uint8(1))
    if pixels.shape[:2] != fov.shape:
        sizes = [f"{width}×{height}" for height, width in (pixels.shape[:2], fov.shape)]
        raise UnreadableImage("it is {}, and its photograph {}".format(*sizes))
    if shows_a_picture(brightest_channel(pixels)):
        raise UnreadableImage("it is no plain mask, but looks painted over the photograph")
    return pixels


def _mask(pixels: np.ndarray, fov: FieldOfView) -> Any:
    return SavedMask(marked(brightest_channel(pixels)) & fov.mask())


def _named(pixels: np.ndarray, fov: FieldOfView) -> Any:
    from retinaseg.anatomy.naming import NamedVessels

    return NamedVessels(artery_vein_codes(pixels) * fov.mask())
