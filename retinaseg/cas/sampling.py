"""Patches that know their class, and patches of one class."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from retinaseg.cas.patch_classes import PatchClasses, patch_class
from retinaseg.data.pool import PoolImage
from retinaseg.data.sampling import Geometry, PatchSampler, Window
from retinaseg.data.shelf import Shelved

TAG = "patch_class"


class ClassSampler(PatchSampler):
    """Tags each patch with its class. With `only`, it draws from that class's known centres."""

    # A zoom would move the known centres, and change the widths that make a class.
    rescales = False

    def __init__(self, geometry: Geometry, classes: PatchClasses, only: int | None = None) -> None:
        super().__init__(geometry)
        self.classes, self.only = classes, only

    def admits(self, image: Shelved) -> bool:
        return self.only is None or len(self.classes.centres[image.keep()][self.only]) > 0

    def draw(self, pool: list[PoolImage], rng: Generator) -> Window:
        if self.only is None:
            return self._tagged(super().draw(pool, rng))
        known = [self.classes.centres[image.source][self.only] for image in pool]
        counts = [len(centres) for centres in known]
        index = rng.choice(len(pool), p=np.divide(counts, sum(counts)))
        image, centre = pool[index], known[index][rng.integers(counts[index])]
        window = self._tagged(self.geometry.window(image, centre, rng))
        if window.tags[TAG] == self.only:
            return window
        # The turn took the patch out of its class; upright, it is known to be in it.
        upright = replace(self.geometry, warped=0, mirrored=False)
        return self._tagged(upright.window(image, centre, rng))

    def _tagged(self, window: Window) -> Window:
        types = window.cut(self.classes.types[window.image.source], cv2.INTER_NEAREST)
        return replace(window, tags={TAG: patch_class(types)})
