"""The LightningModule of `test`."""

from lightning import LightningModule

from retinaseg.data.samples import Case
from retinaseg.evaluation.metrics import RegionScores
from retinaseg.inference.trainer import gather, segmenter_for
from retinaseg.weights.checkpoint import Weights

# These pick a threshold with the labels, which a test may not.
TUNED = ("best_f1", "best_threshold")


class Evaluation(LightningModule):
    """Segments each test image as `predict` would, and scores it in the FOV and on the frame."""

    def __init__(self, weights: Weights, allow_seen: bool) -> None:
        super().__init__()
        self.weights, self.allow_seen = weights, allow_seen
        # Test images that trained or tuned the weights.
        self.seen: list[str] = []
        self.fov, self.frame = RegionScores(), RegionScores()
        self.scores: dict[str, dict[str, float]] = {}

    def on_test_start(self) -> None:
        self.segmenter = segmenter_for(self.trainer, self.weights.network, self.weights.settings)

    def test_step(self, cases: list[Case]) -> None:
        for case in cases:
            if case.fingerprint in self.weights.seen:
                self.seen.append(case.sample.image.name)
            if self.seen and not self.allow_seen:
                continue
            result = self.segmenter.segment(case.image)
            planes = (result.probability, result.mask, case.label)
            self.frame.update(*planes)
            self.fov.update(*(plane[case.region] for plane in planes))

    def on_test_epoch_end(self) -> None:
        self.seen = sorted(gather(self.seen))
        if self.seen and not self.allow_seen:
            return
        for name, region in (("fov", self.fov), ("frame", self.frame)):
            self.scores[name] = {k: v for k, v in region.compute().items() if k not in TUNED}
