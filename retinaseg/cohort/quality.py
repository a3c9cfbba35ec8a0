"""How far to trust a mask, judged without labels."""

import numpy as np

from retinaseg.inference.result import Segmentation

COLUMNS = ("quality_score", "uncertainty_fraction")
# About what a sharp photograph shows, as a share of the FOV.
TYPICAL_DENSITY = 0.1


def assess(result: Segmentation) -> dict[str, float | None]:
    """`uncertainty_fraction` is one minus the Dice that the probabilities themselves expect.

    That misses vessels of which no trace is left, so `quality_score` also falls when few are seen.
    """
    probability = result.view_probability[result.view.inside().view(bool)]
    found = probability[probability > result.threshold]
    expected_dice = float(2 * found.sum() / (probability.sum() + len(found) + 1e-6))
    visible = min(1.0, float(found.sum()) / max(1, len(probability)) / TYPICAL_DENSITY)
    return {
        "quality_score": expected_dice * float(np.sqrt(2 * visible / (1 + visible))),
        "uncertainty_fraction": 1 - expected_dice,
    }
