"""Training images, kept in memory up to a limit and read again beyond it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from retinaseg.data.pool import TrainingImage
from retinaseg.targets import Target

MOST_BYTES = 2**29


@dataclass(eq=False)
class Shelved:
    """What planning an epoch needs to know of an image, and the way to its pixels."""

    style: str
    diameter: float
    shape: tuple[int, ...]
    targets: tuple[Target, ...]
    read: Callable[[], TrainingImage]
    kept: TrainingImage | None = None

    def load(self) -> TrainingImage:
        return self.kept or self.read()

    def keep(self) -> TrainingImage:
        self.kept = self.load()
        return self.kept


class Shelf:
    def __init__(self) -> None:
        self.room, self.lock = MOST_BYTES, threading.Lock()

    def add(self, image: TrainingImage, read: Callable[[], TrainingImage]) -> Shelved:
        planes = 5 + sum(len(each.channels) + 1 for each in image.labels.values())
        with self.lock:
            self.room -= planes * image.inside.size
            kept = image if self.room > 0 else None
        return Shelved(
            image.style, image.diameter, image.inside.shape, (*image.labels,), read, kept
        )
