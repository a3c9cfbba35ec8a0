"""A run's checkpoints: last.ckpt after every epoch, best.ckpt, and the one that resumes it."""

from pathlib import Path
from typing import Any

import torch
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.plugins import TorchCheckpointIO

from retinaseg.errors import UserError
from retinaseg.imaging.files import replacing
from retinaseg.training.runs import BEST, LAST
from retinaseg.training.training_module import TrainingModule, has_ended, is_dry_run


class RunCheckpoints(Checkpoint):
    """The best epoch has the highest validation F1; with no validation, it is the last."""

    def __init__(self) -> None:
        self.run = Path()
        self.best_score: float | None = None
        self.resumed_score: float | None = None
        self.first_loss = 0.0
        self.losses: list[torch.Tensor] = []

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Any, index: int
    ) -> None:
        self.losses.append(outputs["loss"].float() * trainer.accumulate_grad_batches)

    def _has_exploded(self, trainer: Trainer) -> bool:
        """Whether this epoch's loss is far above where training began, and above a coin's."""
        losses, self.losses = torch.stack(self.losses), []
        self.first_loss = self.first_loss or float(losses[0])
        is_sound = float(losses.nanmean()) <= 3 * max(self.first_loss, 1)
        return not trainer.strategy.reduce_boolean_decision(is_sound, all=True)

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        assert isinstance(module, TrainingModule)
        # Before saving, so that a diverged epoch never replaces a sound one.
        if not all(tensor.isfinite().all() for tensor in module.state_dict().values()):
            raise UserError("Training diverged: the weights hold NaN. Lower the learning rate.")
        if self.losses and self._has_exploded(trainer):
            raise UserError("Training diverged: the loss has exploded. Lower the learning rate.")
        if module.score is not None and module.score >= (self.best_score or 0):
            self.best_score = module.score
            self._save(trainer, BEST)
        elif has_ended(trainer) and self.best_score is None and not module.weights().unfinished:
            self._save(trainer, BEST)
        self._save(trainer, LAST)

    def _save(self, trainer: Trainer, name: str) -> None:
        if is_dry_run(trainer):
            return
        if trainer.is_global_zero:
            with replacing(self.run / name) as scratch:
                trainer.save_checkpoint(scratch, weights_only=False)
        else:
            # Every rank takes part, and only the first one writes.
            trainer.save_checkpoint(name, weights_only=False)

    def state_dict(self) -> dict[str, Any]:
        return {"best_score": self.best_score}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.resumed_score = state["best_score"]

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        # A run that goes on in a new folder has no best checkpoint to beat.
        if trainer.strategy.broadcast((self.run / BEST).exists()):
            self.best_score = self.resumed_score


class AlreadyRead(TorchCheckpointIO):
    """Gives Lightning the checkpoint that was read safely and upgraded, in place of its file."""

    def __init__(self, checkpoint: dict[str, Any]) -> None:
        self.waiting = [checkpoint]

    def load_checkpoint(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        return self.waiting.pop()
