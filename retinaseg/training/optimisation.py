"""An optimiser and its schedule."""

from dataclasses import dataclass
from typing import Literal

import torch
from jsonargparse.typing import (
    ClosedUnitInterval,
    NonNegativeFloat,
    OpenUnitInterval,
    PositiveFloat,
)
from torch import nn

from retinaseg.training.muon import Muon


@dataclass
class Optimisation:
    """A warm-up, then a polynomial decay of the learning rate.

    Args:
        method: muon, adam, or sgd with momentum 0.9.
        lr: The highest learning rate.
        final_lr: Where the decay ends.
        weight_decay: Decoupled for muon; added to the gradient for the others.
        warmup: The share of the steps over which the rate rises.
        power: Of the decay: 1 is linear, and 0 keeps the rate constant.
        norm_boost: Batch norms learn at this many times `lr`, which helps a short run.
        muon_momentum: A short run does better with a little less.
    """

    method: Literal["muon", "adam", "sgd"] = "muon"
    lr: NonNegativeFloat = NonNegativeFloat(0.03)
    final_lr: NonNegativeFloat = NonNegativeFloat(0)
    weight_decay: NonNegativeFloat = NonNegativeFloat(0.01)
    warmup: ClosedUnitInterval = ClosedUnitInterval(0.03)
    power: NonNegativeFloat = NonNegativeFloat(1)
    norm_boost: PositiveFloat | None = None
    muon_momentum: OpenUnitInterval = OpenUnitInterval(0.95)

    def build(self, network: nn.Module) -> torch.optim.Optimizer:
        # Each group keeps only its share of this rate: `set_rate` gives the rate itself.
        lr, decay = float(self.lr) or 1, float(self.weight_decay)
        layers = network.modules() if self.norm_boost else ()
        norms = {
            p for each in layers if isinstance(each, nn.BatchNorm2d) for p in each.parameters()
        }
        parameters = [each for each in network.parameters() if each not in norms]
        optimiser: torch.optim.Optimizer
        if self.method == "muon":
            optimiser = Muon(parameters, lr, decay, float(self.muon_momentum))
        elif self.method == "adam":
            optimiser = torch.optim.Adam(parameters, lr, weight_decay=decay)
        else:
            optimiser = torch.optim.SGD(parameters, lr, momentum=0.9, weight_decay=decay)
        if self.norm_boost:
            boosted = [each for each in network.parameters() if each in norms]
            rates = {"lr": lr * self.norm_boost, "weight_decay": 0.0}
            optimiser.add_param_group({"params": boosted} | rates)
        for group in optimiser.param_groups:
            group["lr_share"] = group["lr"] / lr
        return optimiser

    def set_rate(self, optimiser: torch.optim.Optimizer, step: int, steps: int) -> None:
        """The rate is a function of the step, so a resumed run needs no scheduler state."""
        decay = max(0, 1 - step / steps) ** self.power
        rise = min(1, (step + 1) / max(1, self.warmup * steps))
        rate = rise * (self.final_lr + (self.lr - self.final_lr) * decay)
        for group in optimiser.param_groups:
            group["lr"] = float(rate * group["lr_share"])
