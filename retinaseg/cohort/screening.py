"""Turn away what is plainly no fundus photograph. In doubt, an image is let through."""

import cv2
import numpy as np

from retinaseg.imaging.view import resize
from retinaseg.inference.result import Prepared, Segmentation

SIDE = 256


def objection(prepared: Prepared, vessels: Segmentation | None) -> str | None:
    """Why this is no fundus photograph, or None. Weights that find no vessels go by looks."""
    inside = prepared.view.inside()
    shape = tuple(max(1, round(side * SIDE / max(inside.shape))) for side in inside.shape)
    small = resize(prepared.photograph, shape)
    core = (
        cv2.erode(resize(inside, shape, cv2.INTER_NEAREST), np.ones((9, 9)), borderValue=(0,)) > 0
    )
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    levels = grey[core]
    if not len(levels) or np.ptp(levels) <= 1:
        return "blank: the image is all one colour"

    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3)))[core] / levels.mean()
    typical_edge, strong_edge = np.percentile(edges, (50, 99))
    # A camera's round aperture is nearly proof; without one, the picture must look the part.
    is_round = prepared.view.fov.is_round and inside.mean() < 0.98
    at_extremes = np.mean(levels >= 245) + (0 if is_round else np.mean(levels <= 5))
    if at_extremes > 0.5 and strong_edge > 0.6:
        return "mostly black and white, like a label mask or a document"

    colours = small[core][::3] + 10.0
    shares = colours / colours.sum(1, keepdims=True)
    red, green, blue = usual = np.median(shares, 0)
    colour_spread = np.percentile(np.abs(shares - usual).sum(1), 90)
    if is_round:
        return "many colours, like an everyday picture" if colour_spread > 0.8 else None
    is_orange = red > 0.42 and red > green > 0.8 * blue
    most_spread, least_tree = (0.45, 0.005) if is_orange else (0.25, 0.025)
    is_smooth = typical_edge < 0.14 and strong_edge < 0.7 and colour_spread < most_spread
    if is_smooth and (vessels is None or _tree_share(vessels, inside) > least_tree):
        return None
    return "no round field of view and no retinal vessels, like an everyday picture or a document"


def _tree_share(result: Segmentation, inside: np.ndarray) -> float:
    """The share of the FOV in vessels that reach a fifth of the way across."""
    vessels = (result.view_probability > result.threshold) & inside.view(bool)
    parts = cv2.connectedComponentsWithStats(vessels.view(np.uint8))[2][1:]
    reach = parts[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(1)
    return float(parts[reach > max(inside.shape) / 5, cv2.CC_STAT_AREA].sum() / inside.sum())
