"""What every way of training shares: validation, the threshold, and the checkpoint's contents."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from lightning import LightningModule, Trainer

from retinaseg.data.datamodule import FundusDataModule
from retinaseg.data.samples import Case
from retinaseg.errors import UserError
from retinaseg.evaluation.metrics import areas, best_threshold, cross_entropy
from retinaseg.evaluation.sums import Sums, total
from retinaseg.evaluation.tally import Place, main_sums, pooled
from retinaseg.imaging.preprocess import CHANNELS
from retinaseg.inference.engine import Engine
from retinaseg.inference.predictor import Predictor
from retinaseg.inference.settings import FIXED, Settings
from retinaseg.networks import Network
from retinaseg.targets import channel_count
from retinaseg.training.ranks import engine_of, gather
from retinaseg.weights.checkpoint import KEY, Weights


def is_dry_run(trainer: Trainer) -> bool:
    """Lightning's `fast_dev_run`, which writes nothing."""
    return bool(trainer.fast_dev_run)  # type: ignore[attr-defined]


def has_ended(trainer: Trainer) -> bool:
    """At the end of an epoch: whether it is the last."""
    is_last = trainer.current_epoch + 1 == trainer.max_epochs
    return is_last or trainer.global_step == trainer.max_steps or trainer.should_stop


class TrainingModule(LightningModule):
    """Trains `network` on a FundusDataModule.

    A threshold of None is chosen by validation. `inference` holds further `Settings` to store.
    """

    def __init__(self, network: Network, threshold: float | None, **inference: Any) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.threshold, self.inference = threshold, inference
        self.parent: Weights | None = None
        self.attached = False
        # This epoch's validation F1, if the epoch may be the best one.
        self.score: float | None = None

    def _first_settings(self, data: FundusDataModule) -> Settings:
        """What the options give; the rest is the parent's, or else the default."""
        fixed = self.inference | ({"threshold": float(self.threshold)} if self.threshold else {})
        if not self.parent:
            plain = Settings(data.preprocessing, data.diameters, 0.5)
            sources = dict.fromkeys(plain.with_sources(), FIXED) | {"threshold": "not tuned"}
            sources |= {} if data.fov_diameter else {"fov_diameter": "the training images' range"}
            return replace(plain, sources=sources).changed(FIXED, **fixed)
        settings = self.parent.settings
        sources = dict.fromkeys(settings.with_sources(), "the parent weights'")
        for name, value in (
            ("preprocessing", data.preprocessing),
            ("fov_diameter", data.diameters),
        ):
            fixed |= {name: value} if value != getattr(settings, name) else {}
        return replace(settings, sources=sources).changed(FIXED, **fixed)

    def attach(self, data: FundusDataModule) -> None:
        """Check that model and data fit together, before anything is written or started."""
        if self.parent:
            data.inherit(self.parent.settings.preprocessing, self.parent.settings.fov_diameter)
        data.setup("fit")
        network, needed = self.network, channel_count(data.targets)
        network.fit_to(CHANNELS[data.preprocessing])
        if network.in_channels != CHANNELS[data.preprocessing]:
            raise UserError(
                f"The network takes {network.in_channels} channels, but the "
                f"preprocessing '{data.preprocessing}' gives {CHANNELS[data.preprocessing]}. "
                "Change the network's `in_channels`, or --data.preprocessing."
            )
        if network.out_channels != needed:
            raise UserError(
                f"The network gives {network.out_channels} channels, but the targets need "
                f"{needed}. Change the network's `out_channels`, or --data.targets."
            )
        has_masks = any(target.kind == "mask" for target in data.targets)
        if self.threshold is None and has_masks and not data.validation and not self.parent:
            raise UserError(
                "With no validation images, nothing can choose the threshold. "
                "Give --model.threshold, or raise --data.validation_subjects."
            )
        self.data, self.attached = data, True
        self.settings = self._first_settings(data)
        self.weights().spec()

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
        # Each epoch has its own pool.
        self.trainer.reload_dataloaders_every_n_epochs = 1  # type: ignore[attr-defined]

    def weights(self) -> Weights:
        data, seen, signatures = self.data, self.data.seen, self.data.signatures
        if self.parent:
            seen, signatures = self.parent.seen | seen, self.parent.signatures | signatures
        return Weights(self.network, self.settings, data.targets, data.identity(), seen, signatures)

    def notes(self) -> dict[str, str]:
        """What `fit` should say about this way of training, by title."""
        return {}

    def stage_name(self) -> str | None:
        return None

    def on_train_epoch_start(self) -> None:
        self.score = None
        # Dropout then depends on the epoch alone, so a resumed run repeats an unbroken one.
        seed = np.random.SeedSequence([self.data.seed, self.current_epoch, self.global_rank])
        torch.manual_seed(int(seed.generate_state(1)[0]))

    def on_validation_epoch_start(self) -> None:
        self.predictor = self.validation_predictor(engine_of(self.trainer))
        self.sums: list[dict[Place, Sums]] = []

    def validation_predictor(self, engine: Engine) -> Predictor:
        return Predictor(self.network, self.data.targets, self.settings, engine)

    def validation_step(self, cases: list[Case]) -> None:
        self.sums += [main_sums(case, self.predictor.find(case.photograph).found) for case in cases]

    def on_validation_epoch_end(self) -> None:
        """The score is the targets' mean F1. Masks share a threshold, so they are pooled as one."""
        sums = {place.target: own for place, own in pooled(gather(self.sums)).items()}
        f1s = [own.scores(target)["f1"] for target, own in sums.items() if target.kind != "mask"]
        logged = {}
        if masks := [target for target in sums if target.kind == "mask"]:
            together = total([sums[target] for target in masks])
            f1 = together.scores(masks[0])["f1"]
            if self.threshold is None:
                threshold, f1 = best_threshold(together.histogram)
                source = f"best F1 on {len(self.data.validation)} validation images"
                self.settings = self.settings.changed(source, threshold=threshold)
            f1s.append(f1)
            logged["val_auc"] = float(areas(together.histogram)["auc_roc"])
            self.log("threshold", self.settings.threshold)
        self.score = float(np.mean(f1s))
        self.log("val_loss", cross_entropy(together.histogram) if masks else 1 - self.score)
        self.log_dict({"val_f1": self.score} | logged, prog_bar=True)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint[KEY] = self.weights().spec()
        checkpoint["seed"], checkpoint["has_ended"] = self.data.seed, has_ended(self.trainer)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.data.seed = checkpoint["seed"]
        if self.threshold is None:
            stored = checkpoint[KEY]["settings"]
            source = stored["sources"]["threshold"]
            self.settings = self.settings.changed(source, threshold=stored["threshold"])
