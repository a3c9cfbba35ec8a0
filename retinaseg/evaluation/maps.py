"""Another tool's probability maps or masks, matched to a dataset's test images."""

import re
from pathlib import Path, PurePosixPath
from typing import Literal

import cv2
import numpy as np

from retinaseg.anatomy.naming import NamedVessels
from retinaseg.data.labels import read_named
from retinaseg.data.samples import Sample
from retinaseg.errors import UserError
from retinaseg.imaging.discovery import has_image_suffix, plain_name, walk
from retinaseg.imaging.fov import FieldOfView
from retinaseg.imaging.masks import ARTERY, VEIN, artery_vein_codes, brightest_channel, holds_codes

Cut = Literal["frame", "frame_square", "fov", "fov_square"]


def match_maps(folder: Path, samples: list[Sample], skip: Path) -> dict[str, Path]:
    """Each sample's map: the one file with its id in the name. Other files are passed over."""
    if not folder.is_dir():
        raise UserError(f"There is no folder {folder}. Give the folder that holds the maps.")
    patterns = {sample.id: _whole(PurePosixPath(sample.id).name) for sample in samples}
    maps: dict[str, Path] = {}
    for path in filter(
        has_image_suffix, walk(folder, lambda each: each.resolve() == skip.resolve())
    ):
        stem = Path(plain_name(path)).stem
        found = {
            id: match[0] for id, pattern in patterns.items() if (match := pattern.search(stem))
        }
        # "eye 1 left" is not also a map of "eye 1".
        ids = [
            id for id in found if not any(found[id] in x and found[id] != x for x in found.values())
        ]
        if len(ids) > 1:
            raise UserError(f"{path} could be the map of {' or '.join(ids)}. Rename it.")
        if ids and maps.setdefault(ids[0], path) != path:
            raise UserError(f"{maps[ids[0]]} and {path} are both maps of {ids[0]}. Keep one.")
    if missing := [sample.image.name for sample in samples if sample.id not in maps]:
        raise UserError(
            f"{folder} has no map for {', '.join(missing)}. Name each map after its test image."
        )
    return maps


def _whole(id: str) -> re.Pattern[str]:
    """An id that is not part of a longer number or word."""
    before, after = (r"\d" if end.isdigit() else r"[^\W\d_]" for end in (id[0], id[-1]))
    return re.compile(f"(?<!{before}){re.escape(id)}(?!{after})")


def _in_frame(
    plane: np.ndarray, path: Path, fov: FieldOfView, cut: Cut | None, resampling: int
) -> np.ndarray:
    """`cut` says which part of the photograph's frame the map shows."""
    if not cut and plane.shape != fov.shape:
        sizes = [f"{width}×{height}" for height, width in (plane.shape, fov.shape)]
        raise UserError(
            f"{path} is {sizes[0]}, but its image is {sizes[1]}. "
            "Save both at one size, or say with --cut what part of the image the maps show."
        )
    if not cut:
        return plane
    rows, columns = fov.box if "fov" in cut else (slice(0, side) for side in fov.shape)
    corner = np.array([columns.start, rows.start])
    size = np.array([columns.stop, rows.stop]) - corner
    if "square" in cut:
        corner, size = corner - (size.max() - size) // 2, np.full(2, size.max())
    resized = cv2.resize(plane, size.tolist(), interpolation=resampling)
    shift = np.column_stack([np.eye(2), corner])
    return cv2.warpAffine(resized, shift, fov.shape[::-1], flags=cv2.INTER_NEAREST)


def read_named_vessels(path: Path, fov: FieldOfView, cut: Cut | None) -> NamedVessels:
    codes = artery_vein_codes(read_named(path))
    if not np.isin(codes, (ARTERY, VEIN)).any():
        raise UserError(f"{path} names no vessel. Draw arteries in red and veins in blue.")
    return NamedVessels(_in_frame(codes, path, fov, cut, cv2.INTER_NEAREST_EXACT))


def read_map(path: Path, fov: FieldOfView, cut: Cut | None = None) -> np.ndarray:
    """Probabilities from 0 to 1, in the photograph's frame."""
    return _in_frame(_probabilities(path), path, fov, cut, cv2.INTER_LINEAR)


def _probabilities(path: Path) -> np.ndarray:
    """A file of two colours, or of small codes, is a mask."""
    pixels = read_named(path)
    plane = brightest_channel(pixels)
    low, peak = float(plane.min()), float(plane.max())
    if low < peak and (holds_codes(plane) or ((plane == low) | (plane == peak)).all()):
        return (plane > low).astype(np.float32)
    if (pixels < 0.9 * plane[..., None] - 8).any():
        raise UserError(f"{path} is in colour. Give grey probability maps or masks.")
    if plane.dtype == np.float32 and (low < 0 or peak > 1):
        raise UserError(f"{path} has values outside 0 to 1. Give probabilities, not logits.")
    if plane.dtype == np.uint16 and 0 < peak <= 255:
        raise UserError(f"{path} has 16 bits but no value over 255. Scale it to 65535.")
    return plane.astype(np.float32) / (
        1 if plane.dtype == np.float32 else np.iinfo(plane.dtype).max
    )
