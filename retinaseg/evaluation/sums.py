"""For each kind of target, the sums that add up over images, and the scores that follow.

Every kind has an `f1`. Leading dimensions are kept throughout.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from retinaseg.evaluation.metrics import areas, count, histogram, rates, ratio
from retinaseg.evaluation.structure import structure_scores
from retinaseg.targets import Kind, Target

# A point this near its label, as a share of the FOV's diameter, counts as found.
POINT_TOLERANCE = 0.05
GRADE_LEVELS = 1000

Scores = dict[str, np.ndarray]
Position = tuple[float, float] | None


@dataclass(frozen=True)
class MaskSums:
    """`dice` sums the images' own F1, and counts them. An observer's mask has no `histogram`."""

    counts: np.ndarray
    dice: np.ndarray
    histogram: np.ndarray | None = None
    structure: np.ndarray | None = None

    @classmethod
    def of(
        cls, label: np.ndarray, mask: np.ndarray, probability: np.ndarray | None = None
    ) -> MaskSums:
        counts = count(mask, label)
        levels = None if probability is None else histogram(probability, label)
        return cls(counts, np.array([rates(counts)["f1"], 1]), levels)

    def scores(self, target: Target) -> Scores:
        scores = rates(self.counts) | ({} if self.histogram is None else areas(self.histogram))
        scores["mean_dice"] = ratio(self.dice[..., 0], self.dice[..., 1])
        return scores | ({} if self.structure is None else structure_scores(self.structure))


@dataclass(frozen=True)
class ClassSums:
    """Pixels, or for a grade images, by their labelled class (rows) and their found class.

    A grade of two classes has a `histogram` of the second one's probability.
    """

    confusion: np.ndarray
    histogram: np.ndarray | None = None

    @classmethod
    def of_grade(cls, label: int, probabilities: np.ndarray) -> ClassSums:
        sums = cls.of(label, probabilities.argmax(), len(probabilities))
        if len(probabilities) > 2:
            return sums
        levels = np.zeros((2, GRADE_LEVELS + 1), int)
        levels[label, round(probabilities[1] * GRADE_LEVELS)] = 1
        return cls(sums.confusion, levels)

    @classmethod
    def of(cls, label: Any, found: Any, classes: int) -> ClassSums:
        pairs = np.ravel(label).astype(int) * classes + np.ravel(found)
        return cls(np.bincount(pairs, minlength=classes**2).reshape(classes, classes))

    def scores(self, target: Target) -> Scores:
        """`f1` is the mean over the classes that were labelled or found."""
        right = np.diagonal(self.confusion, 0, -2, -1)
        either = self.confusion.sum(-1) + self.confusion.sum(-2)
        each = ratio(2 * right, either)
        scores = {
            "f1": ratio(each.sum(-1), np.count_nonzero(either, axis=-1)),
            "accuracy": ratio(right.sum(-1), self.confusion.sum((-2, -1))),
            **{f"f1_{name}": each[..., number] for number, name in enumerate(target.classes)},
        }
        if target.classes[0] == "background":
            found = self.confusion[..., 1:, 1:].sum((-2, -1))
            scores["named_rightly"] = ratio(right[..., 1:].sum(-1), found)
        if self.histogram is not None:
            # One class alone has no curve.
            has_both = self.histogram.sum(-1).all(-1)
            scores["auc_roc"] = np.where(has_both, areas(self.histogram)["auc_roc"], np.nan)
        return scores


@dataclass(frozen=True)
class PointSums:
    """`points` counts those labelled, found, and both; `hits` those found within the tolerance."""

    points: np.ndarray
    hits: np.ndarray
    error: np.ndarray

    @classmethod
    def of(cls, label: Position, found: Position, diameter: float) -> PointSums:
        error = math.dist(label, found) / diameter if label and found else 0.0
        points = np.array([bool(label), bool(found), bool(label and found)], int)
        return cls(points, np.array(points[2] * (error <= POINT_TOLERANCE)), np.array(error))

    def scores(self, target: Target) -> Scores:
        labelled, found, both = np.moveaxis(self.points, -1, 0)
        return {
            "f1": ratio(2 * self.hits, labelled + found),
            "sensitivity": ratio(self.hits, labelled),
            "precision": ratio(self.hits, found),
            # With no pair to measure, 0 would read as a perfect result.
            "error_fov_diameters": np.where(both > 0, ratio(self.error, both), np.nan),
        }


Sums = MaskSums | ClassSums | PointSums
SUMS: dict[Kind, type[Sums]] = {
    "mask": MaskSums,
    "classes": ClassSums,
    "grade": ClassSums,
    "point": PointSums,
}


def arrays_of(sums: Sums) -> dict[str, np.ndarray]:
    found = {field.name: getattr(sums, field.name) for field in fields(sums)}
    return {name: array for name, array in found.items() if array is not None}


def combined(parts: Sequence[Sums], combine: Callable[[np.ndarray], np.ndarray]) -> Any:
    """`combine` takes each array with the parts as its first dimension."""
    stacks = {
        name: np.stack([getattr(part, name) for part in parts]) for name in arrays_of(parts[0])
    }
    return type(parts[0])(**{name: combine(stack) for name, stack in stacks.items()})


def total(parts: Sequence[Sums]) -> Any:
    return combined(parts, lambda stack: stack.sum(0))
