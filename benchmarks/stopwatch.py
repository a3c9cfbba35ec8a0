"""A callback that times a `fit` from the inside."""

import json
import time
from pathlib import Path

import torch
from lightning import Callback, LightningModule, Trainer
from torch import Tensor

# The first epoch would import this, and its seconds belong to the start-up.
import retinaseg.data.augment  # noqa: F401


def now() -> float:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


class Stopwatch(Callback):
    """Writes the seconds of the whole loop, and each step's seconds and shape, as JSON."""

    def __init__(self, path: str) -> None:
        self.path = Path(path)
        self.steps: list[dict[str, object]] = []

    def on_fit_start(self, trainer: Trainer, task: LightningModule) -> None:
        self.start = now()

    def on_train_batch_start(self, *_: object) -> None:
        self.step_start = now()

    def on_train_batch_end(
        self, trainer: Trainer, task: LightningModule, _: object, batch: dict[str, Tensor], __: int
    ) -> None:
        stage = getattr(task, "stage", None)
        self.steps.append(
            {
                "seconds": now() - self.step_start,
                "shape": batch["image"].shape,
                "segments": not stage or stage.name != "classifier",
            }
        )

    def on_train_end(self, trainer: Trainer, task: LightningModule) -> None:
        self.path.write_text(json.dumps({"seconds": now() - self.start, "steps": self.steps}))
