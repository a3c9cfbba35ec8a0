"""What `test` and `predict` share: the weights decide the model, and explicit options win."""

from typing import Any

from lightning.pytorch.cli import LightningArgumentParser

from retinaseg.cas.predictor import Form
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

    def start(self, batch_size: int = 1) -> Engine:
        """Build the Trainer alone: a config's model and callbacks are for `fit`, and never made."""
        is_free = self.options.trainer.precision is None
        self.options.model = self.options.trainer.callbacks = None
        self.options.optimizer = self.options.lr_scheduler = None
        self.datamodule = self.instantiate_options().data
        self.trainer = self.make_trainer([], logger=False, enable_checkpointing=False)
        return engine_of(self.trainer, batch_size, integers=is_free)
