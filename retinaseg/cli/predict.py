"""`retinaseg predict`."""

from collections import Counter
from pathlib import Path
from typing import Any

from jsonargparse.typing import PositiveFloat
from lightning.pytorch.cli import LightningArgumentParser

from retinaseg import __version__
from retinaseg.cli.console import complain, say
from retinaseg.cli.weights_command import WeightsCommand
from retinaseg.cohort.photographs import find_photos
from retinaseg.cohort.processing import DEFAULT_OUTPUTS, Job, Output
from retinaseg.cohort.report import write_report
from retinaseg.cohort.store import REPORT, TABLE, Store
from retinaseg.cohort.table import write_table
from retinaseg.cohort.task import Prediction
from retinaseg.imaging.files import sha256_of_file
from retinaseg.weights import locate

MOST_COMPLAINTS = 10


class Predict(WeightsCommand):
    """Segment and measure photographs. Research software, not for diagnosis."""

    name = "predict"

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        super().add_arguments_to_parser(parser)
        add = parser.add_argument
        add("photos", help="A photograph, or a folder of them with its subfolders.")
        add("--out", default="predictions", help="The folder for the results.")
        add("--save", type=list[Output] | Output, default=DEFAULT_OUTPUTS, help="The outputs.")
        add("--pixel_size_um", type=PositiveFloat | None, help="A pixel's side on the retina.")
        add("--data", type=Any, help="A config's data is passed over.")
        parser.add_argument(
            "--overwrite",
            action="store_true",
            help="Replace results of other weights, options or images.",
        )

    def instantiate_classes(self) -> None:
        options = self.options
        self.source = options.ckpt_path or "default"
        weights = self.open_weights(self.source)
        options.data = None
        self.start()
        outputs = frozenset(options.save if isinstance(options.save, list) else [options.save])
        size = options.pixel_size_um and float(options.pixel_size_um)
        job = Job(Store(Path(options.out).expanduser()), outputs, size)
        self.model = Prediction(weights, job, [])

    def predict(self, model: Prediction) -> None:
        leads = self.trainer.is_global_zero
        if leads:
            model.photos, self.other_files = find_photos(Path(self.options.photos).expanduser())
            model.job.store.open(self._method(model), self.options.overwrite)
            model.job.forget_changed(model.photos, self.options.overwrite)
        try:
            self.trainer.predict(model, return_predictions=False)
        finally:
            model.close()
        if leads:
            self._sum_up(model)

    def _method(self, model: Prediction) -> dict[str, Any]:
        settings = model.weights.settings
        return {
            "version": __version__,
            "weights": locate(self.source).name,
            "weights_sha256": sha256_of_file(locate(self.source)),
            "threshold": settings.threshold,
            "flips": settings.flips,
            "form": settings.form,
            "precision": self.trainer.precision,
            "pixel_size_um": model.job.pixel_size_um,
        }

    def _sum_up(self, model: Prediction) -> None:
        store = model.job.store
        records = sorted(store.records(), key=lambda record: record.image)
        write_table(store.folder / TABLE, records)
        say(f"Weights: {self.source}, threshold {model.weights.settings.threshold:.4g}")
        say(f"Results: {store.folder / TABLE}")
        if "report" in model.job.outputs or (store.folder / REPORT).exists():
            write_report(store.folder / REPORT, records, store.method())
            say(f"Report: {store.folder / REPORT}")

        names, processed = {photo.name for photo in model.photos}, set(model.processed)
        current = [record for record in records if record.image in names]
        undone = [record for record in current if record.status != "ok"]
        for record in undone[:MOST_COMPLAINTS]:
            complain(f"{record.image}: {record.status}: {record.reason}")
        counts = Counter(
            "skipped" if record.status == "ok" and record.image not in processed else record.status
            for record in current
        )
        notes = {
            "files were not images": self.other_files,
            "rows are kept from earlier inputs": len(records) - len(current),
        }
        say(
            f"{len(names)} image{'s' * (len(names) > 1)}: {counts['ok']} segmented, "
            f"{counts['skipped']} skipped as already done, {counts['rejected']} rejected, "
            f"{counts['failed']} failed"
            + "".join(f"; {count} {note}" for note, count in notes.items() if count)
            + "."
        )
        self.status = int(sum(counts[kind] for kind in ("ok", "skipped")) < len(names))


def run(arguments: list[str]) -> int:
    return Predict(arguments).status
