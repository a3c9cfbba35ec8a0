"""How far to trust a mask, judged without labels."""

import cv2
import numpy as np

from retinaseg.inference.result import Segmentation
from retinaseg.measures.definitions import Column, Measure

GRID = 12


def assess(result: Segmentation) -> dict[str, float | None]:
    """`uncertainty_fraction` is one minus the Dice that the probabilities themselves expect.

    That overlooks vessels of which no trace is left, so `quality_score` also falls with the share
    of the FOV in which none were found. Its exponents were fitted to degraded training images.
    """
    inside = result.view.inside().view(bool)
    probability = result.view_probability * inside
    found = probability > result.threshold
    expected_dice = float(2 * probability[found].sum() / (probability.sum() + found.sum() + 1e-6))
    vessel_cells, fov_cells = (
        cv2.resize(plane.astype(np.float32), (GRID, GRID), interpolation=cv2.INTER_AREA)
        for plane in (found, inside)
    )
    cells = vessel_cells[fov_cells > 0.5]
    reached = np.count_nonzero(cells > 0.005) / max(1, len(cells))
    return {
        "quality_score": float(expected_dice**1.3 * reached**0.5),
        "uncertainty_fraction": 1 - expected_dice,
    }


QUALITY = Measure(
    "quality",
    version=1,
    needs=("vessels",),
    columns=(
        Column(
            "quality_score",
            "0 to 1",
            "low for doubtful images: the expected Dice to the power 1.3, times the root of the "
            f"share of a {GRID}×{GRID} grid over the FOV in which vessels were found",
        ),
        Column(
            "uncertainty_fraction",
            "fraction",
            "one minus the Dice that the network's probabilities expect of its mask",
        ),
    ),
    compute=lambda findings: assess(findings["vessels"]),
)
