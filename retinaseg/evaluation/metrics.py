"""Scores pooled over pixels, by torchmetrics."""

from statistics import fmean

import numpy as np
import torch
from torch import Tensor, nn
from torchmetrics import Metric, MetricCollection
from torchmetrics.classification import (
    BinaryAccuracy,
    BinaryF1Score,
    BinaryPrecision,
    BinaryRecall,
    BinarySpecificity,
    BinaryStatScores,
)
from torchmetrics.functional.classification import binary_f1_score

from retinaseg.imaging.intensity import to_16_bits
from retinaseg.inference.trainer import gather

LEVELS = 65536


class Ranking(Metric):
    """The areas under the ROC and precision-recall curves, from a histogram of 16-bit scores.

    torchmetrics' exact AUROC keeps every pixel, and its binned one reads 0.001 low.
    """

    full_state_update = False
    counts: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_state("counts", torch.zeros(2, LEVELS, dtype=torch.long), dist_reduce_fx="sum")

    def update(self, levels: Tensor, target: Tensor) -> None:
        self.counts += torch.bincount(levels + LEVELS * target.int(), minlength=2 * LEVELS).view(
            2, -1
        )

    def compute(self) -> dict[str, Tensor]:
        """Also the best F1 at any threshold, and that threshold: for validation images only."""
        background, vessel = self.counts.cpu().flip(1).double()
        false, true = background.cumsum(0), vessel.cumsum(0)
        f1 = (2 * true / (true + false + true[-1]))[1:-1]
        return {
            "auc_roc": (background * (true - vessel / 2)).sum() / (false[-1] * true[-1]),
            "auc_pr": (vessel * true / (true + false).clamp(min=1)).sum() / true[-1],
            "best_f1": f1.max(),
            "best_threshold": (LEVELS - 2.5 - f1.argmax()) / (LEVELS - 1),
        }


class RegionScores(nn.Module):
    """Every score of one region, summed over images and over ranks."""

    def __init__(self) -> None:
        super().__init__()
        kinds = {
            "counts": BinaryStatScores,
            "f1": BinaryF1Score,
            "sensitivity": BinaryRecall,
            "specificity": BinarySpecificity,
            "accuracy": BinaryAccuracy,
            "precision": BinaryPrecision,
        }
        self.of_mask = MetricCollection(
            {name: kind(validate_args=False) for name, kind in kinds.items()},
            compute_groups=[list(kinds)],
        )
        self.ranking = Ranking()
        self.dice: list[float] = []

    def update(self, probability: np.ndarray, mask: np.ndarray, label: np.ndarray) -> None:
        """Add one image's pixels of the region."""
        levels, found, target = (
            torch.from_numpy(array.ravel()).to(self.ranking.device)
            for array in (to_16_bits(probability).astype(np.int32), mask, label)
        )
        self.of_mask.update(found, target)
        self.ranking.update(levels, target)
        self.dice.append(float(binary_f1_score(found, target, validate_args=False)))

    def compute(self) -> dict[str, float]:
        scores = self.of_mask.compute()
        counts = dict(zip(("tp", "fp", "tn", "fn"), scores.pop("counts").tolist(), strict=False))
        # An exact sum, so that the order of the ranks does not show in the last digit.
        scores |= self.ranking.compute() | {"mean_dice": fmean(gather(self.dice))}
        return {name: float(value) for name, value in scores.items()} | counts
