"""Train CAS's networks in stages, within one `fit`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from jsonargparse.typing import OpenUnitInterval, PositiveFloat, PositiveInt
from lightning import Trainer
from torch import Tensor, nn
from torch.nn import functional as F
from torchmetrics.functional.classification import multiclass_accuracy

from retinaseg.cas.patch_classes import class_names, find_classes
from retinaseg.cas.predictor import DEFAULT_FORM, in_form
from retinaseg.cas.routing import PATCH
from retinaseg.cas.sampling import TAG, ClassSampler
from retinaseg.data.datamodule import EpochPlan, FundusDataModule
from retinaseg.data.sampling import Batch
from retinaseg.errors import UserError
from retinaseg.inference.engine import Engine
from retinaseg.inference.predictor import Predictor
from retinaseg.networks import CAS
from retinaseg.targets import VESSELS
from retinaseg.training.loss import Loss
from retinaseg.training.optimisation import Optimisation
from retinaseg.training.training_module import TrainingModule, is_dry_run
from retinaseg.weights.checkpoint import Weights


@dataclass
class Schedule(Optimisation):
    """The length and optimisation of one stage.

    Args:
        epochs: Its length.
        batch_size: By default, the data's.
    """

    epochs: PositiveInt = PositiveInt(10)
    batch_size: PositiveInt | None = None


@dataclass(frozen=True)
class Stage:
    name: str
    network: nn.Module
    schedule: Schedule
    plan: EpochPlan
    epochs: range


class StagedCAS(TrainingModule):
    """Trains the patch classifier, a U-Net on all patches, then a copy of it for each class.

    Args:
        classes: Patch classes, 1 to 4.
        width_thresholds: Vessel widths between the classes, in pixels at the network's scale.
            By default the paper's [3, 5] for three classes, else quantiles of the widths.
        in_channels: Input channels: 1 for `clahe` preprocessing, 4 for `relative`.
        dropout: Of the U-Nets.
        classifier: The classifier's stage.
        pretraining: The U-Net's stage on all patches.
        fine_tuning: Each class's stage. Its epoch holds that class's share of the patches.
        loss: The U-Nets' terms beside cross-entropy.
        threshold: Where a patch's probabilities are cut before it votes.
        flips: Store flip averaging with the weights, as their default.
    """

    network: CAS

    def __init__(
        self,
        classes: int = 3,
        width_thresholds: list[PositiveFloat] | None = None,
        in_channels: int = 1,
        dropout: float = 0.2,
        classifier: Schedule = Schedule(),
        pretraining: Schedule = Schedule(),
        fine_tuning: Schedule = Schedule(),
        loss: Loss = Loss(),
        threshold: OpenUnitInterval = OpenUnitInterval(0.5),
        flips: bool = False,
    ) -> None:
        super().__init__(CAS(in_channels, 1, classes, dropout), threshold, flips=flips)
        self.automatic_optimization = False
        self.width_thresholds, self.loss = width_thresholds, loss
        self.schedules = [classifier, pretraining, *[fine_tuning] * classes]
        self.names = class_names(classes)
        self.stages: list[Stage] = []
        self.finished = False

    def attach(self, data: FundusDataModule) -> None:
        if data.geometry.size != PATCH:
            raise UserError(f"CAS works on patches of {PATCH}: leave --data.patch_size at that.")
        if data.targets != (VESSELS,) or data.sampling != "patches":
            raise UserError("CAS learns vessels from patches: leave --data.targets and .sampling.")
        super().attach(data)
        # Each class's centres are known by image, so all of them stay in memory.
        images = [image.keep() for image in data.images]
        self.classes = find_classes(images, len(self.names), self.width_thresholds)
        data.plan = self.plan

    def plan_epochs(self, trainer: Trainer) -> None:
        networks = [self.network.classifier, self.network.pretrained, *self.network.experts]
        names = ["classifier", "pretraining", *(f"fine-tuning {name}" for name in self.names)]
        only, shares = [None, None, *range(len(self.names))], [1.0, 1.0, *self.classes.shares]
        samplers = [ClassSampler(self.data.geometry, self.classes, each) for each in only]
        ends = np.cumsum([0, *self._stage_lengths(trainer)]).tolist()
        self.stages = [
            Stage(
                names[index],
                networks[index],
                schedule,
                EpochPlan(samplers[index], schedule.batch_size, shares[index]),
                range(ends[index], ends[index + 1]),
            )
            for index, schedule in enumerate(self.schedules)
        ]
        if not is_dry_run(trainer):
            trainer.fit_loop.max_epochs = ends[-1]

    def _stage_lengths(self, trainer: Trainer) -> list[int]:
        """As scheduled, or in the same proportions within the Trainer's `max_epochs`."""
        lengths = np.array([schedule.epochs for schedule in self.schedules])
        # One class needs no classifier.
        lengths[0] *= len(self.names) > 1
        total, least = trainer.max_epochs, np.minimum(lengths, 1)
        if total is None or total < 0 or total == lengths.sum() or is_dry_run(trainer):
            return lengths.tolist()
        if total < least.sum():
            raise UserError(f"CAS has {least.sum()} stages: --trainer.max_epochs must reach that.")
        spare = np.rint(lengths.cumsum() / lengths.sum() * (total - least.sum())).astype(int)
        return (least + np.diff(spare, prepend=0)).tolist()

    def stage_at(self, epoch: int) -> Stage:
        return next((stage for stage in self.stages if epoch in stage.epochs), self.stages[-1])

    @property
    def stage(self) -> Stage:
        return self.stage_at(self.current_epoch)

    def stage_name(self) -> str:
        return self.stage.name

    def notes(self) -> dict[str, str]:
        shares = zip(self.names, self.classes.shares, strict=True)
        return {
            "Width thresholds": f"{self.classes.thresholds} px",
            "Patch classes": ", ".join(f"{name} {share:.1%}" for name, share in shares),
        }

    def plan(self, epoch: int) -> EpochPlan:
        return self.stage_at(epoch).plan

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        return [stage.schedule.build(stage.network) for stage in self.stages]

    def on_train_epoch_start(self) -> None:
        super().on_train_epoch_start()
        stage = self.stage
        if stage.network in self.network.experts and self.current_epoch == stage.epochs.start:
            stage.network.load_state_dict(self.network.pretrained.state_dict())
        self.finished = self.current_epoch == self.stages[-1].epochs[-1]

    def training_step(self, batch: Batch, index: int) -> Tensor:
        stage, steps = self.stage, int(self.trainer.num_training_batches)
        optimiser: Any = self.optimizers()[self.stages.index(stage)]  # type: ignore[index]
        done = (self.current_epoch - stage.epochs.start) * steps + index
        stage.schedule.set_rate(optimiser.optimizer, done, len(stage.epochs) * steps)
        logits = stage.network(batch["image"])
        values = {"stage": float(self.stages.index(stage))}
        if stage.network is self.network.classifier:
            classes = batch[TAG]
            loss = F.cross_entropy(logits.float(), classes)
            accuracy = multiclass_accuracy(logits, classes, len(self.names), "micro")
            values["classifier_accuracy"] = float(accuracy)
        else:
            loss = self.loss(logits, [VESSELS], batch["labels"], batch["weights"], stage.network)
        self.manual_backward(loss)
        optimiser.step()
        optimiser.zero_grad()
        self.log("loss", loss, prog_bar=True, on_step=False, on_epoch=True, batch_size=1)
        self.log_dict(values, on_step=False, on_epoch=True, batch_size=1)
        return loss.detach()

    def validation_predictor(self, engine: Engine) -> Predictor:
        """Until every class has its U-Net, the pretrained one stands in."""
        return in_form(self.weights(), DEFAULT_FORM if self.finished else "pretrained", engine)

    def on_validation_epoch_end(self) -> None:
        super().on_validation_epoch_end()
        if not self.finished:
            self.score = None

    def weights(self) -> Weights:
        waiting = self.stage.name if self.stages and not self.finished else None
        return replace(super().weights(), unfinished=waiting)
