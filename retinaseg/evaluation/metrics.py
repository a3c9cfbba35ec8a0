"""Scores from sums that add up over images and ranks. Leading dimensions are kept throughout."""

import numpy as np

from retinaseg.imaging.intensity import to_16_bits

LEVELS = 65536
COUNTS = ("tp", "fp", "tn", "fn")


def count(mask: np.ndarray, label: np.ndarray) -> np.ndarray:
    """`COUNTS` of two boolean arrays."""
    both, found, true = map(np.count_nonzero, (mask & label, mask, label))
    return np.array([both, found - both, mask.size - found - true + both, true - both])


def histogram(probability: np.ndarray, label: np.ndarray) -> np.ndarray:
    """(2, LEVELS): background's and vessels' pixels at each 16-bit probability.

    torchmetrics' exact AUROC keeps every pixel, and its binned one reads 0.001 low.
    """
    levels = to_16_bits(probability)
    everything, vessel = (np.bincount(a, minlength=LEVELS) for a in (levels.ravel(), levels[label]))
    return np.stack([everything - vessel, vessel]).astype(np.int32)


def rates(counts: np.ndarray) -> dict[str, np.ndarray]:
    """Of counts (..., 4)."""
    tp, fp, tn, fn = np.moveaxis(counts.astype(float), -1, 0)
    margins = np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    return {
        "f1": ratio(2 * tp, 2 * tp + fp + fn),
        "sensitivity": ratio(tp, tp + fn),
        "specificity": ratio(tn, tn + fp),
        "accuracy": ratio(tp + tn, tp + fp + tn + fn),
        "precision": ratio(tp, tp + fp),
        "iou": ratio(tp, tp + fp + fn),
        "mcc": ratio(tp * tn - fp * fn, margins),
    }


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """0 where there is nothing to divide by, as in torchmetrics."""
    return part / np.where(whole == 0, 1, whole)


def above(histograms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False and true positives as the threshold falls through the levels."""
    false, true = np.moveaxis(histograms[..., ::-1].cumsum(-1, dtype=float), -2, 0)
    return false, true


def areas(histograms: np.ndarray) -> dict[str, np.ndarray]:
    """Under the ROC curve, and under the precision-recall curve as average precision."""
    background, vessel = np.moveaxis(histograms[..., ::-1], -2, 0)
    false, true = above(histograms)
    pairs = false[..., -1] * true[..., -1]
    return {
        "auc_roc": ratio((background * (true - vessel / 2)).sum(-1), pairs),
        "auc_pr": ratio((vessel * ratio(true, true + false)).sum(-1), true[..., -1]),
    }


def best_threshold(pooled: np.ndarray) -> tuple[float, float]:
    """The threshold with the best F1, and that F1: for validation images only."""
    false, true = above(pooled)
    f1 = ratio(2 * true, true + false + true[-1])[1:-1]
    return float((LEVELS - 2.5 - f1.argmax()) / (LEVELS - 1)), float(f1.max())


def cross_entropy(pooled: np.ndarray) -> float:
    """The mean over the pixels of a histogram."""
    surprise = -np.log((np.arange(LEVELS) + 0.5) / LEVELS)
    return float((pooled[0] @ surprise[::-1] + pooled[1] @ surprise) / pooled.sum())
