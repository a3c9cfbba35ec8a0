"""`retinaseg test`."""

from pathlib import Path
from typing import Any

from lightning.pytorch.cli import LightningArgumentParser

from retinaseg.cli.configs import run_name
from retinaseg.cli.scorecards import publish, results_folder
from retinaseg.cli.scoring_module import ScoringModule
from retinaseg.cli.weights_command import WeightsCommand
from retinaseg.data.datamodule import FundusDataModule
from retinaseg.data.layouts import OWN_FOLDER, dataset_name
from retinaseg.errors import UserError
from retinaseg.evaluation.plots import write_picture
from retinaseg.evaluation.scorecard import Scorecard, data_protocol
from retinaseg.training.runs import BEST, CONFIG, claim_run, latest_checkpoint


class Test(WeightsCommand):
    """Score weights on a dataset's test images. By default, those of the latest run."""

    name = "test"
    datamodule: FundusDataModule

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        super().add_arguments_to_parser(parser)
        parser.add_lightning_class_args(FundusDataModule, "data")
        parser.add_argument("--out", help="The folder for the results; by default a new one.")
        parser.add_argument("--overwrite", action="store_true", help="Replace a result in --out.")
        parser.add_argument(
            "--allow_seen",
            action="store_true",
            help="Score images that the weights have seen, marked.",
        )

    def instantiate_classes(self) -> None:
        self.source = self.ckpt_path or str(self._latest())
        team = self.open_team(self.source)
        self.opened, self.main = team.named, team.main
        weights = self.opened.weights
        self._complete_data(weights.data)
        engine = self.start()
        self.datamodule.targets = weights.targets
        self.model = ScoringModule(team, engine, self.options.allow_seen)

    def _latest(self) -> Path:
        for config in self.configs:
            if config.name == CONFIG and (config.parent / BEST).exists():
                return config.parent / BEST
        return latest_checkpoint(self.root, run_name(self.configs))

    def _complete_data(self, trained: dict[str, Any]) -> None:
        """What the options leave open about the weights' own dataset comes from the weights."""
        data = self.options.data
        if data.images or data.sheet:
            return
        data.dataset = dataset_name(data.dataset or trained["dataset"])
        if data.dataset == trained["dataset"]:
            data.split = data.split or trained["split"]
            if data.dataset == OWN_FOLDER or Path(trained["root"] or "").exists():
                for name in ("images", "labels", "fov", "sheet") if not data.root else ():
                    data[name] = data[name] or trained.get(name)
                data.root = data.root or trained["root"]

    def test(self, model: ScoringModule, datamodule: FundusDataModule) -> None:
        datamodule.setup("test")
        out, overwrite = self.options.out, self.options.overwrite
        folder = results_folder(out, overwrite) if out else None
        self.trainer.test(model, datamodule=datamodule, verbose=False)
        if not self.trainer.is_global_zero:
            return
        if model.errors:
            raise UserError("\n".join(model.errors))
        if model.is_validating and not model.scored:
            raise UserError(
                "Every image of this training split trained the weights. "
                "To have some left for `validate`, train with --data.validation_subjects."
            )
        if model.seen and not self.options.allow_seen:
            raise UserError(
                "These test images, or copies of them, trained or tuned the weights: "
                f"{', '.join(model.seen)}. Test on others, or add --allow_seen for a marked score."
            )
        folder = folder or self._new_folder()
        for each in model.scored:
            if each.picture:
                write_picture(folder, each.tally.id, each.picture)
        publish(self._scorecard(model, datamodule), folder)

    def _scorecard(self, model: ScoringModule, datamodule: FundusDataModule) -> Scorecard:
        weights, settings = self.opened.weights, self.opened.weights.settings
        protocol: dict[str, Any] = data_protocol(datamodule.split) | {
            "threshold_source": settings.sources["threshold"],
            "flips": settings.flips,
            "form": self.opened.form,
            "precision": model.engine.precision(self.opened.ranges),
            "seen_in_training": model.seen,
            "style": self.main.style,
            "inference": self.opened.settings_with_sources(),
        }
        if model.is_validating:
            protocol["split"] += ", validation images"
        if self.main is not self.opened:
            protocol["vessels"] = {"name": self.main.path.name, "sha256": self.main.weights.sha256}
        tallies = [each.tally for each in model.scored]
        source = {"name": self.source, "sha256": weights.sha256}
        return Scorecard.of(tallies, settings.threshold, protocol, source)

    def _new_folder(self) -> Path:
        path = self.opened.path
        in_run = path.parent.name == "checkpoints"
        return claim_run(path.parent.parent if in_run else self.root / path.stem, self.name)


def run(arguments: list[str]) -> int:
    return Test(arguments).status
