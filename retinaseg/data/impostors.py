"""Drawn pictures that are no ordinary fundus photograph, for the quality network to learn from.

Each maker takes a photograph, float32 RGB from 0 to 1, with its FOV, and gives another such pair.
"""

import cv2
import numpy as np
from numpy.random import Generator

from retinaseg.data.degrade import choroid, mean_over, mottle, shade, smooth_field

Picture = tuple[np.ndarray, np.ndarray]


def _strokes(
    canvas: np.ndarray, count: int, length: float, colours: np.ndarray, rng: Generator
) -> None:
    """Fur, grass, lashes or lettering: short lines that mostly follow a smooth field."""
    flow, size = smooth_field(canvas.shape, 4, rng), canvas.shape[1::-1]
    starts = rng.integers(size, size=(count, 2))
    angles = flow[starts[:, 1], starts[:, 0]] + rng.normal(0, rng.uniform(0.1, 1.5), count)
    ends = starts + length * np.column_stack([np.cos(angles), np.sin(angles)]) * rng.random(
        (count, 1)
    )
    for lines, colour in zip(
        np.array_split(np.stack([starts, ends], 1).astype(np.int32), len(colours)),
        colours,
        strict=True,
    ):
        cv2.polylines(canvas, list(lines), False, colour.tolist(), int(rng.integers(1, 3)))


def other(photograph: np.ndarray, inside: np.ndarray, rng: Generator) -> Picture:
    """An everyday picture, behind the camera's aperture or in a frame of any shape."""
    canvas = _clutter(photograph, inside, rng) if rng.random() < 0.55 else _drawing(inside, rng)
    if rng.random() < 0.25:
        canvas = cv2.merge([canvas.mean(2)] * 3)
    canvas = shade(canvas.clip(0, 1), rng)
    if rng.random() < 0.45:
        return canvas, inside
    # A frame's diagonal stands for the aperture's diameter.
    slope = rng.uniform(0.3, np.pi / 2 - 0.3)
    height, width = (max(inside.shape) * np.array([np.sin(slope), np.cos(slope)])).astype(int)
    return canvas[:height, :width], np.ones_like(inside[:height, :width])


def _drawing(inside: np.ndarray, rng: Generator) -> np.ndarray:
    """A plain or graded ground, with a silhouette, some discs, handwriting or nothing."""
    side, size, marks = max(inside.shape), inside.shape[::-1], np.zeros_like(inside)
    match rng.integers(4):
        case 0:
            field = smooth_field(inside.shape, int(rng.integers(3, 10)), rng)
            marks[field > np.quantile(field, rng.uniform(0.4, 0.9))] = 1
        case 1:
            radius = int(side * rng.uniform(0.03, 0.14))
            for centre in rng.integers(size, size=(rng.integers(1, 30), 2)):
                cv2.circle(marks, centre.tolist(), radius, (1,), cv2.FILLED)
        case 2:
            for start in rng.integers(size, size=(rng.integers(5, 60), 2)):
                turns = rng.uniform(0, 7) + rng.normal(0, rng.uniform(0.05, 0.8), 30).cumsum()
                steps = np.column_stack([np.cos(turns), np.sin(turns)]) * rng.uniform(0.5, 2.5)
                line = (start + steps.cumsum(0)).astype(np.int32)
                cv2.polylines(marks, [line], False, (1,), int(rng.integers(1, 3)))
    hues = np.dstack([smooth_field(inside.shape, 3, rng) for _ in range(3)])
    ground = rng.uniform(0.1, 1) + rng.choice([0, 0.1, 0.3]) * (hues + rng.normal(size=3))
    ink = (ground + rng.choice([-1, 1]) * rng.uniform(0.15, 1)).clip(0, 1)
    canvas = np.where(marks[..., None], ink, ground).astype(np.float32)
    canvas *= 1 + rng.uniform(0, 0.08) * smooth_field(inside.shape, 96, rng)[..., None]
    return cv2.GaussianBlur(canvas, (0, 0), np.exp(rng.uniform(-1, 1)))


def _clutter(photograph: np.ndarray, inside: np.ndarray, rng: Generator) -> np.ndarray:
    """Overlapping shapes of all sizes, which have an everyday picture's statistics."""
    side, size = max(inside.shape), inside.shape[::-1]
    base = np.array(cv2.mean(photograph, inside)[:3]) if rng.random() < 0.4 else rng.random(3)
    spread, tint = rng.uniform(0.15, 0.7), rng.choice([0, 0.05, 0.15, 0.3])
    base = base if tint or rng.random() < 0.5 else np.full(3, base.mean())

    def colours(count: int) -> np.ndarray:
        return base * np.exp(rng.normal(0, spread, (count, 1))) + rng.normal(0, tint, (count, 3))

    canvas = np.full_like(photograph, base)
    for colour in colours(int(np.exp(rng.uniform(1, 5.5)))):
        radius, centre = side * 0.5 * np.exp(-rng.uniform(0, 3.5)), rng.integers(size)
        if rng.random() < 0.6:
            axes = np.maximum(1, radius * rng.uniform(0.2, 1, 2)).astype(int).tolist()
            cv2.ellipse(
                canvas, centre.tolist(), axes, rng.uniform(0, 180), 0, 360, colour.tolist(), -1
            )
        else:
            corners = centre + rng.normal(0, radius, (rng.integers(3, 6), 2))
            cv2.fillPoly(canvas, [corners.astype(np.int32)], colour.tolist())
    canvas = cv2.GaussianBlur(canvas, (0, 0), np.exp(rng.uniform(-1, 1.5)))
    if rng.random() < 0.6:
        layer = np.zeros_like(canvas)
        _strokes(
            layer,
            int(np.exp(rng.uniform(3, 8))),
            side * rng.uniform(0.02, 0.3),
            rng.normal(0, 0.3, (6, 1)) * np.ones(3),
            rng,
        )
        canvas = cv2.multiply(canvas, 1 + cv2.GaussianBlur(layer, (0, 0), rng.uniform(0.4, 1)))
    for cells in (16, 48, 128):
        canvas *= 1 + rng.uniform(0, 0.12) * smooth_field(inside.shape, cells, rng)[..., None]
    if rng.random() < 0.12:
        # A label mask or a page of text.
        green = photograph[..., 1] if rng.random() < 0.6 else canvas[..., 1]
        lines = cv2.blur(green, (9, 9)) - green
        marks = (lines > np.quantile(lines[inside > 0], 0.88)) ^ (rng.random() < 0.5)
        canvas = cv2.merge([marks.astype(np.float32)] * 3)
    return canvas


def ultra_wide(photograph: np.ndarray, inside: np.ndarray, rng: Generator) -> Picture:
    """The photograph small amid a wide retina, in a laser's red and green, with lashes."""
    (height, width), zoom = inside.shape, rng.uniform(0.22, 0.36)
    core = cv2.erode(inside, np.ones((15, 15)), borderValue=(0,))
    relief = np.where(core[..., None], photograph / (mean_over(photograph, core, 25) + 0.01), 1)
    shape = (round(height * rng.uniform(0.72, 0.95)), width)

    def placed(planes: np.ndarray, scale: float) -> np.ndarray:
        small = cv2.resize(planes, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        shift = np.subtract(shape, small.shape[:2])[::-1] / 2
        return cv2.warpAffine(
            small, np.column_stack([np.eye(2), shift]), shape[::-1], borderMode=cv2.BORDER_REPLICATE
        )

    canvas = placed(relief, zoom) * placed(relief.clip(0.7, 1), rng.uniform(0.6, 1)) ** 0.5
    canvas *= rng.uniform((0.25, 0.25, 0), (0.6, 0.55, rng.choice([0.01, 0.1])))
    canvas = shade(mottle(choroid(canvas, rng), rng), rng)
    rows, columns = np.indices(shape, sparse=True)
    reach = np.hypot(
        (rows / shape[0] - 0.5) / rng.uniform(0.33, 0.55),
        (columns / width - 0.5) / rng.uniform(0.42, 0.6),
    )
    reach = (reach + 0.06 * smooth_field(shape, 6, rng))[..., None]
    lids = np.full_like(
        canvas, rng.uniform(0, 0.7) * np.array([1, rng.uniform(0.7, 1.3), rng.uniform(0, 0.3)])
    )
    _strokes(lids, 150, 0.2 * width, rng.uniform(0, 0.5, (3, 1)) * (1, 1, 0.1), rng)
    beyond = ((reach - 0.9) * rng.uniform(4, 15)).clip(0, 1)
    canvas = (
        canvas * (1 - rng.uniform(0, 0.6) * reach.clip(0, 1) ** 2) * (1 - beyond)
        + cv2.blur(lids, (3, 3)) * beyond
    )
    within = reach[..., 0] < rng.choice([1, 1.2, 9])
    return canvas.astype(np.float32), within.view(np.uint8)


def negative(photograph: np.ndarray, inside: np.ndarray, rng: Generator) -> Picture:
    """Bright vessels, as in an angiogram."""
    source = cv2.merge([photograph[..., 1]] * 3) if rng.random() < 0.6 else photograph
    top = 1 if rng.random() < 0.5 else np.quantile(source[inside > 0], 0.99)
    return (top - source).clip(0, 1).astype(np.float32), inside


def swapped(photograph: np.ndarray, inside: np.ndarray, rng: Generator) -> Picture:
    """Red and blue exchanged."""
    return np.ascontiguousarray(photograph[..., ::-1]), inside


MAKERS = {maker.__name__: maker for maker in (other, ultra_wide, negative, swapped)}
