"""What every way of training shares: validation, the threshold, and the checkpoint's contents."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from lightning import LightningModule, Trainer

from retinaseg.data.datamodule import FundusDataModule
from retinaseg.data.samples import Case
from retinaseg.errors import UserError
from retinaseg.evaluation.metrics import areas, best_threshold, count, histogram, rates
from retinaseg.imaging.preprocess import CHANNELS
from retinaseg.inference.settings import Settings
from retinaseg.inference.trainer import gather, segmenter_for
from retinaseg.networks import Network
from retinaseg.weights.checkpoint import KEY, Weights


def is_dry_run(trainer: Trainer) -> bool:
    """Lightning's `fast_dev_run`, which writes nothing."""
    return bool(trainer.fast_dev_run)  # type: ignore[attr-defined]


def has_ended(trainer: Trainer) -> bool:
    """At the end of an epoch: whether it is the last."""
    is_last = trainer.current_epoch + 1 == trainer.max_epochs
    return is_last or trainer.global_step == trainer.max_steps or trainer.should_stop


class Task(LightningModule):
    """Trains `network` on a FundusDataModule.

    A threshold of None is chosen by validation. `inference` holds further `Settings` to store.
    """

    def __init__(self, network: Network, threshold: float | None, **inference: Any) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.threshold, self.inference = threshold, inference
        self.seen_before: dict[str, str] = {}
        self.attached = False
        # This epoch's validation F1, if the epoch may be the best one.
        self.score: float | None = None

    def attach(self, data: FundusDataModule) -> None:
        """Check that model and data fit together, before anything is written or started."""
        if self.network.options["channels"] != CHANNELS[data.preprocessing]:
            raise UserError(
                f"The network takes {self.network.options['channels']} channels, but the "
                f"preprocessing '{data.preprocessing}' gives {CHANNELS[data.preprocessing]}. "
                "Change the network's `channels`, or --data.preprocessing."
            )
        if self.threshold is None and not data.validation:
            raise UserError(
                "With no validation images, nothing can choose the threshold. "
                "Give --model.threshold, or raise --data.validation_subjects."
            )
        self.data, self.attached = data, True
        source = "not tuned" if self.threshold is None else "fixed before training"
        threshold = 0.5 if self.threshold is None else float(self.threshold)
        self.settings = Settings(
            data.preprocessing, data.diameters, threshold, source, **self.inference
        )
        self.weights().description()

    def plan_epochs(self, trainer: Trainer) -> None:
        """Settle the length of training."""
        if (trainer.max_epochs or -1) < 0 and trainer.max_steps < 0:
            raise UserError(
                "The learning rate needs an end to decay to: give --trainer.max_epochs."
            )

    def setup(self, stage: str) -> None:
        if not self.attached:
            self.attach(self.trainer.datamodule)  # type: ignore[attr-defined]
            self.plan_epochs(self.trainer)
        # Each epoch has its own pool, and each rank its own patches and images.
        self.trainer.reload_dataloaders_every_n_epochs = 1  # type: ignore[attr-defined]
        self.trainer._accelerator_connector.use_distributed_sampler = False

    def weights(self) -> Weights:
        return Weights(
            self.network, self.settings, self.data.identity(), self.seen_before | self.data.seen
        )

    def on_train_epoch_start(self) -> None:
        self.score = None
        # Dropout then depends on the epoch alone, so a resumed run repeats an unbroken one.
        seed = np.random.SeedSequence([self.data.seed, self.current_epoch, self.global_rank])
        torch.manual_seed(int(seed.generate_state(1)[0]))

    def on_validation_epoch_start(self) -> None:
        self.segmenter = segmenter_for(self.trainer, self.network, self.validation_settings())
        self.sums: list[tuple[np.ndarray, np.ndarray]] = []

    def validation_settings(self) -> Settings:
        return self.settings

    def validation_step(self, cases: list[Case]) -> None:
        for case in cases:
            result = self.segmenter.segment(case.image)
            where, label = case.region, case.label[case.region]
            self.sums.append(
                (count(result.mask[where], label), histogram(result.probability[where], label))
            )

    def on_validation_epoch_end(self) -> None:
        counts, levels = (np.sum(parts, 0) for parts in zip(*gather(self.sums), strict=True))
        self.score = float(rates(counts)["f1"])
        if self.threshold is None:
            threshold, self.score = best_threshold(levels)
            source = f"best F1 on {len(self.data.validation)} validation images"
            self.settings = replace(self.settings, threshold=threshold, threshold_source=source)
        scores = {"val_f1": self.score, "val_auc": float(areas(levels)["auc_roc"])}
        self.log_dict(scores, prog_bar=True)
        self.log("threshold", self.settings.threshold)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint[KEY] = self.weights().description()
        checkpoint["seed"], checkpoint["has_ended"] = self.data.seed, has_ended(self.trainer)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.data.seed = checkpoint["seed"]
        if self.threshold is None:
            stored = checkpoint[KEY]["settings"]
            tuned = {key: stored[key] for key in ("threshold", "threshold_source")}
            self.settings = replace(self.settings, **tuned)
