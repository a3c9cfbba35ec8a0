"""`retinaseg predict`."""

from pathlib import Path
from typing import Any, get_args

from jsonargparse.typing import PositiveInt
from lightning.pytorch.cli import LightningArgumentParser

from retinaseg.cli.cohort_summary import tell
from retinaseg.cli.console import say
from retinaseg.cli.prediction_module import PredictionModule
from retinaseg.cli.weights_command import WeightsCommand
from retinaseg.cohort.job import DEFAULT_OUTPUTS, Job, Output
from retinaseg.cohort.listing import find_photos
from retinaseg.cohort.pipeline import begin
from retinaseg.cohort.summaries import finish


class Predict(WeightsCommand):
    """Segment and measure photographs. Research software, not for diagnosis."""

    name = "predict"

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        super().add_arguments_to_parser(parser)
        add = parser.add_argument
        add("photos", help="A photograph, a folder with its subfolders, or a .csv or .xlsx sheet.")
        add("--out", default="predictions", help="The folder for the results.")
        add("--save", type=list[str] | str, default=DEFAULT_OUTPUTS, help=f"Of {get_args(Output)}.")
        add("--pixel_size_um", type=float | None, help="A pixel's side on the retina.")
        add("--min_quality", type=float | None, help="The least quality_score that is usable.")
        add("--accept_all", action="store_true", help="Segment what would be rejected, too.")
        add("--batch_size", type=int, default=1, help="Photographs that go in at once.")
        add("--processes", type=PositiveInt, default=1, help="How many share each device.")
        add("--data", type=Any, help="A config's data is passed over.")
        add("--overwrite", action="store_true", help="Replace results made in another way.")

    def instantiate_classes(self) -> None:
        options = self.options
        self.source = self.ckpt_path or "default"
        self.team = self.open_team(self.source)
        options.data = None
        engine = self.start(options.batch_size, options.processes)
        chosen = {
            name: options[name]
            for name in ("pixel_size_um", "min_quality", "accept_all", "overwrite")
        }
        job = Job.asked(Path(options.out), self.team.targets, options.save, **chosen)
        self.model = PredictionModule(self.team, job, engine)

    def predict(self, model: PredictionModule) -> None:
        if leads := self.trainer.is_global_zero:
            model.photos, others = find_photos(Path(self.options.photos).expanduser())
            begin(model.job, model.photos, self.team, model.engine)
        try:
            self.trainer.predict(model, return_predictions=False)
        finally:
            model.close()
        if leads:
            summary, main = finish(model.job, model.photos, model.processed), self.team.main
            style = f", style {main.style}" if main.style else ""
            say(f"Weights: {self.source}, threshold {main.weights.settings.threshold:.4g}{style}")
            self.status = tell(summary, "segmented", {"files were not images": others})


def run(arguments: list[str]) -> int:
    return Predict(arguments).status
