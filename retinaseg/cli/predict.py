"""`retinaseg predict`."""

from collections import Counter
from pathlib import Path
from typing import Any, get_args

from lightning.pytorch.cli import LightningArgumentParser

from retinaseg.cli.console import complain, say
from retinaseg.cli.prediction_module import PredictionModule
from retinaseg.cli.weights_command import WeightsCommand
from retinaseg.cohort.job import DEFAULT_OUTPUTS, Job, Output
from retinaseg.cohort.pipeline import Summary, begin, finish
from retinaseg.training.ranks import engine_of

MOST_COMPLAINTS = 10


class Predict(WeightsCommand):
    """Segment and measure photographs. Research software, not for diagnosis."""

    name = "predict"

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        super().add_arguments_to_parser(parser)
        add = parser.add_argument
        add("photos", help="A photograph, or a folder of them with its subfolders.")
        add("--out", default="predictions", help="The folder for the results.")
        add("--save", type=list[str] | str, default=DEFAULT_OUTPUTS, help=f"Of {get_args(Output)}.")
        add("--pixel_size_um", type=float | None, help="A pixel's side on the retina.")
        add(
            "--batch_size",
            type=int,
            default=1,
            help="Photographs that go in at once.",
        )
        add("--data", type=Any, help="A config's data is passed over.")
        parser.add_argument(
            "--overwrite",
            action="store_true",
            help="Replace results of other weights, options or images.",
        )

    def instantiate_classes(self) -> None:
        options = self.options
        self.source = self.ckpt_path or "default"
        self.opened = self.open_model(self.source)
        options.data = None
        self.start()
        targets = self.opened.weights.targets
        job = Job.asked(
            Path(options.out), targets, options.save, options.pixel_size_um, options.overwrite
        )
        self.model = PredictionModule(self.opened, job, engine_of(self.trainer, options.batch_size))

    def predict(self, model: PredictionModule) -> None:
        leads, source = self.trainer.is_global_zero, Path(self.options.photos).expanduser()
        if leads:
            model.photos, others = begin(model.job, source, self.opened, model.engine)
        try:
            self.trainer.predict(model, return_predictions=False)
        finally:
            model.close()
        if leads:
            self._tell(finish(model.job, model.photos, model.processed), len(model.photos), others)

    def _tell(self, summary: Summary, images: int, other_files: int) -> None:
        say(f"Weights: {self.source}, threshold {self.opened.weights.settings.threshold:.4g}")
        say(f"Results: {summary.table}")
        if summary.report:
            say(f"Report: {summary.report}")
        undone = [record for record in summary.records if record.status != "ok"]
        for record in undone[:MOST_COMPLAINTS]:
            complain(f"{record.image}: {record.status}: {record.reason}")
        counts = Counter(
            "skipped"
            if each.status == "ok" and each.image not in summary.processed
            else each.status
            for each in summary.records
        )
        notes = {
            "files were not images": other_files,
            "rows are kept from earlier inputs": summary.earlier_rows,
        }
        say(
            f"{images} image{'s' * (images > 1)}: {counts['ok']} segmented, "
            f"{counts['skipped']} skipped as already done, {counts['rejected']} rejected, "
            f"{counts['failed']} failed"
            + "".join(f"; {count} {note}" for note, count in notes.items() if count)
            + "."
        )
        self.status = int(counts["ok"] + counts["skipped"] < images)


def run(arguments: list[str]) -> int:
    return Predict(arguments).status
