"""CAS's weights as a predictor."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal, get_args

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from retinaseg.cas import routing
from retinaseg.errors import UserError
from retinaseg.inference.engine import Engine, Logits
from retinaseg.inference.findings import Finding
from retinaseg.inference.predictor import Predictor, probabilities
from retinaseg.inference.result import Prepared, Segmentation
from retinaseg.inference.settings import Settings
from retinaseg.networks import CAS, NIN, Network
from retinaseg.networks.base import pad_to_multiple
from retinaseg.targets import VESSELS
from retinaseg.weights.checkpoint import Weights

Form = Literal["fast", "published", "pretrained"]
DEFAULT_FORM: Form = "fast"


def form_of(network: Network, asked: Form | None) -> Form | None:
    """The form in which this network will run; None unless it is CAS."""
    if asked not in (None, *get_args(Form)):
        raise UserError(f"There is no form '{asked}'. Choose {', '.join(get_args(Form))}.")
    if isinstance(network, CAS):
        return asked or DEFAULT_FORM
    if asked not in (None, DEFAULT_FORM):
        raise UserError(f"Only CAS weights have the form '{asked}'. Leave it out.")
    return None


def in_form(weights: Weights, form: Form, engine: Engine) -> Predictor:
    network = weights.network
    assert isinstance(network, CAS)
    if form == "pretrained":
        return Predictor(network.pretrained, weights.targets, weights.settings, engine)
    return VotingPredictor(network, weights.settings, engine, form)


@dataclass(frozen=True, kw_only=True)
class VotedSegmentation(Segmentation):
    """The mask is the patches' majority vote, and the probability their mean."""

    view_votes: np.ndarray
    has_fine_edges: bool

    @cached_property
    def probability(self) -> np.ndarray:
        return self.view.restore(self.view_probability)

    @cached_property
    def mask(self) -> np.ndarray:
        if not self.has_fine_edges:
            return self.view.restore(self.view_votes) > 0.5
        # The vote gives each pixel its side, and the probability places the edge between pixels.
        margin = np.maximum(abs(self.view_probability - self.threshold), 1e-3)
        voted = self.threshold + np.where(self.view_votes > 0.5, margin, -margin)
        return self.view.restore(voted) > self.threshold


class VotingPredictor(Predictor):
    def __init__(self, network: CAS, settings: Settings, engine: Engine, form: Form) -> None:
        super().__init__(network.pretrained, [VESSELS], settings, engine)
        self.form = form
        self.classifier = engine.ready(network.classifier)
        self.classifier_layers = engine.ready(network.classifier.layers)
        self.experts = [partial(self._vessels, engine.ready(each)) for each in network.experts]

    def _vessels(self, expert: Logits, images: Tensor) -> Tensor:
        return probabilities(expert, self.targets, self.settings.flips, images).squeeze(1)

    def _evidence(self, images: Tensor) -> Tensor:
        return self.classifier_layers(pad_to_multiple(images, NIN.stride))

    def run(self, batch: Sequence[Prepared]) -> list[dict[str, Finding]]:
        # Counting patches needs float32, whatever a Trainer's precision.
        with torch.inference_mode(), torch.autocast(self.engine.device.type, enabled=False):
            return [{VESSELS.name: self._vote(prepared)} for prepared in batch]

    def _vote(self, prepared: Prepared) -> VotedSegmentation:
        image = torch.from_numpy(prepared.batch).to(self.engine.device)
        (height, width), threshold = image.shape[2:], self.settings.threshold
        image = F.pad(image, (0, max(0, routing.PATCH - width), 0, max(0, routing.PATCH - height)))
        if self.form == "published":
            maps = routing.published(image, self.classifier, self.experts, threshold)
        else:
            maps = routing.fast(image, self._evidence, self.experts, threshold)
        probability, votes = (plane[:height, :width].cpu().numpy() for plane in maps)
        return VotedSegmentation(
            prepared.view,
            probability,
            threshold,
            view_votes=votes,
            has_fine_edges=self.settings.fine_edges,
        )
