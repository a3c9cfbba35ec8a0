"""Time `fit`, with validation after every epoch, beside a plain fp32 Lightning loop.

The plain loop has the same network and batch shape, Adam, and its patches ready in memory.
"""

import json
import logging
import os
import sys
import time
import warnings
from argparse import ArgumentParser
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from lightning import LightningModule, Trainer
from measuring import RETINASEG, matrix_rate, operations, row, start_table, timed
from torch import Tensor, nn
from torch.nn import functional as F

from retinaseg.networks import CAS
from retinaseg.training.runs import latest_checkpoint
from retinaseg.weights.checkpoint import load_weights

CONFIGS = ["compact_quick", "compact_default", "dnet_drive", "cas_drive"]
PLAIN_STEPS = 12


@dataclass(frozen=True)
class Timing:
    """`share` is of the loop's time, in forward, backward and optimiser steps."""

    network: nn.Module
    shape: list[int]
    patches_per_second: float
    share: float
    startup: float
    peak: float


def time_fit(config: str, *options: str) -> Timing:
    with TemporaryDirectory() as root:
        path = Path(root, "times.json")
        seconds, peak = timed(
            *(*RETINASEG, "fit", f"--config={config}", f"--trainer.default_root_dir={root}"),
            # Five are the fewest epochs that hold CAS's stages.
            f"--trainer.max_epochs={5 if config.startswith('cas') else 1}",
            "--data.validation_subjects=2",
            *("--trainer.callbacks+=stopwatch.Stopwatch", f"--trainer.callbacks.path={path}"),
            *options,
            PYTHONPATH=os.pathsep.join(sys.path),
        )
        loop = json.loads(path.read_bytes())
        network = load_weights(latest_checkpoint(Path(root), None)).network
    share = sum(step["seconds"] for step in loop["steps"]) / loop["seconds"]
    steps = [step for step in loop["steps"] if step["segments"]]
    rate = share * sum(step["shape"][0] for step in steps) / sum(step["seconds"] for step in steps)
    network = network.pretrained if isinstance(network, CAS) else network
    return Timing(network, steps[0]["shape"], rate, share, seconds - loop["seconds"], peak)


class Plain(LightningModule):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network.train()

    def training_step(self, batch: tuple[Tensor, Tensor], index: int) -> Tensor:
        # The first steps pay for setting up, which is not counted against this loop.
        if index == 2:
            self.start = time.perf_counter()
        return F.binary_cross_entropy_with_logits(self.network(batch[0]), batch[1])

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters())


def plain_rate(network: nn.Module, images: Tensor) -> float:
    task, batch = Plain(network), (images, (images[:, :1] > 1).float())
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    trainer = Trainer(max_epochs=1, devices=1, enable_checkpointing=False, **quiet)
    trainer.fit(task, iter([batch] * (2 + PLAIN_STEPS)))
    return PLAIN_STEPS * len(images) / (time.perf_counter() - task.start)


def compare(config: str, options: list[str]) -> None:
    ours = time_fit(config, *options)
    images = torch.randn(ours.shape)
    plain, rate = plain_rate(ours.network, images), ours.patches_per_second
    work = operations(lambda: ours.network(images).sum().backward()) / len(images)
    row(
        *(f"`{config}`", f"{ours.share:.0%}", f"{rate:.0f}", f"{plain:.0f}"),
        *(f"{rate / plain:.1f}×", f"{ours.startup:.0f}", f"{ours.peak:.0f}"),
        f"{work * rate / matrix_rate():.0%}",
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__, epilog="Other --key=value options go to `fit`.")
    parser.add_argument("configs", nargs="*", default=CONFIGS)
    known, options = parser.parse_known_args()
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    start_table(
        "Training",
        *("config", "time in the network", "patches a second", "plain loop", "ratio"),
        *("start-up, s", "peak MB", "share of peak"),
    )
    for config in known.configs:
        compare(config, options)


if __name__ == "__main__":
    main()
