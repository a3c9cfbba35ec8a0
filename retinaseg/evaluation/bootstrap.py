"""95% intervals, by drawing subjects with replacement."""

import numpy as np

from retinaseg.evaluation.tally import REGIONS, SECOND, Scores, Tally, scores_of, stacked

DRAWS = 2000
BINS = 256


def subject_draws(subjects: list[str]) -> np.ndarray:
    """(DRAWS, images): how often each image is drawn. The same subjects get the same draws."""
    names, subject_of = np.unique(subjects, return_inverse=True)
    chances = np.full(len(names), 1 / len(names))
    return np.random.default_rng(0).multinomial(len(names), chances, DRAWS)[:, subject_of]


def resampled(tallies: list[Tally]) -> Scores:
    """Each score in each draw, so that results can be paired."""
    weights = subject_draws([tally.subject for tally in tallies])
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
