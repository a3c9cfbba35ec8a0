"""95% intervals, by drawing subjects with replacement."""

import numpy as np

from retinaseg.evaluation.tally import REGIONS, SECOND, Scores, Tally, scores_of, stacked

DRAWS = 2000
BINS = 256


def resampled(tallies: list[Tally]) -> Scores:
    """Each score in each draw. The same subjects get the same draws, so results can be paired."""
    subjects, subject_of = np.unique([tally.subject for tally in tallies], return_inverse=True)
    chances = np.full(len(subjects), 1 / len(subjects))
    weights = np.random.default_rng(0).multinomial(len(subjects), chances, DRAWS)[:, subject_of]
    sums = {key: values for key, values in stacked(tallies).items() if not key.startswith(SECOND)}
    exact = scores_of({key: values.sum(0) for key, values in sums.items()})
    for region in REGIONS:
        sums[f"{region} histogram"] = _coarse(sums[f"{region} histogram"])
    rough = scores_of({key: values.sum(0) for key, values in sums.items()})
    draws = scores_of({key: np.tensordot(weights * 1.0, values, 1) for key, values in sums.items()})
    # Coarse histograms shift the areas a little; the shift at the full sample is taken out.
    return {
        region: {
            name: draws[region][name] + value - rough[region][name] for name, value in row.items()
        }
        for region, row in exact.items()
    }


def _coarse(histograms: np.ndarray) -> np.ndarray:
    """Merge levels so that no bin holds much of either class."""
    total = histograms.sum(0)
    mass = (total / np.maximum(total.sum(1, keepdims=True), 1)).mean(0).cumsum()
    starts = np.unique([0, *mass.searchsorted(np.arange(1, BINS) / BINS)])
    return np.add.reduceat(histograms, starts[starts < len(mass)], -1)


def interval(draws: np.ndarray) -> list[float]:
    return np.percentile(draws, (2.5, 97.5)).tolist()
