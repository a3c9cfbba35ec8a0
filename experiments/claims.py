"""What the papers claim, and the rule that judges a claim."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from experiments.provenance import Result
from retinaseg.data.layouts import LAYOUTS
from retinaseg.evaluation.bootstrap import interval, subject_draws
from retinaseg.evaluation.metrics import rates

# F1 and AUC in Tables 2 to 4 of Jiang et al.
DNET_PAPER = {
    "111": (0.8021, 0.9714),
    "124": (0.8132, 0.9800),
    "124_msif_3_6_12": (0.8246, 0.9864),
}
# Each claim, the variant that it holds to be better, and the other one.
DNET_CLAIMS = [
    ("dilations (1,2,4) beat none", "124", "111"),
    ("MSIF at 3/6/12 adds to them", "124_msif_3_6_12", "124"),
    ("the whole network beats the plain one", "124_msif_3_6_12", "111"),
]
NOT_TESTED = "not tested at length"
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
    """One result's F1 less another's, with its 95% interval, paired by subject."""

    value: float
    low: float
    high: float

    @classmethod
    def between(cls, better: Sequence[Result], worse: Sequence[Result], region: str) -> Gap:
        """Each side is the mean over its seeds."""
        protocol = better[0]["protocol"]
        length = LAYOUTS[protocol["dataset"]].subject_length
        draws = subject_draws([image[:length] for image in protocol["images"]])
        drawn, exact = [], []
        for side in (better, worse):
            drawn.append(np.mean([rates(draws @ r["image_counts"][region])["f1"] for r in side], 0))
            exact.append(np.mean([result[region]["f1"] for result in side]))
        return cls(float(exact[0] - exact[1]), *interval(drawn[0] - drawn[1]))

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


def seed_noise(variants: Sequence[Sequence[float]]) -> float:
    """Two standard deviations of the gap that seeds alone give between two variants' means."""
    return float(2 * np.sqrt(2 * np.var(variants, 1, ddof=1).mean() / len(variants[0])))
