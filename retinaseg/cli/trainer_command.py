"""What `fit`, `test` and `predict` share: a quiet LightningCLI, safe with checkpoints."""

import gc
import logging
import re
import signal
import sys
import warnings
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any, NoReturn

import cv2
import torch
import yaml
from jsonargparse import Namespace
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.cli import (
    LightningArgumentParser,
    LightningCLI,
    LRSchedulerCallable,
    OptimizerCallable,
)
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from retinaseg.cli.cluster import check_launched_processes, slurm_settings
from retinaseg.cli.configs import config_folders, read_config, resolve_configs
from retinaseg.cli.console import out
from retinaseg.cli.known_warnings import ignore_known_warnings
from retinaseg.cli.progress import ProgressBar, ProgressLines
from retinaseg.cli.signals import Stopped, stop_on_signals
from retinaseg.errors import UserError
from retinaseg.inference.precision import PRECISIONS, default_device, fastest_dtype
from retinaseg.memory import keep_freed_memory
from retinaseg.networks.own import name_network
from retinaseg.threads import cpu_count
from retinaseg.upgrade import upgrade


class Parser(LightningArgumentParser):
    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        """One message, in place of a page of usage."""
        if isinstance(ex, UserError):
            raise ex
        message = re.sub(r"^Validation failed: ", "", message).rstrip(". \n")
        raise UserError(f"{message}.\nSee `retinaseg COMMAND --help` for the options.")

    def parse_path(self, path: Any, *arguments: Any, **options: Any) -> Namespace:
        """Every config file comes through here, to be read as UTF-8 and upgraded."""
        path = Path(path).absolute()
        content = read_config(path)
        with suppress(yaml.YAMLError):  # The parser itself says what is wrong with those.
            config = yaml.safe_load(content)
            if isinstance(config, dict):
                current = upgrade("config", config)
                if ".py:" in str(current.get("network")):
                    current["network"] = str(path.parent / current["network"])
                if current != config:
                    content = yaml.safe_dump(current, sort_keys=False)
        with chdir(path.parent):
            return self.parse_string(content, path.name, *arguments, **options)


class PromptStop(Callback):
    """Takes SIGTERM back from Lightning, which only notes it, and passes a stop to other ranks."""

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        stop_on_signals()

    on_test_start = on_predict_start = on_train_start

    def on_exception(self, trainer: Trainer, module: LightningModule, error: BaseException) -> None:
        if isinstance(error, Stopped) and trainer.strategy.launcher:
            trainer.strategy.launcher.kill(signal.SIGTERM)


class TrainerCommand(LightningCLI):
    """One Lightning subcommand, `name`. Making an instance runs it and leaves `status`."""

    name: str
    status = 0

    def __init__(self, arguments: list[str]) -> None:
        for library in ("lightning", "lightning.pytorch", "lightning.fabric", "torch"):
            logging.getLogger(library).setLevel(logging.ERROR)
        # --trainer.profiler prints its table through this one.
        logging.getLogger("lightning.pytorch.profilers").setLevel(logging.INFO)
        keep_freed_memory()
        torch.set_num_threads(min(torch.get_num_threads(), cpu_count()))
        cv2.setNumThreads(min(cv2.getNumThreads(), cpu_count()))
        arguments, self.configs = resolve_configs(arguments)
        # A class_path may name a file beside its config.
        sys.path += [folder for folder in config_folders(self.configs) if folder not in sys.path]
        with warnings.catch_warnings():
            ignore_known_warnings()
            super().__init__(
                args=[self.name, *arguments],
                parser_class=Parser,
                parser_kwargs={"prog": "retinaseg", self.name: {"description": self.__doc__}},
                save_config_callback=None,
                seed_everything_default=0,
                auto_configure_optimizers=False,
                load_from_checkpoint_support=False,
            )
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            # Left to the interpreter's exit, the group's threads can abort a rank that is done.
            torch.distributed.destroy_process_group()
            gc.collect()

    def subcommands(self) -> dict[str, set[str]]:  # type: ignore[override]
        # Loading is always weights-only, and what `--ckpt_path` means differs by command.
        hidden = {"ckpt_path", "weights_only", "verbose", "return_predictions"}
        return {self.name: LightningCLI.subcommands()[self.name] | hidden}

    def add_core_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        self.command_parser = parser
        parser.add_lightning_class_args(Trainer, "trainer")
        parser.add_argument("--network", type=str | None, help="Your own, as FILE.py:CLASS.")
        parser.add_argument(
            "--network_args",
            type=dict[str, Any],
            default={},
            help="For `fit`: its constructor's arguments.",
        )
        parser.add_argument("--optimizer", type=OptimizerCallable | None, help="For `fit`.")
        parser.add_argument("--lr_scheduler", type=LRSchedulerCallable | None, help="For `fit`.")
        parser.set_defaults(
            {
                "trainer.default_root_dir": "runs",
                "trainer.devices": 1,
                "trainer.max_epochs": -1,
                "trainer.num_sanity_val_steps": 0,
                "trainer.enable_model_summary": False,
                "trainer.use_distributed_sampler": False,
            }
        )

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        super().parse_arguments(parser, args)
        # Lightning would let a checkpoint override the options, and import what it names.
        self.ckpt_path: str | None = self.options.ckpt_path
        self.options.ckpt_path = None
        if (source := self.options.network) and ".py:" in source:
            self.options.network = str(Path(source).expanduser().absolute())
        self.network_name = name_network(self.options.network) if source else None

    @property
    def options(self) -> Namespace:
        return self.config[self.name]

    @property
    def root(self) -> Path:
        return Path(self.options.trainer.default_root_dir or "runs").expanduser()

    def instantiate_options(self) -> Namespace:
        try:
            self.config_init = self.parser.instantiate(self.config)
        except ValueError as error:
            cause: BaseException | None = error
            while cause and not isinstance(cause, UserError):
                cause = cause.__cause__
            raise cause or UserError(f"The options are not valid: {error}") from None
        return self.config_init[self.name]

    def make_trainer(self, callbacks: list[Callback], **settings: Any) -> Trainer:
        options = self.config_init[self.name].trainer
        if options.accelerator == "auto" and default_device().type == "cpu":
            options.accelerator = "cpu"
        if options.precision is None:
            device = torch.device("cpu") if options.accelerator == "cpu" else default_device()
            options.precision = PRECISIONS[fastest_dtype(device)]
        if str(options.precision).endswith("16-true") or str(options.precision).startswith("64"):
            raise UserError("Choose --trainer.precision 32-true, bf16-mixed or 16-mixed.")
        bars = options.enable_progress_bar is not False
        if bars:
            callbacks = [*callbacks, ProgressBar() if out.is_terminal else ProgressLines()]
        settings["enable_progress_bar"] = bars and out.is_terminal
        own = options.callbacks or []
        callbacks = [*(own if isinstance(own, list) else [own]), *callbacks, PromptStop()]
        settings |= slurm_settings(options.plugins, self.root)
        try:
            trainer = self.instantiate_trainer(callbacks=callbacks, **settings)
        except (MisconfigurationException, ValueError, TypeError) as error:
            raise UserError(f"The --trainer options do not fit this machine: {error}") from None
        check_launched_processes(trainer)
        return trainer
