"""Turn away what is plainly not one fundus photograph. In doubt, an image is let through."""

import cv2
import numpy as np

from retinaseg.imaging.photograph import Photograph
from retinaseg.imaging.view import resize
from retinaseg.inference.result import Prepared, Segmentation

SIDE = 256


def objection(
    photograph: Photograph, prepared: Prepared, vessels: Segmentation | None
) -> str | None:
    """Why this cannot be measured, or None. Weights that find no vessels go by looks alone."""
    if photograph.fov.is_several:
        return "more than one field of view, like two eyes or a montage: give each photograph alone"
    if _has_ycbcr_black(photograph.pixels):
        return "its colours are YCbCr, though the file calls them RGB: export it again"
    inside = prepared.view.inside()
    shape = tuple(max(1, round(side * SIDE / max(inside.shape))) for side in inside.shape)
    small, within = resize(prepared.photograph, shape), resize(inside, shape, cv2.INTER_NEAREST)
    return _not_a_retina(small, within, prepared, vessels) or _no_dark_vessels(small, within)


def _core(inside: np.ndarray, margin: int) -> np.ndarray:
    return cv2.erode(inside, np.ones((2 * margin + 1,) * 2), borderValue=(0,)) > 0


def _has_ycbcr_black(pixels: np.ndarray) -> bool:
    corners = pixels[[0, 0, -1, -1], [0, -1, 0, -1]]
    return int((np.abs(corners - np.array([12, 128, 128])).max(1) <= 12).sum()) > 2


def _not_a_retina(
    small: np.ndarray, inside: np.ndarray, prepared: Prepared, vessels: Segmentation | None
) -> str | None:
    core, grey = _core(inside, 4), cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    levels = grey[core]
    if not len(levels) or np.ptp(levels) <= 1:
        return "blank: the image is all one colour"

    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3)))[core] / levels.mean()
    typical_edge, strong_edge = np.percentile(edges, (50, 99))
    # A camera's round aperture counts for much; without one, the picture must look the part.
    is_round = prepared.view.fov.is_round and inside.mean() < 0.98
    at_extremes = np.mean(levels >= 245) + (0 if is_round else np.mean(levels <= 5))
    if at_extremes > 0.5 and strong_edge > 0.6:
        return "mostly black and white, like a label mask or a document"

    colours = small[core][::3] + 10.0
    shares = colours / colours.sum(1, keepdims=True)
    red, green, blue = usual = np.median(shares, 0)
    colour_spread = np.percentile(np.abs(shares - usual).sum(1), 90)
    if not is_round:
        is_orange = red > 0.42 and red > green > 0.8 * blue
        most_spread, least_tree = (0.45, 0.005) if is_orange else (0.25, 0.025)
        is_smooth = typical_edge < 0.14 and strong_edge < 0.7 and colour_spread < most_spread
        if not is_smooth or (vessels and _tree_share(vessels) <= least_tree):
            return "no round field of view and no retinal vessels, like an everyday picture"
    elif colour_spread > 0.8 or _blotchiness(grey, inside) > 0.105:
        return "not a retina: many colours or strong patterns, like an everyday picture"
    if blue > 1.5 * red and blue > green:
        return "mostly blue, as if red and blue were swapped: save it in RGB order"
    return None


def _blotchiness(grey: np.ndarray, inside: np.ndarray) -> float:
    """Contrast at a scale above the vessels', where a retina is smooth."""
    if not (core := _core(inside, 8)).any():
        return 0.0
    fine, coarse = (cv2.GaussianBlur(grey.astype(np.float32), (0, 0), s)[core] for s in (2, 6))
    return float(np.percentile((abs(fine - coarse) / (coarse + 0.3 * coarse.mean() + 1))[::3], 85))


def _no_dark_vessels(small: np.ndarray, inside: np.ndarray) -> str | None:
    """A network draws vessels on a featureless picture too, so this goes by the pixels."""
    green, core = small[..., 1].astype(np.float32), _core(inside, 18)
    if core.mean() < 0.05:
        return None
    fine, wide, broad = (_ridges(green, core, sigma) for sigma in (1, 2.5, 7))
    if _strong(np.maximum(wide, 0)) < 0.19 * _strong(abs(broad)):
        return "no vessel can be seen: nothing is in focus"
    is_clipped = np.mean(green[core] >= 254) > 0.1
    if not is_clipped and _strong(np.maximum(-fine, 0)) > 1.17 * _strong(np.maximum(fine, 0)):
        return "the vessels are brighter than the retina, as in a negative or an angiogram"
    return None


def _ridges(plane: np.ndarray, where: np.ndarray, sigma: float) -> np.ndarray:
    """Above 0 on a dark line of about this width, below 0 on a bright one, and 0 on a spot."""
    blurred = cv2.GaussianBlur(plane, (0, 0), sigma)
    xx, yy, xy = (
        cv2.Sobel(blurred, -1, *order)[::2, ::2][where[::2, ::2]]
        for order in ((2, 0), (0, 2), (1, 1))
    )
    curvature = (xx + yy) / 2
    return sigma**2 * np.copysign(
        np.minimum(abs(curvature), np.hypot((xx - yy) / 2, xy)), curvature
    )


def _strong(values: np.ndarray) -> float:
    return float(np.percentile(values, 97))


def _tree_share(result: Segmentation) -> float:
    """The share of the FOV in vessels that reach a fifth of the way across."""
    inside = result.view.inside()
    vessels = (result.view_probability > result.threshold) & inside.view(bool)
    parts = cv2.connectedComponentsWithStats(vessels.view(np.uint8))[2][1:]
    reach = parts[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(1)
    return float(parts[reach > max(inside.shape) / 5, cv2.CC_STAT_AREA].sum() / inside.sum())
