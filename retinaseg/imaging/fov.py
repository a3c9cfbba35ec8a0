"""Find the field of view (FOV): the part of the frame that shows the retina."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from retinaseg.imaging.circles import fill, find_aperture, has_two_apertures
from retinaseg.imaging.intensity import peak_of, stretch
from retinaseg.imaging.jpeg import reduction
from retinaseg.imaging.masks import brightest_channel
from retinaseg.imaging.pixels import every

SEARCH_SIDE = 720
# Distances from the surround's colour to try, as shares of the photograph's own distance.
LEVELS = (0.04, 0.07, 0.11, 0.16, 0.22, 0.3, 0.4, 0.5)
SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class FieldOfView:
    """A convex outline, as (x, y) pixel centres, in a frame of `shape` (height, width).

    `is_round` says that a camera's circular aperture was found, and `notch` outlines the tab on
    its rim, which shows retina too. `is_several` says that the outline holds more than one field.
    """

    outline: np.ndarray
    shape: tuple[int, int]
    is_round: bool = False
    notch: np.ndarray | None = None
    is_several: bool = False

    @cached_property
    def diameter(self) -> float:
        """Of the camera's circle, also where the frame cuts it off; else the frame's diagonal."""
        return 2 * cv2.minEnclosingCircle(self.outline.astype(np.float32))[1] + 1

    @cached_property
    def box(self) -> tuple[slice, slice]:
        """In a large frame, its sides lie between the pixels of a reduced copy."""
        step = reduction(self.shape)
        left, top = np.maximum(np.floor(self.outline.min(0) / step) * step, 0).astype(int)
        ends = np.ceil((self.outline.max(0) + 1) / step) * step
        right, bottom = np.minimum(ends, self.shape[::-1]).astype(int)
        return slice(top, bottom), slice(left, right)

    def enlarged(self, step: int) -> FieldOfView:
        """In the frame that this one's was reduced from. What touched an edge still does."""
        last = np.array(self.shape[::-1]) - 1

        def placed(points: np.ndarray) -> np.ndarray:
            return points * (step * last + step - 1) / last

        notch = None if self.notch is None else placed(self.notch)
        shape = (step * self.shape[0], step * self.shape[1])
        return replace(self, outline=placed(self.outline), shape=shape, notch=notch)

    def stored(self) -> dict[str, Any]:
        """As plain values, for JSON."""
        notch = None if self.notch is None else self.notch.tolist()
        return asdict(self) | {
            "outline": self.outline.tolist(),
            "shape": [*self.shape],
            "notch": notch,
        }

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> FieldOfView:
        arrays: dict[str, Any] = {
            name: stored[name] and np.array(stored[name]) for name in ("outline", "notch")
        }
        arrays["shape"] = tuple(stored["shape"])
        return cls(**stored | arrays)

    def mask(self) -> np.ndarray:
        return self.drawn(self.shape, lambda points: points).view(bool)

    def drawn(
        self, shape: tuple[int, int], place: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """As 0 or 1 on a canvas, to which `place` maps the frame's points."""
        return fill(
            shape, *(place(each) for each in (self.outline, self.notch) if each is not None)
        )


def estimate_fov(image: np.ndarray) -> FieldOfView:
    """Outline the FOV of an RGB image on any plain surround. With none, it is the whole frame."""
    height, width = image.shape[:2]
    step = math.ceil(max(height, width) / SEARCH_SIDE)
    small = every(step, image)
    small = cv2.medianBlur(stretch(small, peak_of(small.reshape(-1, 3))), 3)

    def within(left: int, top: int, across: int, down: int) -> FieldOfView:
        rows = slice(top * step, (top + down - 1) * step + 1)
        fov = estimate_fov(image[rows, left * step : (left + across - 1) * step + 1])
        offset = np.array([left, top]) * step
        notch = None if fov.notch is None else fov.notch + offset
        return replace(fov, outline=fov.outline + offset, shape=(height, width), notch=notch)

    sides = (small.swapaxes(0, 1), small, small.swapaxes(0, 1)[::-1], small[::-1])
    left, top, right, bottom = bars = [_bar(side) for side in sides]
    across, down = small.shape[1] - left - right, small.shape[0] - top - bottom
    if any(bars) and min(across, down) >= 16:
        return within(left, top, across, down)
    region = _find_region(small)
    if region is None:
        corners = [[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]]
        return FieldOfView(np.array(corners, float), (height, width))

    hull = _hull(region)
    left, top, across, down = cv2.boundingRect(hull)
    is_inset = ((down - 1) * step + 1, (across - 1) * step + 1) != (height, width)
    if is_inset and cv2.contourArea(hull) > 0.985 * (across - 1) * (down - 1):
        # A rectangle is padding, perhaps around a frame with a surround of its own.
        return within(left, top, across, down)

    def in_frame(points: np.ndarray) -> np.ndarray:
        at_far_edge = points == np.array(region.shape[::-1]) - 1
        return np.where(at_far_edge, (width - 1, height - 1), points * step).astype(float)

    if has_two_apertures(region):
        return FieldOfView(in_frame(hull[:, 0]), (height, width), is_several=True)
    aperture = find_aperture(region)
    if aperture is None:
        return FieldOfView(in_frame(hull[:, 0]), (height, width))
    notch = _notch(region, fill(region.shape, aperture), small)
    return FieldOfView(
        in_frame(aperture), (height, width), True, None if notch is None else in_frame(notch)
    )


def _bar(image: np.ndarray) -> int:
    """The depth of a plain bar along the top, such as a window's title; 0 if there is none."""
    lines = image[: len(image) // 2, ::8].astype(np.int16)
    colour = np.median(image[0, ::8], 0).astype(np.int16)
    # A black bar does no harm: it joins the surround.
    if len(lines) < 8 or colour.max() < 24:
        return 0
    plain = (np.abs(lines - colour).max(2) <= 8).mean(1)
    depth = int((plain < 0.5).argmax())
    # A bar ends all along its length at once, where the surround gives way to a circle.
    ends_at_once = (
        3 <= depth < len(plain) - 2 and plain[depth - 2] > 0.75 and plain[depth + 2] < 0.1
    )
    return depth + 1 if ends_at_once else 0


def _find_region(image: np.ndarray) -> np.ndarray | None:
    """Of the regions that stand out from a corner's colour, the one with the sharpest edge."""
    if min(image.shape[:2]) < 16:
        return None
    candidates, levels = [], brightest_channel(every(6, image))
    for colour in _corner_colours(image):
        red, green, blue = cv2.split(cv2.absdiff(image, np.array([*colour, 0.0])))
        distance = cv2.max(cv2.max(red, green), blue)
        coarse = np.ascontiguousarray(distance[::2, ::2])
        steps = cv2.morphologyEx(coarse, cv2.MORPH_GRADIENT, SQUARE)
        reach = np.percentile(coarse[coarse >= 0.1 * coarse.max()][::5], 60)
        for level in np.unique(np.maximum(np.rint(np.multiply(LEVELS, reach)), 2)):
            region = _solid(coarse > level)
            if region is not None:
                sharpness = _edge_sharpness(region, steps, coarse, levels, colour)
                candidates.append((sharpness, level, distance))
    sharpness, level, distance = max(candidates, key=lambda found: found[0], default=(0, 0, image))
    return _solid(distance > level, opening=5) if sharpness else None


def _corner_colours(image: np.ndarray) -> list[np.ndarray]:
    side = max(2, min(image.shape[:2]) // 40)
    ends = (slice(side), slice(-side, None))
    corners = [np.median(image[rows, columns], (0, 1)) for rows in ends for columns in ends]
    colours: list[np.ndarray] = []
    for corner in sorted(corners, key=np.sum):
        if all(np.abs(corner - other).max() > 45 for other in colours):
            colours.append(corner)
    return colours


def _solid(pixels: np.ndarray, opening: int = 3) -> np.ndarray | None:
    """The large parts, filled. Lettering is thin or small, and goes."""
    opened = cv2.morphologyEx(pixels.view(np.uint8), cv2.MORPH_OPEN, np.ones((opening, opening)))
    parts = cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    areas = [cv2.contourArea(part) for part in parts]
    largest = max(areas, default=0)
    if largest < 0.02 * pixels.size:
        return None
    kept = [part for part, area in zip(parts, areas, strict=True) if area > 0.15 * largest]
    return cv2.drawContours(np.zeros_like(opened), kept, -1, (1,), cv2.FILLED)


def _hull(region: np.ndarray) -> np.ndarray:
    parts = cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.convexHull(np.concatenate(parts))


def _edge_sharpness(
    region: np.ndarray,
    steps: np.ndarray,
    distance: np.ndarray,
    levels: np.ndarray,
    colour: np.ndarray,
) -> float:
    """The typical step across the region's hull; 0 if what lies outside is no surround."""
    inside = cv2.fillConvexPoly(np.zeros_like(region), _hull(region), (1,))
    edge = inside > cv2.erode(inside, SQUARE)
    if np.count_nonzero(edge) < 0.1 * min(region.shape):
        return 0.0
    # A geometric mean favours an edge that is there all the way round.
    sharpness = float(np.exp(np.log(steps[edge] + 1.0).mean())) - 1
    brightness = cv2.mean(levels, inside[::3, ::3])[0]
    stray = np.median(distance[::2][inside[::2] == 0]) if not inside[::2].all() else 0
    is_dark = colour.max() + stray < 0.45 * brightness
    is_plain = stray <= 2 and np.ptp(colour) < 12
    # A veil over the whole frame tints the surround and weakens the edge, so the size must fit.
    is_veiled = 0.4 < cv2.mean(inside)[0] < 0.9 and stray <= max(2, 0.2 * sharpness)
    least = 0.04 if is_veiled else 0.07 if is_dark or is_plain else np.inf
    return sharpness if sharpness > least * brightness else 0.0


def _notch(region: np.ndarray, disc: np.ndarray, image: np.ndarray) -> np.ndarray | None:
    """The hull of a small bump on the disc with the colour of the retina beside it, if any."""
    beyond = cv2.morphologyEx(region & (1 - disc), cv2.MORPH_OPEN, np.ones((7, 7)))
    parts = cv2.findContours(beyond, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not parts:
        return None
    part = max(parts, key=cv2.contourArea)
    if max(cv2.boundingRect(part)[2:]) > 0.1 * math.sqrt(cv2.countNonZero(disc)):
        return None
    bump = cv2.drawContours(np.zeros_like(disc), [part], 0, (1,), cv2.FILLED)
    joined = cv2.dilate(bump, np.ones((13, 13))) & region
    own, beside = (np.array(cv2.mean(image, mask)) for mask in (bump, joined & disc))
    return _hull(joined)[:, 0] if np.abs(own - beside).max() < 0.3 * beside.max() else None
