"""What was found in a photograph, by name. Without torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from retinaseg.imaging.photograph import Photograph
from retinaseg.imaging.view import View
from retinaseg.inference.result import Prepared, Segmentation, prepare
from retinaseg.inference.settings import Settings
from retinaseg.targets import Target, channel_slices

# A heat map that stays under this holds no point.
LEAST_PEAK = 0.25


@dataclass(frozen=True)
class SavedMask:
    """A mask read from a file, which may not hold the probabilities behind it."""

    mask: np.ndarray
    probability: np.ndarray | None = None


@dataclass(frozen=True)
class ClassMap:
    """`view_probabilities` is (classes, H, W)."""

    view: View
    view_probabilities: np.ndarray

    @cached_property
    def classes(self) -> np.ndarray:
        """The number of each pixel's class, at the input's size; 0 outside the field of view."""
        planes = map(self.view.restore, self.view_probabilities)
        best = next(planes)
        classes = np.zeros(best.shape, np.uint8)
        for number, plane in enumerate(planes, start=1):
            classes[plane > best] = number
            np.maximum(best, plane, out=best)
        return classes

    @property
    def mask(self) -> np.ndarray:
        """True in every class but the first."""
        return self.classes > 0


@dataclass(frozen=True)
class Point:
    """`position` is (x, y) in the input's pixels, or None if the point is not in view."""

    position: tuple[float, float] | None

    @classmethod
    def of(cls, view: View, heat: np.ndarray) -> Point:
        """The centre of mass of the highest peak's upper half."""
        heat = heat * view.inside()
        peak = heat.argmax()
        # A peak on the rim is the flank of one beyond it.
        core = cv2.erode(view.inside(), np.ones((5, 5)), borderValue=(0,))
        if heat.flat[peak] < LEAST_PEAK or not core.flat[peak]:
            return cls(None)
        above = heat - heat.flat[peak] / 2
        peaks = cv2.connectedComponents((above > 0).view(np.uint8))[1]
        rows, columns = np.nonzero(peaks == peaks.flat[peak])
        x, y = view.in_frame(np.average([columns, rows], 1, above[rows, columns]))
        return cls((round(float(x), 2), round(float(y), 2)))


@dataclass(frozen=True)
class Grade:
    """The probability of each class, for the whole image."""

    probabilities: np.ndarray

    @classmethod
    def of(cls, view: View, planes: np.ndarray) -> Grade:
        """The pixels' geometric mean, which is the softmax of their mean logits."""
        inside = view.inside()
        logs = (np.log(planes + 1e-30) * inside).sum((1, 2), float) / max(1, inside.sum())
        odds = np.exp(logs - logs.max())
        # The last digits depend on the number of threads.
        return cls((odds / odds.sum()).round(6))


Finding = Segmentation | ClassMap | Point | Grade


def read_outputs(
    view: View,
    probabilities: np.ndarray,
    targets: Sequence[Target],
    threshold: float,
    least_piece: int = 0,
) -> dict[str, Finding]:
    """Each target's finding, from a network's probabilities (channels, H, W)."""
    found: dict[str, Finding] = {}
    for target, channels in channel_slices(targets).items():
        planes = probabilities[channels]
        match target.kind:
            case "mask":
                found[target.name] = Segmentation(view, planes.squeeze(0), threshold, least_piece)
            case "classes":
                found[target.name] = ClassMap(view, planes)
            case "point":
                found[target.name] = Point.of(view, planes.squeeze(0))
            case "grade":
                found[target.name] = Grade.of(view, planes)
    return found


@dataclass
class Findings:
    """A photograph, and what predictors have added: `findings["vessels"].mask`."""

    photograph: Photograph
    found: dict[str, Any] = field(default_factory=dict)
    _prepared: dict[Any, Prepared] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Any:
        return self.found[name]

    def prepared(self, settings: Settings) -> Prepared:
        """Networks with one scale and preprocessing share their input."""
        key = (settings.preprocessing, *settings.fov_diameter)
        if key not in self._prepared:
            self._prepared[key] = prepare(self.photograph, settings)
        return self._prepared[key]
