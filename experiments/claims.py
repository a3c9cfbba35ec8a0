"""What the papers claim, and the rule that judges a claim."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from retinaseg.evaluation.bootstrap import interval, subject_draws
from retinaseg.evaluation.metrics import rates

# F1 and AUC in Tables 2 to 4 of Jiang et al.
DNET_PAPER = {
    "111": (0.8021, 0.9714),
    "123": (0.8129, 0.9780),
    "124": (0.8132, 0.9800),
    "123_msif_3_5_7": (0.8154, 0.9795),
    "123_msif_3_6_8": (0.8149, 0.9805),
    "123_msif_3_6_12": (0.8172, 0.9819),
    "124_msif_3_5_7": (0.8168, 0.9803),
    "124_msif_3_6_8": (0.8150, 0.9816),
    "124_msif_3_6_12": (0.8246, 0.9864),
}
# Each claim, the variant that it holds to be better, and the other one.
DNET_CLAIMS = [
    ("Dilations (1,2,3) beat none", "123", "111"),
    ("Dilations (1,2,4) beat none", "124", "111"),
    ("(1,2,4) beats (1,2,3)", "124", "123"),
    ("MSIF at 3/5/7 helps (1,2,4)", "124_msif_3_5_7", "124"),
    ("With (1,2,3), MSIF at 3/6/12 beats 3/5/7", "123_msif_3_6_12", "123_msif_3_5_7"),
    ("With (1,2,4), MSIF at 3/6/12 beats 3/5/7", "124_msif_3_6_12", "124_msif_3_5_7"),
    ("The whole D-Net beats the plain network", "124_msif_3_6_12", "111"),
]
CAS_CLAIMS = [
    ("Three classes beat one", "3", "1"),
    ("Three beat two", "3", "2"),
    ("Three beat four", "3", "4"),
    ("One beats two", "1", "2"),
    ("One beats four", "1", "4"),
    ("Two beat four", "2", "4"),
]


@dataclass(frozen=True)
class Gap:
    """One result's F1 less another's, with its 95% interval, paired by image."""

    value: float
    low: float
    high: float

    @classmethod
    def between(cls, better: dict[str, Any], worse: dict[str, Any], region: str) -> "Gap":
        """For DRIVE, where each image is a subject of its own."""
        draws = subject_draws(better["protocol"]["images"])
        one, other = (rates(draws @ each["image_counts"][region])["f1"] for each in (better, worse))
        return cls(better[region]["f1"] - worse[region]["f1"], *interval(one - other))

    def verdict(self, noise: float, claimed: float | None = None) -> str:
        """A gap counts once it clears both the seeds' noise and the choice of test images."""
        if self.value > noise and self.low > 0:
            is_smaller = claimed is not None and claimed > self.high + noise
            return "held, at a smaller size" if is_smaller else "held"
        if self.value < -noise and self.high < 0:
            return "did not hold: reversed"
        if claimed is not None and claimed > self.high + noise:
            return "did not hold: no gap of that size"
        return "within noise"


def seed_noise(scores: list[float]) -> float:
    """Two standard deviations of the gap between two runs that differ only in their seed."""
    return float(2 * np.sqrt(2) * np.std(scores, ddof=1))
