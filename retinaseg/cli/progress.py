"""Progress bars, and the same news as plain lines where the output is a log file."""

from datetime import timedelta
from time import monotonic
from typing import Any

from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import RichProgressBar

from retinaseg.cli.console import say


def epoch_title(trainer: Trainer) -> str:
    title = f"Epoch {trainer.current_epoch + 1}"
    if (trainer.max_epochs or 0) > 0:
        title += f"/{trainer.max_epochs}"
    stage = trainer.lightning_module.stage_name()  # type: ignore[operator]
    return f"{title}: {stage}" if stage else title


class ProgressBar(RichProgressBar):
    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        super().on_train_epoch_start(trainer, pl_module)
        if self.progress is not None and self.train_progress_bar_id is not None:
            self.progress.update(self.train_progress_bar_id, description=epoch_title(trainer))

    def get_metrics(self, trainer: Trainer, pl_module: LightningModule) -> dict[str, Any]:
        return dict(trainer.progress_bar_metrics)


class ProgressLines(Callback):
    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.start = monotonic()

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        values = [f"{name} {value:.4f}" for name, value in trainer.progress_bar_metrics.items()]
        if trainer.is_global_zero:
            elapsed = timedelta(seconds=round(monotonic() - self.start))
            say("  ".join([str(elapsed), epoch_title(trainer), *values]))
