"""`retinaseg test`."""

from itertools import compress
from pathlib import Path
from typing import Any

from lightning.pytorch.cli import LightningArgumentParser

from retinaseg.cli.configs import run_name
from retinaseg.cli.results import publish, results_folder
from retinaseg.cli.weights_command import WeightsCommand
from retinaseg.data.datamodule import FundusDataModule
from retinaseg.data.layouts import OWN_FOLDER, dataset_name
from retinaseg.data.samples import Sample, load_case
from retinaseg.errors import UserError
from retinaseg.evaluation.record import Result, data_protocol
from retinaseg.evaluation.task import Evaluation
from retinaseg.imaging.files import sha256_of_file
from retinaseg.networks import CAS
from retinaseg.threads import in_threads
from retinaseg.training.runs import BEST, CONFIG, claim_run, latest_checkpoint
from retinaseg.weights import locate
from retinaseg.weights.checkpoint import Weights


class Test(WeightsCommand):
    """Score weights on a dataset's test images. By default, those of the latest run."""

    name = "test"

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
        self.source = self.options.ckpt_path or str(self._latest())
        weights = self.open_weights(self.source)
        self._complete_data(weights.data)
        self.start()
        self.model = Evaluation(weights)

    def _latest(self) -> Path:
        for config in self.configs:
            if config.name == CONFIG and (config.parent / BEST).exists():
                return config.parent / BEST
        return latest_checkpoint(self.root, run_name(self.configs))

    def _complete_data(self, trained: dict[str, Any]) -> None:
        """What the options leave open about the weights' own dataset comes from the weights."""
        data = self.options.data
        data.dataset = dataset_name(data.dataset or trained["dataset"])
        if data.dataset == trained["dataset"]:
            data.split = data.split or trained["split"]
            if data.dataset == OWN_FOLDER or Path(trained["root"] or "").exists():
                data.root = data.root or trained["root"]

    def test(self, model: Evaluation, datamodule: FundusDataModule) -> None:
        datamodule.setup("test")
        if self.trainer.is_global_zero:
            seen = self._check(model.weights, datamodule.split.test)
            model.folder = self._folder()
        self.trainer.test(model, datamodule=datamodule, verbose=False)
        if not self.trainer.is_global_zero:
            return
        settings = model.weights.settings
        protocol = data_protocol(datamodule.split) | {
            "threshold_source": settings.threshold_source,
            "flips": settings.flips,
            "form": settings.form if isinstance(model.weights.network, CAS) else None,
            "precision": self.trainer.precision,
            "seen_in_training": seen,
        }
        source = {"name": self.source, "sha256": sha256_of_file(locate(self.source))}
        publish(Result.of(model.tallies, settings.threshold, protocol, source), model.folder)

    def _check(self, weights: Weights, samples: list[Sample]) -> list[str]:
        """Read every test image before anything is written; return those the weights have seen."""
        are_seen = in_threads(lambda each: load_case(each).fingerprint in weights.seen, samples)
        seen = [each.image.name for each in compress(samples, are_seen)]
        if seen and not self.options.allow_seen:
            raise UserError(
                f"These test images trained or tuned the weights: {', '.join(seen)}. "
                "Test on others, or add --allow_seen for a score that is marked as such."
            )
        return seen

    def _folder(self) -> Path:
        if self.options.out:
            return results_folder(self.options.out, self.options.overwrite)
        path = locate(self.source)
        in_run = path.parent.name == "checkpoints"
        return claim_run(path.parent.parent if in_run else self.root / path.stem, "test")


def run(arguments: list[str]) -> int:
    return Test(arguments).status
