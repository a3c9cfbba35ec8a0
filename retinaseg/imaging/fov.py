"""Find the field of view (FOV): the part of the frame that shows the retina."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from retinaseg.imaging.intensity import stretch

SEARCH_SIDE = 720
# Distances from the surround's colour to try, as shares of the photograph's own distance.
LEVELS = (0.04, 0.07, 0.11, 0.16, 0.22, 0.3, 0.4, 0.5)
SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class FieldOfView:
    """A convex outline, as (x, y) pixel centres, in a frame of `shape` (height, width).

    `is_round` says that a camera's circular aperture was found, and `notch` outlines the tab on
    its rim, which shows retina too.
    """

    outline: np.ndarray
    shape: tuple[int, int]
    is_round: bool = False
    notch: np.ndarray | None = None

    @property
    def diameter(self) -> float:
        """Of the camera's circle, also where the frame cuts it off; else the frame's diagonal."""
        return 2 * cv2.minEnclosingCircle(self.outline.astype(np.float32))[1] + 1

    @property
    def box(self) -> tuple[slice, slice]:
        left, top = np.maximum(np.floor(self.outline.min(0)), 0).astype(int)
        right, bottom = np.minimum(np.ceil(self.outline.max(0)) + 1, self.shape[::-1]).astype(int)
        return slice(top, bottom), slice(left, right)

    def mask(self) -> np.ndarray:
        return self.drawn(self.shape, lambda points: points).view(bool)

    def drawn(
        self, shape: tuple[int, int], place: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """As 0 or 1 on a canvas, to which `place` maps the frame's points."""
        canvas = fill(place(self.outline), shape)
        return canvas if self.notch is None else canvas | fill(place(self.notch), shape)


def fill(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    canvas = np.zeros(shape[:2], np.uint8)
    return cv2.fillConvexPoly(canvas, np.rint(outline * 16).astype(np.int32), (1,), shift=4)


def estimate_fov(image: np.ndarray) -> FieldOfView:
    """Outline the FOV of an RGB image on any plain surround. With none, it is the whole frame."""
    height, width = image.shape[:2]
    step = math.ceil(max(height, width) / SEARCH_SIDE)
    small = np.ascontiguousarray(image[::step, ::step])
    small = cv2.medianBlur(stretch(small, float(small.max())), 3)
    region = _find_region(small)
    if region is None:
        corners = [[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]]
        return FieldOfView(np.array(corners, float), (height, width))

    hull = _hull(region)
    left, top, across, down = cv2.boundingRect(hull)
    if cv2.contourArea(hull) > 0.985 * (across - 1) * (down - 1):
        # A rectangle is padding, perhaps around a frame with a surround of its own.
        inner = image[top * step : (top + down - 1) * step + 1]
        inner = inner[:, left * step : (left + across - 1) * step + 1]
        if inner.shape != image.shape:
            fov, offset = estimate_fov(inner), np.array([left, top]) * step
            notch = None if fov.notch is None else fov.notch + offset
            return FieldOfView(fov.outline + offset, (height, width), fov.is_round, notch)

    def in_frame(points: np.ndarray) -> np.ndarray:
        at_far_edge = points == np.array(region.shape[::-1]) - 1
        return np.where(at_far_edge, (width - 1, height - 1), points * step).astype(float)

    aperture = _aperture(region)
    if aperture is None:
        return FieldOfView(in_frame(hull[:, 0]), (height, width))
    notch = _notch(region, fill(aperture, region.shape), small)
    return FieldOfView(
        in_frame(aperture), (height, width), True, None if notch is None else in_frame(notch)
    )


def _find_region(image: np.ndarray) -> np.ndarray | None:
    """Of the regions that stand out from a corner's colour, the one with the sharpest edge."""
    if min(image.shape[:2]) < 16:
        return None
    candidates = []
    for colour in _corner_colours(image):
        red, green, blue = cv2.split(cv2.absdiff(image, np.array([*colour, 0.0])))
        distance = cv2.max(cv2.max(red, green), blue)
        coarse = np.ascontiguousarray(distance[::2, ::2])
        steps = cv2.morphologyEx(coarse, cv2.MORPH_GRADIENT, SQUARE)
        reach = np.percentile(coarse[coarse >= 0.1 * coarse.max()][::5], 60)
        for level in np.unique(np.maximum(np.rint(np.multiply(LEVELS, reach)), 2)):
            region = _solid(coarse > level)
            if region is not None:
                sharpness = _edge_sharpness(region, steps, coarse, image[::2, ::2], colour)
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
    image: np.ndarray,
    colour: np.ndarray,
) -> float:
    """The typical step across the region's hull; 0 if what lies outside is no surround."""
    inside = cv2.fillConvexPoly(np.zeros_like(region), _hull(region), (1,))
    edge = inside > cv2.erode(inside, SQUARE)
    if edge.sum() < 0.1 * min(region.shape):
        return 0.0
    # A geometric mean favours an edge that is there all the way round.
    sharpness = float(np.exp(np.log(steps[edge] + 1.0).mean())) - 1
    brightness = image[::3, ::3][inside[::3, ::3] > 0].max(1, initial=0).mean()
    stray = np.median(distance[inside == 0])
    is_dark = colour.max() + stray < 0.45 * brightness
    is_plain = stray <= 2 and np.ptp(colour) < 12
    # A veil over the whole frame tints the surround and weakens the edge, so the size must fit.
    is_veiled = 0.4 < inside.mean() < 0.9 and stray <= max(2, 0.2 * sharpness)
    least = 0.04 if is_veiled else 0.07 if is_dark or is_plain else np.inf
    return sharpness if sharpness > least * brightness else 0.0


def _fit_circle(points: np.ndarray) -> tuple[np.ndarray, float]:
    terms = np.column_stack([2 * points, np.ones(len(points))])
    solution = np.linalg.lstsq(terms, (points**2).sum(1), rcond=None)[0]
    return solution[:2], math.sqrt(max(solution[2] + solution[:2] @ solution[:2], 0))


def _aperture(region: np.ndarray) -> np.ndarray | None:
    """The circle that the region's edge follows, with its straight cuts; None if there is none.

    This drops the notch and touching text, and restores a side too dim to stand out.
    """
    parts = cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    edge = np.concatenate(parts).reshape(-1, 2).astype(float)
    low, high = edge.min(0), edge.max(0)
    edge = edge[((edge > 0) & (edge < np.array(region.shape[::-1]) - 1)).all(1)]
    if len(edge) < 24:
        return None
    tolerance = 1 + 0.004 * (high - low).max()

    def near(centre: np.ndarray, radius: float) -> np.ndarray:
        return np.abs(np.hypot(*(edge - centre).T) - radius) < tolerance

    triples = np.random.default_rng(0).integers(len(edge), size=(32, 3))
    on_circle = max((near(*_fit_circle(edge[triple])) for triple in triples), key=np.sum)
    if on_circle.mean() < 0.4:
        return None
    for _ in range(3):
        centre, radius = _fit_circle(edge[on_circle])
        on_circle = near(centre, radius)
    # Edge pixels' centres lie half a pixel inside the edge itself.
    radius += 0.5
    low = np.where(low > centre - 0.95 * radius, low, 0)
    high = np.where(high < centre + 0.95 * radius, high, np.array(region.shape[::-1]) - 1)
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    outline = (centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])).clip(low, high)
    disc = fill(outline, region.shape)
    overlap = np.count_nonzero(disc & region)
    fits = overlap > 0.95 * np.count_nonzero(region) and overlap > 0.6 * np.count_nonzero(disc)
    return outline if fits else None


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
