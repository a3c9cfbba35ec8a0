"""Training patches, drawn afresh from a pool of preprocessed whole images."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import Dataset

from retinaseg.data.samples import Case
from retinaseg.data.widths import patch_class
from retinaseg.imaging.preprocess import Preprocessing, preprocess
from retinaseg.imaging.view import View, resize

if TYPE_CHECKING:
    from retinaseg.data.augment import Augmenter

# The eight flips and quarter turns of a square. None of them resamples.
SYMMETRIES = np.array(
    [np.diag((x, y))[::turn] for x in (1, -1) for y in (1, -1) for turn in (1, -1)], float
)


def redrawn(label: np.ndarray, zoom: float) -> np.ndarray:
    """A zoomed label as it would be drawn at its new scale: bolder if shrunk, finer if enlarged.

    Labellers draw to the nearest pixel, so coarse datasets have wider vessels than fine ones.
    Zoomed as they are, their labels would contradict each other at one scale.
    """
    edge = np.clip(0.5 + 0.25 * np.log2(zoom), 0.22, 0.68)
    curve = 0.5 + (np.linspace(0, 1, 256) - edge) * 0.5 / min(edge, 1 - edge)
    return cv2.LUT(label, np.rint(255 * curve.clip(0, 1)).astype(np.uint8))


@dataclass
class TrainingImage:
    """At the network's scale, all 8-bit. `label` and `region` run from 0 to 255, `inside` to 1."""

    photograph: np.ndarray
    inside: np.ndarray
    label: np.ndarray
    region: np.ndarray
    diameter: float
    types: np.ndarray | None = None
    class_centres: list[np.ndarray] | None = None

    @classmethod
    def of(cls, case: Case, diameters: tuple[float, float]) -> "TrainingImage":
        view = View.within(case.fov, diameters)
        photograph, diameter = view.photograph(case.image), case.fov.diameter * view.zoom
        return cls(
            photograph, view.inside(), view.share(case.label), view.share(case.region), diameter
        )

    def zoomed(self, zoom: float) -> "TrainingImage":
        shape = tuple(round(side * zoom) for side in self.inside.shape)
        return TrainingImage(
            resize(self.photograph, shape),
            resize(self.inside, shape, cv2.INTER_LINEAR),
            redrawn(resize(self.label, shape, cv2.INTER_LINEAR), zoom),
            resize(self.region, shape, cv2.INTER_LINEAR),
            self.diameter * zoom,
            None if self.types is None else cv2.resize(self.types, shape[::-1], None, 0, 0, 0),
        )


class PoolImage:
    """A training image, augmented and preprocessed once for all the patches of an epoch."""

    def __init__(
        self, image: TrainingImage, augmenter: "Augmenter", method: Preprocessing, rng: Generator
    ) -> None:
        photograph, inside = augmenter.whole_image(image.photograph, image.label, image.inside, rng)
        self.planes = preprocess(photograph, inside, method)
        self.targets = cv2.merge([image.label, image.region * inside])
        self.types, self.class_centres = image.types, image.class_centres
        self.centres = np.flatnonzero(self.targets[..., 1] > 127).astype(np.int32)


@dataclass(frozen=True)
class Geometry:
    """Patches are `size` pixels square. A share `warped` is turned, and zoomed up to `zoom`."""

    size: int
    warped: float
    zoom: float
    mirrored: bool

    def upright(self, x: int, y: int) -> np.ndarray:
        return np.array([[1, 0, x - self.size // 2], [0, 1, y - self.size // 2]], float)

    def draw(self, x: int, y: int, rng: Generator) -> tuple[np.ndarray, bool]:
        """A map from the patch to the image around this centre; and whether it resamples."""
        linear = SYMMETRIES[rng.integers(len(SYMMETRIES)) if self.mirrored else 0]
        is_warped = rng.random() < self.warped
        if is_warped:
            angle, zoom = rng.uniform(0, 2 * np.pi), self.zoom ** rng.uniform(-1, 1)
            cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
            linear = np.array([[cos, -sin], [sin, cos]]) @ linear
        return np.column_stack([linear, (x, y) - linear.sum(1) * (self.size // 2)]), is_warped

    def cut(self, planes: np.ndarray, matrix: np.ndarray, method: int) -> np.ndarray:
        size = (self.size, self.size)
        return cv2.warpAffine(planes, matrix, size, flags=method | cv2.WARP_INVERSE_MAP)


class PatchBatches(Dataset[dict[str, Tensor]]):
    """One epoch. Each item is a whole batch that depends on `seed` and its index alone.

    A batch holds `image` (N, C, S, S); `label` and `weight` (N, 1, S, S), from 0 to 1; and
    `patch_class` (N,), which is 0 unless the images have vessel types.
    """

    def __init__(
        self,
        pool: list[PoolImage],
        geometry: Geometry,
        seed: tuple[int, ...],
        steps: int,
        batch_size: int,
        only_class: int | None = None,
    ) -> None:
        self.pool, self.geometry = pool, geometry
        self.seed, self.steps, self.batch_size = seed, steps, batch_size
        self.only_class = only_class
        if only_class is not None:
            counts = [len(image.class_centres[only_class]) for image in pool]
            self.chances = np.divide(counts, sum(counts))

    def __len__(self) -> int:
        return self.steps

    def __getitem__(self, step: int) -> dict[str, Tensor]:
        if step >= self.steps:
            raise IndexError(step)
        rng = np.random.default_rng([*self.seed, step + 1])
        patches = [self._patch(rng) for _ in range(self.batch_size)]
        planes, targets, classes = map(np.array, zip(*patches, strict=True))
        label, weight = torch.from_numpy(targets).permute(3, 0, 1, 2)[:, :, None].contiguous() / 255
        return {
            "image": torch.from_numpy(planes).permute(0, 3, 1, 2),
            "label": label,
            "weight": weight,
            "patch_class": torch.from_numpy(classes),
        }

    def _patch(self, rng: Generator) -> tuple[np.ndarray, np.ndarray, int]:
        cut = self.geometry.cut
        if self.only_class is None:
            image = self.pool[rng.integers(len(self.pool))]
            centres = image.centres
        else:
            image = self.pool[rng.choice(len(self.pool), p=self.chances)]
            centres = image.class_centres[self.only_class]
        y, x = divmod(int(centres[rng.integers(len(centres))]), image.planes.shape[1])
        matrix, is_warped = self.geometry.draw(x, y, rng)
        kind = 0
        if image.types is not None:
            kind = patch_class(cut(image.types, matrix, cv2.INTER_NEAREST))
        if self.only_class not in (None, kind):
            # The turn took the patch out of its class; upright, it is known to be in it.
            matrix, is_warped, kind = self.geometry.upright(x, y), False, self.only_class
        # Cubic, since a linear warp blurs the thinnest vessels and inference does not.
        planes = cut(image.planes, matrix, cv2.INTER_CUBIC if is_warped else cv2.INTER_NEAREST)
        targets = cut(image.targets, matrix, cv2.INTER_LINEAR if is_warped else cv2.INTER_NEAREST)
        return np.atleast_3d(planes), targets, kind
