"""The LightningModule of `test`."""

from dataclasses import dataclass
from time import perf_counter

from lightning import LightningModule

from retinaseg.data.samples import Case
from retinaseg.errors import UserError
from retinaseg.evaluation.plots import error_picture
from retinaseg.evaluation.tally import Tally
from retinaseg.imaging.likeness import Gallery
from retinaseg.inference.engine import Engine
from retinaseg.inference.findings import Findings
from retinaseg.targets import VESSELS
from retinaseg.team import Finder, Team
from retinaseg.training.ranks import gather


@dataclass(frozen=True)
class Scored:
    tally: Tally
    picture: bytes | None


class ScoringModule(LightningModule):
    """Runs each test image as `predict` would, and tallies it. It writes nothing.

    After a bad file, or one that the weights saw, images are only read, to name every such file.
    """

    def __init__(self, team: Team, engine: Engine, allows_seen: bool) -> None:
        super().__init__()
        self.engine = engine
        self.team, self.allows_seen = team, allows_seen
        self.names = [target.name for target in team.named.weights.targets]
        # Then what trained the weights is passed over, and what tuned them is scored.
        self.is_validating = False
        self.scored: list[Scored] = []
        self.seen: list[str] = []
        self.errors: list[str] = []

    def on_test_start(self) -> None:
        self.finder = Finder(self.team, self.engine)
        models = [self.team.named] if self.is_validating else self.team.needed_for(self.names)
        used = [model.weights for model in models]
        roles = ["training"] if self.is_validating else ["training", "validation"]
        self.known = {key for each in used for key, role in each.seen.items() if role in roles}
        signatures = {key: text for each in used for key, text in each.signatures.items()}
        self.gallery = Gallery(signatures[key] for key in self.known & signatures.keys())

    def test_step(self, cases: list[Case | UserError]) -> None:
        for case in cases:
            if isinstance(case, UserError):
                self.errors.append(str(case))
                continue
            is_seen = case.fingerprint in self.known or self.gallery.holds(case.likeness)
            if is_seen and self.is_validating:
                continue
            if is_seen:
                self.seen.append(case.sample.image.name)
            if not self.errors and (self.allows_seen or not self.seen):
                self.scored.append(self._score(case, is_seen))

    def _score(self, case: Case, is_seen: bool) -> Scored:
        start = perf_counter()
        findings = Findings(case.photograph)
        self.finder.add([(findings, self.names)])
        # Masks are made when first read, and that belongs to the time.
        masks = {target: findings[target.name].mask for target in case.labels if target.is_map}
        tally = Tally.of(case, findings.found, perf_counter() - start)
        if VESSELS not in masks:
            return Scored(tally, None)
        return Scored(tally, error_picture(case, masks[VESSELS], is_seen))

    def on_test_epoch_end(self) -> None:
        self.scored = gather(self.scored)
        self.seen, self.errors = sorted(gather(self.seen)), sorted(gather(self.errors))
