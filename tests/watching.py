import copy
import shutil

from lightning import Callback

LAST = "runs/cas_drive/version_0/checkpoints/last.ckpt"


class Watcher(Callback):
    """Notes each epoch's weights and patches, and keeps each epoch's checkpoint."""

    epochs = ()

    def on_fit_start(self, trainer, task):
        Watcher.epochs = []

    def on_train_batch_start(self, trainer, task, batch, index):
        if index == 0:
            Watcher.epochs.append({"before": copy.deepcopy(task.network), "classes": set()})
            if trainer.current_epoch:
                shutil.copy(LAST, f"after{trainer.current_epoch}.ckpt")
        Watcher.epochs[-1]["classes"] |= set(batch["patch_class"].tolist())

    def on_train_epoch_end(self, trainer, task):
        Watcher.epochs[-1]["after"] = copy.deepcopy(task.network)
