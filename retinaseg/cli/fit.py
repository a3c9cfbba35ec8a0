"""`retinaseg fit`."""

from pathlib import Path

from lightning.pytorch.cli import LightningArgumentParser
from lightning.pytorch.loggers import CSVLogger
from rich.table import Table

from retinaseg.cli.configs import run_name
from retinaseg.cli.console import out, say
from retinaseg.cli.trainer_command import TrainerCommand
from retinaseg.data.datamodule import FundusDataModule
from retinaseg.errors import UserError
from retinaseg.evaluation.plots import draw_training
from retinaseg.imaging.files import write_bytes
from retinaseg.training.checkpoints import RunCheckpoints
from retinaseg.training.runs import BEST, CONFIG, LAST, claim_run
from retinaseg.training.single import SingleNetwork  # noqa: F401 (so configs can name it)
from retinaseg.training.staged import StagedCAS
from retinaseg.training.task import Task, is_dry_run
from retinaseg.weights import locate
from retinaseg.weights.checkpoint import KEY, read_checkpoint


class Fit(TrainerCommand):
    """Train a model. Start from a packaged config, such as --config dnet_drive.yaml."""

    name = "fit"
    model: Task
    datamodule: FundusDataModule

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_subclass_arguments(Task, "model")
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
        made = self.instantiate_options()
        self.model, self.datamodule = made.model, made.data
        self.checkpoints = RunCheckpoints()
        chosen = self.options.trainer.logger
        logger = {"logger": False} if chosen is None or chosen is True else {}
        self.wants_csv = chosen is not False
        self.trainer = self.make_trainer([self.checkpoints], **logger)
        if isinstance(self.model, StagedCAS) and self.trainer.world_size > 1:
            # A step uses one of CAS's networks and leaves the others idle.
            self.trainer.strategy._ddp_kwargs["find_unused_parameters"] = True  # type: ignore[attr-defined]

    def fit(self, model: Task, datamodule: FundusDataModule) -> None:
        trainer = self.trainer
        datamodule.setup("fit")
        model.attach(datamodule)
        model.plan_epochs(trainer)
        resume = locate(self.options.ckpt_path) if self.options.ckpt_path else None
        run = self._run_to_continue(resume) if resume else None
        if trainer.is_global_zero and not is_dry_run(trainer):
            run = run or claim_run(self.root, run_name(self.configs) or datamodule.dataset)
            self.checkpoints.run = run
            self.options.ckpt_path = None
            options = self._parser("fit").dump(self.options, skip_none=False)
            write_bytes(run / CONFIG, options.encode())
            self._introduce(run)
        if self.wants_csv and not is_dry_run(trainer):
            trainer.loggers = [*trainer.loggers, CSVLogger(run or self.root, "logs")]
        trainer.fit(model, datamodule=datamodule, ckpt_path=resume, weights_only=True)
        if trainer.is_global_zero and run:
            draw_training(run)
            finished = (run / BEST).exists()
            say(f"Best weights: {run / BEST}" if finished else f"Resume from {run / LAST}")

    def _run_to_continue(self, path: Path) -> Path | None:
        """A run goes on in its own folder from its last epoch. Any other start is a new run."""
        checkpoint = read_checkpoint(path)
        if "optimizer_states" not in checkpoint:
            raise UserError(
                f"{self.options.ckpt_path} holds weights, not a run to resume. "
                "To train on from them, use --config finetune.yaml --model.weights."
            )
        then, now = checkpoint[KEY], self.model.weights().description()
        for key, what in (
            ("architecture", "model"),
            ("options", "model"),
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
        size = sum(parameter.numel() for parameter in network.parameters()) / 1e6
        table = Table(show_header=False, box=None)
        table.add_row("Network", f"{type(network).__name__}, {size:.2f}M parameters")
        images = f"{len(data.images)} training and {len(data.validation)} validation images"
        table.add_row("Data", f"{data.dataset}, split {data.split.name}: {images}")
        table.add_row("FOV diameter", "{:.0f} to {:.0f} px".format(*data.diameters))
        devices = f"{self.trainer.world_size} × {self.trainer.strategy.root_device.type}"
        table.add_row("Devices", f"{devices}, {self.trainer.precision}")
        if isinstance(self.model, StagedCAS):
            shares = zip(self.model.names, self.model.shares, strict=True)
            table.add_row("Width thresholds", f"{self.model.cuts} px")
            table.add_row("Patch classes", ", ".join(f"{n} {share:.1%}" for n, share in shares))
        out.print(table, soft_wrap=False)
        say(f"Run folder: {run}")


def run(arguments: list[str]) -> int:
    return Fit(arguments).status
