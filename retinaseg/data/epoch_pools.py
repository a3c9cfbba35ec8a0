"""Which training images an epoch draws from, and their augmentation."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator

from retinaseg.data.pool import PoolImage
from retinaseg.data.sampling import PatchSampler
from retinaseg.data.shelf import Shelved
from retinaseg.data.variations import Variations
from retinaseg.imaging.preprocess import Preprocessing
from retinaseg.threads import in_threads

if TYPE_CHECKING:
    from retinaseg.data.augment import Strength

# About 1.2 GB of preprocessed planes and labels.
MOST_POOL_PIXELS = 54e6


def has_room_for_another(pool: list[PoolImage]) -> bool:
    copies = (1 + (each.copy_planes is not each.planes) for each in pool)
    pixels = sum(n * each.source.inside.size for n, each in zip(copies, pool, strict=True))
    return pixels < MOST_POOL_PIXELS / 2.5


@dataclass(frozen=True)
class Pools:
    """`chances` has one for each of `images`."""

    images: list[Shelved]
    chances: np.ndarray
    variations: Variations
    augmentation: Strength
    preprocessing: Preprocessing
    with_copies: bool

    def pick(self, size: int, rng: Generator, sampler: PatchSampler) -> list[Shelved]:
        """An epoch's images, each as often as its chance says, to within one."""
        order = rng.permutation(len(self.images))
        marks = (np.arange(size) + rng.uniform(0.01, 0.99)) / size
        chances = self.chances * [sampler.admits(image) for image in self.images]
        chances /= chances.sum()
        return [self.images[i] for i in order[chances[order].cumsum().searchsorted(marks)]]

    def parts(
        self, picked: list[Shelved], rng: Generator, sampler: PatchSampler, steps: int
    ) -> list[Callable[[], list[PoolImage]]]:
        """A pool too large for memory is made a part at a time, each for its share of the steps."""
        pixels = sum(math.prod(image.shape) for image in picked) * self.variations.narrowest**2
        needed = math.ceil(pixels * (1 + self.with_copies) / MOST_POOL_PIXELS)
        count = min(needed, len(picked), steps)
        seeds = rng.bit_generator.seed_seq.spawn(len(picked))  # type: ignore[attr-defined]
        return [
            partial(self._make, picked[n::count], seeds[n::count], sampler) for n in range(count)
        ]

    def _make(
        self, images: list[Shelved], seeds: list[Any], sampler: PatchSampler
    ) -> list[PoolImage]:
        # Imported here: it takes seconds, and only training needs it.
        from retinaseg.data.augment import Augmenter

        def prepare(shelved: Shelved, seed: Any) -> PoolImage:
            rng = np.random.default_rng(seed)
            image = self.variations.of(shelved.load(), rng, sampler.rescales)
            # An Augmenter holds a random stream, so threads cannot share one.
            augmenter = Augmenter(self.augmentation)
            return PoolImage(image, augmenter, self.preprocessing, rng, self.with_copies)

        # Augmenting takes several copies of an image, so large ones go a few at a time.
        largest = max(math.prod(image.shape) for image in images)
        return in_threads(prepare, images, seeds, most=math.ceil(MOST_POOL_PIXELS / 8 / largest))
