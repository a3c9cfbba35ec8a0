"""Training samples, patches or whole images, drawn afresh from an epoch's pool."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from retinaseg.data.pool import PoolImage
from retinaseg.data.shelf import Shelved
from retinaseg.targets import EYE, Target
from retinaseg.threads import in_order

# The eight flips and quarter turns of a square. None of them resamples.
SYMMETRIES = np.array(
    [np.diag((x, y))[::turn] for x in (1, -1) for y in (1, -1) for turn in (1, -1)], float
)

Batch = dict[str, Any]


@dataclass(frozen=True)
class Window:
    """A square on a pool image. `matrix` maps its pixels to the image's; `tags` join the batch."""

    image: PoolImage
    size: int
    matrix: np.ndarray
    is_warped: bool
    tags: dict[str, int] = field(default_factory=dict)

    def cut(self, planes: np.ndarray, resampling: int) -> np.ndarray:
        flags = (resampling if self.is_warped else cv2.INTER_NEAREST) | cv2.WARP_INVERSE_MAP
        return np.atleast_3d(cv2.warpAffine(planes, self.matrix, (self.size,) * 2, flags=flags))


@dataclass(frozen=True)
class Geometry:
    """Windows are `size` pixels square. A share `warped` is turned, and zoomed up to `zoom`."""

    size: int
    warped: float
    zoom: float
    mirrored: bool
    quarter_turns: bool = True

    def window(self, image: PoolImage, centre: int, rng: Generator) -> Window:
        """Around the pixel with this flat index."""
        allowed = SYMMETRIES if self.quarter_turns else SYMMETRIES[::2]
        linear = allowed[rng.integers(len(allowed)) if self.mirrored else 0]
        is_warped = rng.random() < self.warped
        if is_warped:
            angle, zoom = rng.uniform(0, 2 * np.pi), self.zoom ** rng.uniform(-1, 1)
            cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
            linear = np.array([[cos, -sin], [sin, cos]]) @ linear
        y, x = divmod(int(centre), image.planes.shape[1])
        matrix = np.column_stack([linear, (x, y) - linear.sum(1) * (self.size // 2)])
        return Window(image, self.size, matrix, is_warped)


class PatchSampler:
    """Windows centred anywhere in the FOV: of `best_of` places, that with the most vessel edge."""

    # Whether strong augmentation may show an image at another scale.
    rescales = True

    def __init__(self, geometry: Geometry, best_of: int = 1) -> None:
        self.geometry, self.best_of = geometry, best_of

    def admits(self, image: Shelved) -> bool:
        """Whether the image may join the pool."""
        return True

    def draw(self, pool: list[PoolImage], rng: Generator) -> Window:
        image = pool[rng.integers(len(pool))]
        centres = [
            int(image.centres[rng.integers(len(image.centres))]) for _ in range(self.best_of)
        ]
        if centres[1:]:
            centres.sort(key=lambda centre: -self._edge(image.source.vessels, centre))
        return self.geometry.window(image, centres[0], rng)

    def _edge(self, vessels: np.ndarray, centre: int) -> int:
        """Edge, not area, so that thin vessels count as much as wide ones."""
        (y, x), reach = divmod(centre, vessels.shape[1]), self.geometry.size // 2
        near = vessels[max(0, y - reach) : y + reach, max(0, x - reach) : x + reach] > 127
        return sum(int(np.count_nonzero(np.diff(near, axis=axis))) for axis in (0, 1))


class WholeImageSampler(PatchSampler):
    """Windows centred on the image, and as wide as the widest."""

    rescales = False

    def draw(self, pool: list[PoolImage], rng: Generator) -> Window:
        image = pool[rng.integers(len(pool))]
        height, width = image.planes.shape[:2]
        return self.geometry.window(image, height // 2 * width + width // 2, rng)


class Batches:
    """One epoch. Each item is a whole batch that depends on `seed` and its index alone.

    A batch holds `image` (N, C, S, S), and by target's name `labels` (N, channels, S, S) and
    `weights` (N, 1, S, S), from 0 to 1. The weight is 0 where there is no label. `styles` names
    each image's dataset. Its last `copies` images are poorer copies of its first.

    `workers` threads cut batches ahead. Unlike processes they start at once, and share the pool.
    """

    def __init__(
        self,
        pools: Sequence[Callable[[], list[PoolImage]]],
        targets: Sequence[Target],
        sampler: PatchSampler,
        seed: tuple[int, ...],
        steps: int,
        batch_size: int,
        copies: int = 0,
        workers: int = 0,
    ) -> None:
        self.pools, self.targets, self.sampler = pools, targets, sampler
        self.part, self.pool, self.workers = 0, pools[0](), workers
        self.seed, self.steps, self.batch_size, self.copies = seed, steps, batch_size, copies

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[Batch]:
        for part, group in groupby(range(self.steps), lambda n: n * len(self.pools) // self.steps):
            if part != self.part:
                self.pool.clear()
                self.part, self.pool = part, self.pools[part]()
            steps, cut = [*group], self._cut
            yield from in_order(cut, steps, self.workers) if self.workers else map(cut, steps)

    def _cut(self, step: int) -> Batch:
        rng = np.random.default_rng([*self.seed, step + 1])
        windows = [self.sampler.draw(self.pool, rng) for _ in range(self.batch_size - self.copies)]
        copied = windows[: self.copies]
        sources = [w.image.planes for w in windows] + [w.image.copy_planes for w in copied]
        windows += copied
        # Cubic, since a linear warp blurs the thinnest vessels and inference does not.
        cuts = [w.cut(each, cv2.INTER_CUBIC) for w, each in zip(windows, sources, strict=True)]
        batch: Batch = {"image": _stacked(cuts), "labels": {}, "weights": {}, "copies": self.copies}
        batch["styles"] = [window.image.source.style for window in windows]
        for target in self.targets:
            planes = _stacked([_label(window, target) for window in windows])
            batch["labels"][target.name] = planes[:, :-1].contiguous() / 255
            batch["weights"][target.name] = planes[:, -1:].contiguous() / 255
        tags = {name: torch.tensor([w.tags[name] for w in windows]) for name in windows[0].tags}
        return batch | tags


def _label(window: Window, target: Target) -> np.ndarray:
    level, upward = window.matrix[0, :2]
    # An eye on its side is neither left nor right.
    if target not in window.image.labels or (target == EYE and abs(level) < 1.5 * abs(upward)):
        return np.zeros((window.size, window.size, target.channels + 1), np.uint8)
    planes = window.cut(window.image.labels[target], cv2.INTER_LINEAR)
    return planes[..., [1, 0, 2]] if target == EYE and level < 0 else planes


def _stacked(arrays: list[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.array(arrays)).permute(0, 3, 1, 2)
