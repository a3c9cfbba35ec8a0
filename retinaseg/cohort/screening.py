"""Turn away what is plainly not one fundus photograph. In doubt, an image is let through."""

import cv2
import numpy as np

from retinaseg.imaging.photograph import Photograph
from retinaseg.imaging.pixels import every
from retinaseg.imaging.view import View
from retinaseg.inference.findings import Findings
from retinaseg.inference.result import Segmentation
from retinaseg.targets import PICTURE

REASONS = {
    "other": "not a fundus photograph",
    "ultra_wide": "ultra-wide-field, not supported",
    "negative": "the vessels are brighter than the retina, as in a negative or an angiogram",
    "swapped": "mostly blue, as if red and blue were swapped: save it in RGB order",
}
# The quality network's doubt that this is a fundus is borne up to the first limit, or up to the
# second where the vessels are sure and lie within a camera's round aperture.
MOST_DOUBT = (0.17, 0.6)
# Of `Segmentation.uncertainty`: a sound photograph's vessels, and none worth the name.
SURE_VESSELS, NO_VESSELS = 0.25, 0.85
# A particular reason is given only with this much belief in it.
SURE_REASON = 0.85


def objection(findings: Findings, vessels: Segmentation | None) -> str | None:
    """Why this cannot be measured, or None. Weights that find no vessels go by the FOV alone."""
    photograph = findings.photograph
    if photograph.fov.is_several:
        return "more than one field of view, like two eyes or a montage: give each photograph alone"
    if _has_ycbcr_black(photograph.decoded):
        return "its colours are YCbCr, though the file calls them RGB: export it again"
    if _is_one_colour(photograph.decoded):
        return "blank: the image is all one colour"
    if vessels is None:
        return None
    chances = dict(zip(PICTURE.classes, findings[PICTURE.name].probabilities, strict=True))
    doubt = 1 - chances["fundus"]
    has_sure_vessels = vessels.uncertainty < SURE_VESSELS
    if doubt > MOST_DOUBT[has_sure_vessels and photograph.fov.is_round]:
        kind = max(REASONS, key=chances.__getitem__)
        is_sure = chances[kind] > SURE_REASON or (kind == "ultra_wide" and has_sure_vessels)
        return REASONS[kind if is_sure else "other"]
    if vessels.uncertainty > NO_VESSELS or (not has_sure_vessels and _has_no_detail(photograph)):
        return "no vessel can be seen: it is out of focus, too dark or too bright, or no retina"
    return None


def _has_ycbcr_black(pixels: np.ndarray) -> bool:
    corners = pixels[[0, 0, -1, -1], [0, -1, 0, -1]]
    return int((np.abs(corners - np.array([12, 128, 128])).max(1) <= 12).sum()) > 2


def _is_one_colour(pixels: np.ndarray) -> bool:
    sparse = every(4, pixels)
    return bool((sparse == sparse[0]).all() and (sparse[0] == sparse[0, 0]).all())


def _has_no_detail(photograph: Photograph) -> bool:
    """A network draws vessels on a blur too, so this compares narrow and broad ridges in it."""
    view = View.within(photograph.fov, (256, 256))
    green = photograph.shown(view)[..., 1].astype(np.float32)
    core = cv2.erode(view.inside(), np.ones((37, 37)), borderValue=(0,)) > 0
    if core.mean() < 0.05:
        return False
    dark, broad = np.maximum(_ridges(green, 2.5), 0), abs(_ridges(green, 7))
    return np.percentile(dark[core], 97) < 0.19 * np.percentile(broad[core], 97)


def _ridges(plane: np.ndarray, sigma: float) -> np.ndarray:
    """Above 0 on a dark line of about this width, below 0 on a bright one, and 0 on a spot."""
    blurred = cv2.GaussianBlur(plane, (0, 0), sigma)
    xx, yy, xy = (cv2.Sobel(blurred, -1, *order) for order in ((2, 0), (0, 2), (1, 1)))
    curvature = (xx + yy) / 2
    return sigma**2 * np.copysign(
        np.minimum(abs(curvature), np.hypot((xx - yy) / 2, xy)), curvature
    )
