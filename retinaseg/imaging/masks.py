"""Which pixels of a saved mask are marked."""

import cv2
import numpy as np

# A file whose whole numbers span no more than this holds codes of classes.
MOST_CODES = 16
STEPS = 8
ARTERY, VEIN, CROSSING, UNNAMED = 1, 2, 3, 4


def brightest_channel(pixels: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(pixels)
    return cv2.max(cv2.max(red, green), blue)


def holds_codes(level: np.ndarray) -> bool:
    is_whole = level.dtype.kind == "u" or np.array_equal(level, np.rint(level))
    return is_whole and np.ptp(level) <= MOST_CODES


def shows_a_picture(level: np.ndarray) -> bool:
    """Whether much of it is in many tones, neither background nor full marks."""
    sparse, low, span = level[::3, ::3], float(level.min()), float(np.ptp(level))
    between = sparse[(sparse > low + 0.05 * span) & (sparse < low + 0.95 * span)]
    return between.size > 0.3 * sparse.size and len(np.unique(between)) > MOST_CODES


def marked(level: np.ndarray) -> np.ndarray:
    """Every class counts, and a soft edge is cut at half."""
    low, span = float(level.min()), float(np.ptp(level))
    if not span or holds_codes(level):
        return level > (low if span else 0)
    return level > low + _faintest_class(level, low, span) / 2


def _faintest_class(level: np.ndarray, low: float, span: float) -> float:
    """Its height above the background. Unlike an edge's tones, it lies clear of brighter ones."""
    faint = (level > low) & (level < low + 0.6 * span)
    least = 0.02 * np.count_nonzero(level > low + span / 2)
    if np.count_nonzero(faint) <= least:
        return span
    heights = level[faint] - np.float32(low)
    is_clear = cv2.dilate(level, np.ones((9, 9)))[faint] - np.float32(low) < 1.5 * heights
    is_exact = len(np.unique(heights)) <= STEPS
    tones = heights if is_exact else np.rint(heights / span * STEPS)
    for tone in np.unique(tones[tones > 0]):
        own = tones == tone
        if own.sum() > least and is_clear[own].mean() > 0.7:
            return float(np.median(heights[own]))
    return span


def artery_vein_codes(pixels: np.ndarray) -> np.ndarray:
    """Red is ARTERY and blue VEIN; green, or red with blue, a CROSSING; and the rest UNNAMED."""
    level = brightest_channel(pixels)
    vessels, codes = marked(level), np.zeros(level.shape, np.uint8)
    is_lit = pixels[vessels] > 0.6 * level[vessels, None]
    by_colour = np.array([UNNAMED, ARTERY, CROSSING, UNNAMED, VEIN, CROSSING, UNNAMED, UNNAMED])
    codes[vessels] = by_colour[is_lit @ (1, 2, 4)]
    return codes


def nearest(mask: np.ndarray) -> np.ndarray:
    """For each pixel, which of the mask's is nearest, counted from 0 in reading order."""
    elsewhere, each = (~mask).view(np.uint8), cv2.DIST_LABEL_PIXEL
    return cv2.distanceTransformWithLabels(elsewhere, cv2.DIST_L2, 5, labelType=each)[1] - 1
