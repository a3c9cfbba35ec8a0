"""Turn away what is plainly not one fundus photograph. In doubt, an image is let through."""

import cv2
import numpy as np

from retinaseg.inference.findings import Findings
from retinaseg.inference.result import Segmentation
from retinaseg.targets import PICTURE, VESSELS

REASONS = {
    "other": "not a fundus photograph",
    "ultra_wide": "ultra-wide-field, not supported",
    "negative": "the vessels are brighter than the retina, as in a negative or an angiogram",
    "swapped": "mostly blue, as if red and blue were swapped: save it in RGB order",
}
# The quality network alone turns away what it gives less chance than this of being a fundus.
LEAST_CHANCE = 0.05
# Shares of the FOV in long vessels: with any less there is nothing to measure; and a sound tree's.
LEAST_TREE, SOUND_TREE = 0.002, 0.03


def objection(findings: Findings) -> str | None:
    """Why this cannot be measured, or None. Weights that find no vessels go by the FOV alone."""
    photograph = findings.photograph
    if photograph.fov.is_several:
        return "more than one field of view, like two eyes or a montage: give each photograph alone"
    if _has_ycbcr_black(photograph.pixels):
        return "its colours are YCbCr, though the file calls them RGB: export it again"
    if not np.ptp(photograph.pixels[::4, ::4], (0, 1)).any():
        return "blank: the image is all one colour"
    if PICTURE.name not in findings.found:
        return None
    chances = dict(zip(PICTURE.classes, findings[PICTURE.name].probabilities, strict=True))
    tree = _tree_share(findings[VESSELS.name])
    if chances["fundus"] < (LEAST_CHANCE if tree >= SOUND_TREE else 0.5):
        return REASONS[max(REASONS, key=chances.__getitem__)]
    return "no vessel can be seen: it is out of focus, or no retina" if tree < LEAST_TREE else None


def _has_ycbcr_black(pixels: np.ndarray) -> bool:
    corners = pixels[[0, 0, -1, -1], [0, -1, 0, -1]]
    return int((np.abs(corners - np.array([12, 128, 128])).max(1) <= 12).sum()) > 2


def _tree_share(result: Segmentation) -> float:
    """The share of the FOV in vessels that reach an eighth of the way across."""
    inside = result.view.inside()
    vessels = (result.view_probability > result.threshold) & inside.view(bool)
    parts = cv2.connectedComponentsWithStats(vessels.view(np.uint8))[2][1:]
    reach = parts[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(1)
    return float(
        parts[reach > max(inside.shape) / 8, cv2.CC_STAT_AREA].sum() / max(1, inside.sum())
    )
