"""The LightningModule of `test`."""

from pathlib import Path
from time import perf_counter

from lightning import LightningModule

from retinaseg.data.samples import Case
from retinaseg.evaluation.plots import draw_errors
from retinaseg.evaluation.tally import Tally
from retinaseg.inference.trainer import gather, segmenter_for
from retinaseg.weights.checkpoint import Weights


class Evaluation(LightningModule):
    """Segments each test image as `predict` would, tallies it, and draws it into `folder`."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.weights = weights
        self.folder = Path()
        self.tallies: list[Tally] = []

    def on_test_start(self) -> None:
        self.folder = self.trainer.strategy.broadcast(self.folder)
        self.segmenter = segmenter_for(self.trainer, self.weights.network, self.weights.settings)

    def test_step(self, cases: list[Case]) -> None:
        for case in cases:
            start = perf_counter()
            result = self.segmenter.segment(case.image)
            mask, seconds = result.mask, perf_counter() - start
            self.tallies.append(Tally.of(case, result.probability, mask, seconds))
            draw_errors(self.folder, case, mask, case.fingerprint in self.weights.seen)

    def on_test_epoch_end(self) -> None:
        self.tallies = gather(self.tallies)
