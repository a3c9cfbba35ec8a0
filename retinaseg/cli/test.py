"""`retinaseg test`."""

import json
from itertools import count
from pathlib import Path
from typing import Any

from lightning.pytorch.cli import LightningArgumentParser

from retinaseg import __version__
from retinaseg.cli.configs import run_name
from retinaseg.cli.console import out, say
from retinaseg.cli.weights_command import WeightsCommand
from retinaseg.data.datamodule import FundusDataModule
from retinaseg.data.layouts import OWN_FOLDER, dataset_name
from retinaseg.errors import UserError
from retinaseg.evaluation.tables import protocol_lines, score_table
from retinaseg.evaluation.task import Evaluation
from retinaseg.imaging.files import sha256_of_file, write_bytes
from retinaseg.networks import CAS
from retinaseg.training.runs import BEST, CONFIG, latest_checkpoint
from retinaseg.weights import locate


class Test(WeightsCommand):
    """Score weights on a dataset's test images. By default, those of the latest run."""

    name = "test"

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        super().add_arguments_to_parser(parser)
        parser.add_lightning_class_args(FundusDataModule, "data")
        parser.add_argument("--out", help="The folder for metrics.json; by default a new one.")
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
        self.model = Evaluation(weights, self.options.allow_seen)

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
        self.trainer.test(model, datamodule=datamodule, verbose=False)
        if not self.trainer.is_global_zero:
            return
        if model.seen and not model.allow_seen:
            raise UserError(
                f"These test images trained or tuned the weights: {', '.join(model.seen)}. "
                "Test on others, or add --allow_seen for a score that is marked as such."
            )
        record = self._record(model, datamodule)
        out.print(score_table(record), soft_wrap=False)
        say("\n".join(protocol_lines(record)))
        path = self._folder() / "metrics.json"
        write_bytes(path, json.dumps(record, indent=2).encode() + b"\n")
        say(f"Written to {path}")

    def _record(self, model: Evaluation, data: FundusDataModule) -> dict[str, Any]:
        settings, samples = model.weights.settings, data.split.test
        masks = sum(sample.fov is not None for sample in samples)
        origin = {0: "estimated", len(samples): "the dataset's masks"}
        return {
            "threshold": settings.threshold,
            **model.scores,
            "protocol": {
                "dataset": data.dataset,
                "split": data.split.name,
                "images": [sample.id for sample in samples],
                "fov": origin.get(masks, f"{masks} given masks, the others estimated"),
                "threshold_source": settings.threshold_source,
                "flips": settings.flips,
                "form": settings.form if isinstance(model.weights.network, CAS) else None,
                "precision": self.trainer.precision,
                "seen_in_training": model.seen,
            },
            "weights": self.source,
            "weights_sha256": sha256_of_file(locate(self.source)),
            "version": __version__,
        }

    def _folder(self) -> Path:
        if self.options.out:
            return Path(self.options.out).expanduser()
        path = locate(self.source)
        in_run = path.parent.name == "checkpoints"
        parent = (path.parent.parent if in_run else self.root / path.stem) / "test"
        folders = (parent / f"version_{version}" for version in count())
        return next(folder for folder in folders if not folder.exists())


def run(arguments: list[str]) -> int:
    return Test(arguments).status
