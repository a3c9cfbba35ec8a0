"""`retinaseg fit`."""

import shlex
from itertools import count
from pathlib import Path
from typing import Any

from jsonargparse import Namespace
from lightning.pytorch.cli import LightningArgumentParser
from lightning.pytorch.loggers import CSVLogger
from rich.table import Table

from retinaseg.cas.stages import StagedCAS  # noqa: F401 (so configs can name it)
from retinaseg.cli.configs import run_name
from retinaseg.cli.console import out, say
from retinaseg.cli.signals import Stopped
from retinaseg.cli.trainer_command import TrainerCommand
from retinaseg.data.datamodule import FundusDataModule
from retinaseg.errors import UserError
from retinaseg.evaluation.plots import draw_training
from retinaseg.imaging.files import write_bytes
from retinaseg.networks import OwnNetwork
from retinaseg.training.checkpoints import AlreadyRead, RunCheckpoints
from retinaseg.training.runs import BEST, CONFIG, LAST, claim_run, logged_by_epoch
from retinaseg.training.single import SingleNetwork
from retinaseg.training.training_module import TrainingModule, is_dry_run
from retinaseg.weights import locate
from retinaseg.weights.checkpoint import KEY, read_checkpoint

CURVES = {"loss": "Training loss", "val_f1": "Validation F1", "val_auc": "Validation AUC"}
VALIDATION_METRICS = ("val_loss", "val_f1", "val_auc")


class Fit(TrainerCommand):
    """Train a model. Start from a packaged config, such as --config dnet_drive.yaml."""

    name = "fit"
    model: TrainingModule
    datamodule: FundusDataModule

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_subclass_arguments(TrainingModule, "model")
        parser.add_lightning_class_args(FundusDataModule, "data")
        parser.add_argument(
            "--ckpt_path", type=str | None, help="Resume a run from its checkpoints/last.ckpt."
        )

    def instantiate_classes(self) -> None:
        if not self.options.get("model"):
            raise UserError(
                "Name the model: give --config, such as dnet_drive.yaml. "
                f"To resume a run, give its own {CONFIG} beside --ckpt_path."
            )
        self._take_own_network()
        made = self.instantiate_options()
        self.model, self.datamodule = made.model, made.data
        if made.optimizer or made.lr_scheduler:
            if not (made.optimizer and isinstance(self.model, SingleNetwork)):
                raise UserError("--lr_scheduler needs --optimizer, and both need a SingleNetwork.")
            self.model.optimizer, self.model.lr_scheduler = made.optimizer, made.lr_scheduler
        self.checkpoints = RunCheckpoints()
        chosen = self.options.trainer.logger
        logger = {"logger": False} if chosen is None or chosen is True else {}
        self.wants_csv = chosen is not False
        self.trainer = self.make_trainer([self.checkpoints], **logger)
        if self.trainer.strategy.root_device.type == "mps":
            raise UserError(
                "Training on Apple's MPS can corrupt weights: use --trainer.accelerator cpu."
            )
        is_ddp = self.trainer.world_size > 1 and self.options.trainer.strategy in ("auto", "ddp")
        if is_ddp and not self.model.network.is_single:
            # A step uses one network of the bundle, and leaves the others idle.
            strategy = "ddp_find_unused_parameters_true"
            self.trainer = self.make_trainer([self.checkpoints], strategy=strategy, **logger)

    def _take_own_network(self) -> None:
        """--network goes before the config's, unless the run starts from weights."""
        model = self.options.model.init_args
        if not self.network_name or model.get("weights"):
            return
        if "network" not in model:
            raise UserError("--network needs a SingleNetwork: start from compact_drive.yaml.")
        own = Namespace(name=self.network_name, arguments=self.options.network_args)
        model.network = Namespace(class_path=f"{OwnNetwork.__module__}.OwnNetwork", init_args=own)

    def _check_monitors(self) -> None:
        for callback in self.trainer.callbacks:  # type: ignore[attr-defined]
            name = getattr(callback, "monitor", None)
            if name in VALIDATION_METRICS and not self.datamodule.validation:
                raise UserError(
                    f"{type(callback).__name__} watches {name}, but no image validates. "
                    "Raise --data.validation_subjects."
                )

    def fit(self, model: TrainingModule, datamodule: FundusDataModule) -> None:
        trainer = self.trainer
        model.attach(datamodule)
        model.plan_epochs(trainer)
        self._check_monitors()
        resume = locate(self.ckpt_path) if self.ckpt_path else None
        run = self._resume(resume) if resume else None
        if trainer.is_global_zero and not is_dry_run(trainer):
            run = run or claim_run(self.root, run_name(self.configs) or datamodule.dataset)
            self.checkpoints.run = run
            options = self.command_parser.dump(self.options, skip_unset=False)
            _save_config(run, options)
            self._introduce(run)
        if self.wants_csv and not is_dry_run(trainer):
            trainer.loggers = [*trainer.loggers, CSVLogger(run or self.root, "logs")]
        try:
            trainer.fit(model, datamodule=datamodule, ckpt_path=resume, weights_only=True)
        except Stopped as stop:
            if run and (run / LAST).exists():
                words = [
                    "retinaseg",
                    "fit",
                    f"--config={run / CONFIG}",
                    f"--ckpt_path={run / LAST}",
                ]
                stop.advice = f"To go on from the last whole epoch: {shlex.join(words)}"
            raise
        if trainer.is_global_zero and run:
            curves = {title: logged_by_epoch(run, key) for key, title in CURVES.items()}
            draw_training(run / "curves.png", curves)
            finished = (run / BEST).exists()
            say(f"Best weights: {run / BEST}" if finished else f"Resume from {run / LAST}")

    def _resume(self, path: Path) -> Path | None:
        checkpoint = read_checkpoint(path)
        self.trainer.strategy.checkpoint_io = AlreadyRead(checkpoint)
        return self._run_to_continue(path, checkpoint)

    def _run_to_continue(self, path: Path, checkpoint: dict[str, Any]) -> Path | None:
        """A run goes on in its own folder from its last epoch. Any other start is a new run."""
        if "optimizer_states" not in checkpoint:
            raise UserError(
                f"{self.ckpt_path} holds weights, not a run to resume. "
                "To train on from them, use --config finetune.yaml --model.weights."
            )
        then, now = checkpoint[KEY], self.model.weights().spec()
        for key, what in (
            ("architecture", "model"),
            ("options", "model"),
            ("targets", "list of targets"),
            ("seen", "set of images"),
        ):
            if then[key] != now[key]:
                raise UserError(
                    f"{path} was trained with another {what}. "
                    f"Resume it with its own --config {path.parent.parent / CONFIG}."
                )
        epochs = checkpoint["epoch"] + 1
        if epochs >= (self.trainer.max_epochs or 0) > 0:
            raise UserError(f"{path} has had all its epochs. To go on, raise --trainer.max_epochs.")
        run = path.parent.parent
        is_open = path.match(LAST) and (run / CONFIG).exists() and not checkpoint["has_ended"]
        return run if is_open else None

    def _introduce(self, run: Path) -> None:
        data, network = self.datamodule, self.model.network
        size = sum(parameter.numel() for parameter in network.parameters())
        table = Table(show_header=False, box=None)
        table.add_row(
            "Network", f"{self.network_name or type(network).__name__}, {size:,} parameters"
        )
        images = f"{len(data.images)} training and {len(data.validation)} validation images"
        table.add_row("Data", f"{data.dataset}, split {data.split.name}: {images}")
        table.add_row("FOV diameter", "{:.0f} to {:.0f} px".format(*data.diameters))
        devices = f"{self.trainer.world_size} × {self.trainer.strategy.root_device.type}"
        table.add_row("Devices", f"{devices}, {self.trainer.precision}")
        for title, note in self.model.notes().items():
            table.add_row(title, note)
        out.print(table, soft_wrap=False)
        say(f"Run folder: {run}")


class _AllRead(Exception):
    """Ends a LightningCLI before it builds anything, with its config as text and its data."""


def read_recipe(arguments: list[str]) -> tuple[str, FundusDataModule, list[Path]]:
    """Every option of `fit`, its data and its config files. Nothing is trained."""

    class Reader(Fit):
        def instantiate_classes(self) -> None:
            text = self.command_parser.dump(self.options, skip_unset=False)
            self.options.model = self.options.trainer.callbacks = None
            raise _AllRead(text, self.instantiate_options().data, self.configs)

    try:
        Reader(arguments)
    except _AllRead as read:
        return read.args
    raise AssertionError("LightningCLI did not build its classes")


def _save_config(run: Path, options: str) -> None:
    """A resumed run keeps its earlier config, which the user may have edited, beside the new."""
    path, content = run / CONFIG, options.encode()
    if path.exists() and path.read_bytes() != content:
        names = (run / f"config.earlier_{number}.yaml" for number in count(1))
        write_bytes(next(name for name in names if not name.exists()), path.read_bytes())
    write_bytes(path, content)


def run(arguments: list[str]) -> int:
    return Fit(arguments).status
