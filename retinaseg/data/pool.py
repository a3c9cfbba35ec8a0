"""Training images at the network's scale, and the augmented copies that an epoch draws from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.random import Generator

from retinaseg.data.degrade import poorer_copy
from retinaseg.data.labels import label_planes, labelled_region
from retinaseg.data.samples import Case
from retinaseg.imaging.preprocess import Preprocessing, preprocess
from retinaseg.imaging.view import View, resize
from retinaseg.targets import VESSELS, Target

if TYPE_CHECKING:
    from retinaseg.data.augment import Augmenter


@dataclass(frozen=True)
class LabelPlanes:
    """A plane for each of a target's channels, and the weight of each pixel, from 0 to 255."""

    channels: list[np.ndarray]
    weight: np.ndarray

    def map(self, change: Callable[[np.ndarray], np.ndarray]) -> LabelPlanes:
        return LabelPlanes([*map(change, self.channels)], change(self.weight))


@dataclass(frozen=True, eq=False)
class TrainingImage:
    """At the network's scale, all 8-bit. `region` runs from 0 to 255, and `inside` to 1."""

    photograph: np.ndarray
    inside: np.ndarray
    labels: dict[Target, LabelPlanes]
    region: np.ndarray
    diameter: float
    style: str

    @classmethod
    def of(cls, case: Case, diameters: tuple[float, float], style: str) -> TrainingImage:
        view = View.within(case.photograph.fov, diameters)
        region, labels = view.share(case.region), {}
        for target, label in case.labels.items():
            labelled = labelled_region(label, case.region, target)
            weight = region if labelled is case.region else view.share(labelled)
            labels[target] = LabelPlanes(label_planes(label, view, target), weight)
        photograph = case.photograph.shown(view)
        return cls(photograph, view.inside(), labels, region, view.fov.diameter * view.zoom, style)

    @property
    def vessels(self) -> np.ndarray:
        """From 0 to 255; all 0 if they have no label."""
        if VESSELS not in self.labels:
            return np.zeros_like(self.inside)
        [plane] = self.labels[VESSELS].channels
        return plane

    def zoomed(self, zoom: float) -> TrainingImage:
        shape = tuple(round(side * zoom) for side in self.inside.shape)

        def resized(plane: np.ndarray) -> np.ndarray:
            return resize(plane, shape, cv2.INTER_LINEAR)

        labels = {target: planes.map(resized) for target, planes in self.labels.items()}
        photograph, inside = resize(self.photograph, shape), resized(self.inside)
        region, diameter = resized(self.region), self.diameter * zoom
        return TrainingImage(photograph, inside, labels, region, diameter, self.style)


class PoolImage:
    """A training image, augmented and preprocessed once for all the patches of an epoch.

    Each of `labels` is (H, W, channels + 1), with the weight last. `copy_planes` are those of a
    poorer copy of the same photograph.
    """

    def __init__(
        self,
        image: TrainingImage,
        augmenter: Augmenter,
        method: Preprocessing,
        rng: Generator,
        with_copy: bool = False,
    ) -> None:
        photograph, inside = augmenter.whole_image(
            image.photograph, image.vessels, image.inside, rng
        )
        self.source = image
        self.planes = preprocess(photograph, inside, method)
        self.copy_planes = self.planes
        if with_copy:
            self.copy_planes = preprocess(poorer_copy(photograph, rng), inside, method)
        self.labels = {
            target: cv2.merge([*planes.channels, planes.weight * inside])
            for target, planes in image.labels.items()
        }
        self.centres = np.flatnonzero(image.region * inside > 127).astype(np.int32)
