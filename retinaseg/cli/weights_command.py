"""What `test` and `predict` share: the weights decide the model, and explicit options win."""

from typing import Any

from lightning.pytorch.cli import LightningArgumentParser

from retinaseg.cas.predictor import Form
from retinaseg.cli.cluster import is_launched
from retinaseg.cli.trainer_command import TrainerCommand
from retinaseg.errors import UserError
from retinaseg.inference.engine import Engine
from retinaseg.team import Team
from retinaseg.training.ranks import engine_of


class WeightsCommand(TrainerCommand):
    def __init__(self, arguments: list[str]) -> None:
        if typed := [argument for argument in arguments if argument.startswith("--model")]:
            raise UserError(
                f"{typed[0]} is an option of `fit`: here the weights decide the model. "
                "Use --ckpt_path, --threshold, --flips or --form."
            )
        super().__init__(arguments)

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        add = parser.add_argument
        add("--model", type=Any, help="A config's model is passed over: the weights decide.")
        add("--ckpt_path", type=str | None, help="A checkpoint, or the name of shipped weights.")
        add("--threshold", type=float | None, help="Replaces the one stored with the weights.")
        add("--flips", type=bool | None, nargs="?", const=True, help="Average over four flips.")
        add("--form", type=Form | None, help="For CAS; pretrained is its first U-Net alone.")
        add("--style", type=str | None, help="Draw vessels as this dataset's labellers do.")
        add(
            "--anatomy",
            type=list[str] | str,
            default=[],
            help="Other weights for arteries and veins, or the disc.",
        )

    def open_team(self, source: str) -> Team:
        options = self.options
        chosen = {name: options[name] for name in ("threshold", "flips", "form", "style")}
        return Team.open(source, options.anatomy, **chosen)

    def start(self, batch_size: int = 1, processes: int = 1) -> Engine:
        """Build the Trainer alone: a config's model and callbacks are for `fit`, and never made."""
        is_free = self.options.trainer.precision is None
        self.options.model = self.options.trainer.callbacks = None
        self.options.optimizer = self.options.lr_scheduler = None
        self.datamodule = self.instantiate_options().data
        quiet = {"logger": False, "enable_checkpointing": False}
        self.trainer = asked = self.make_trainer([], **quiet)
        if processes == 1:
            return engine_of(asked, batch_size, is_free)
        if is_launched():
            raise UserError("--processes starts its own. Run it as one task, without torchrun.")
        # Lightning gives a GPU one rank, so these are the CPU's, and each engine goes to a GPU.
        devices = getattr(asked.strategy, "parallel_devices", None) or [asked.strategy.root_device]
        on_cpu = {"accelerator": "cpu", "strategy": "ddp", "precision": "32-true"}
        self.trainer = self.make_trainer([], devices=len(devices) * processes, **on_cpu, **quiet)
        return engine_of(asked, batch_size, is_free, devices[self.trainer.local_rank // processes])
