"""95% intervals, by drawing subjects with replacement."""

from dataclasses import replace
from typing import Any

import numpy as np

from retinaseg.evaluation.sums import Scores, combined, total
from retinaseg.evaluation.tally import Place, Tally

DRAWS = 2000
BINS = 256


def subject_draws(subjects: list[str]) -> np.ndarray:
    """(DRAWS, images): how often each image is drawn. The same subjects get the same draws."""
    names, subject_of = np.unique(subjects, return_inverse=True)
    chances = np.full(len(names), 1 / len(names))
    return np.random.default_rng(0).multinomial(len(names), chances, DRAWS)[:, subject_of]


def resampled(tallies: list[Tally], place: Place) -> Scores:
    """Each score in each draw, so that results can be paired."""
    tallies = [tally for tally in tallies if place in tally.sums]
    weights = subject_draws([tally.subject for tally in tallies]) * 1.0
    parts: list[Any] = [tally.sums[place] for tally in tallies]
    exact = total(parts).scores(place.target)
    if place.target.kind == "mask":
        levels = _coarse(np.stack([part.histogram for part in parts]))
        parts = [replace(part, histogram=own) for part, own in zip(parts, levels, strict=True)]
    rough = total(parts).scores(place.target)
    draws = combined(parts, lambda stack: np.tensordot(weights, stack, 1)).scores(place.target)
    # Coarse histograms shift the areas a little; the shift at the full sample is taken out.
    return {name: draws[name] + value - rough[name] for name, value in exact.items()}


def _coarse(histograms: np.ndarray) -> np.ndarray:
    """Merge levels so that no bin holds much of either class."""
    pixels = histograms.sum(0)
    mass = (pixels / np.maximum(pixels.sum(1, keepdims=True), 1)).mean(0).cumsum()
    starts = np.unique([0, *mass.searchsorted(np.arange(1, BINS) / BINS)])
    return np.add.reduceat(histograms, starts[starts < len(mass)], -1)


def interval(draws: np.ndarray) -> list[float] | None:
    """Of the draws in which the score is defined."""
    defined = draws[~np.isnan(draws)]
    return np.percentile(defined, (2.5, 97.5)).tolist() if len(defined) else None
