"""Recognise a photograph that was resized, compressed, mirrored or given a quarter turn."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from retinaseg.imaging.photograph import Photograph

SIDE = 64
LEAST_AGREEMENT = 0.94
# Fewer cells than this could agree by chance.
LEAST_CELLS = 500


def _contrast(grey: np.ndarray, inside: np.ndarray) -> np.ndarray:
    cells, covered = (
        cv2.resize(plane, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        for plane in (grey.astype(np.float32), inside)
    )
    contrast = cv2.GaussianBlur(cells, (0, 0), 0.6) - cv2.GaussianBlur(cells, (0, 0), 1.5)
    # Every photograph has a rim, and one strong feature must not outweigh the rest.
    core = cv2.erode(covered, np.ones((7, 7)), borderValue=(0,)) > 250
    cap = np.percentile(abs(contrast[core]), 80) if core.sum() >= LEAST_CELLS else 0
    return contrast.clip(-cap, cap) * core


@dataclass(frozen=True)
class Likeness:
    """Local contrast on two coarse grids, (2, SIDE, SIDE).

    The grid over the frame finds a stretched copy, and that over the FOV a cropped or padded one.
    """

    contrast: np.ndarray

    @classmethod
    def of(cls, photograph: Photograph) -> Likeness:
        grey = cv2.cvtColor(photograph.pixels, cv2.COLOR_RGB2GRAY)
        inside = photograph.fov.mask().view(np.uint8) * np.uint8(255)
        boxes = (slice(None), photograph.fov.box)
        return cls(np.stack([_contrast(grey[box], inside[box]) for box in boxes]))

    def signature(self) -> str:
        """A bit for each cell, as text: too little to show the retina."""
        return base64.b64encode(np.packbits(self.contrast > 0).tobytes()).decode()


class Gallery:
    """The signatures of known photographs."""

    def __init__(self, signatures: Iterable[str]) -> None:
        packed = np.frombuffer(b"".join(map(base64.b64decode, signatures)), np.uint8)
        self.signs = np.unpackbits(packed).reshape(-1, 2, SIDE * SIDE).astype(np.float32) * 2 - 1

    def agreement(self, likeness: Likeness) -> np.ndarray:
        """With each known photograph: near 0 by chance, and near 1 for a copy."""
        by_grid = []
        for index, grid in enumerate(likeness.contrast):
            turns = [np.rot90(side, k).ravel() for side in (grid, grid.T) for k in range(4)]
            weighted = self.signs[:, index] @ np.transpose(turns)
            by_grid.append(weighted.max(1) / (abs(grid).sum() + 1e-9))
        return np.max(by_grid, 0)

    def holds(self, likeness: Likeness) -> bool:
        return bool((self.agreement(likeness) > LEAST_AGREEMENT).any())
