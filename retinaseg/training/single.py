"""Train one network."""

from typing import Any

import torch
from jsonargparse.typing import NonNegativeFloat, OpenUnitInterval, PositiveFloat
from torch import Tensor, nn

from retinaseg.data.sampling import Batch
from retinaseg.errors import UserError
from retinaseg.networks import Network
from retinaseg.training.loss import Loss
from retinaseg.training.optimisation import Optimisation
from retinaseg.training.training_module import TrainingModule
from retinaseg.weights.checkpoint import load_weights


class SingleNetwork(TrainingModule):
    """Trains D-Net, the compact network or a U-Net, from scratch or from weights.

    Args:
        network: The architecture: DNet, Compact or UNet.
        weights: Start from these shipped weights or this checkpoint, in place of `network`.
            Their preprocessing, scale, threshold and other settings hold unless given.
        loss: Terms beside cross-entropy.
        optimisation: The optimiser and its schedule.
        threshold: On the probability. By default the best on any validation images.
        flips: Store flip averaging with the weights, as their default.
        shrink_above: In inference, shrink a FOV wider than this by up to a third, not below it.
        enlarge_below: In inference, enlarge a FOV narrower than this to it.
        odds_by_diameter: Pairs of a photograph's FOV diameter and a factor on the odds of vessel,
            in inference. Between them it is interpolated; beyond them, the nearest holds.
        red_in_grey: In inference, scale a grey photograph's red plane by this. Not for `clahe`.
    """

    def __init__(
        self,
        network: Network | None = None,
        weights: str | None = None,
        loss: Loss = Loss(),
        optimisation: Optimisation = Optimisation(),
        threshold: OpenUnitInterval | None = None,
        flips: bool | None = None,
        shrink_above: PositiveFloat | None = None,
        enlarge_below: NonNegativeFloat | None = None,
        odds_by_diameter: list[tuple[PositiveFloat, PositiveFloat]] | None = None,
        red_in_grey: PositiveFloat | None = None,
    ) -> None:
        start = load_weights(weights) if weights else None
        if start and network:
            raise UserError("The weights decide the network: add --model.network null.")
        network = start.network if start else network
        if network is None or not network.is_single:
            raise UserError("Give --model.network (DNet, Compact or UNet), or weights of one.")
        numbers = {
            "shrink_above": shrink_above,
            "enlarge_below": enlarge_below,
            "red_in_grey": red_in_grey,
        }
        # As plain floats, which a checkpoint can hold.
        given: dict[str, Any] = {name: float(n) for name, n in numbers.items() if n is not None}
        if odds_by_diameter is not None:
            given["odds_by_diameter"] = tuple((float(d), float(f)) for d, f in odds_by_diameter)
        super().__init__(network, threshold, **given, **({} if flips is None else {"flips": flips}))
        self.loss, self.optimisation = loss, optimisation
        self.parent = start

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.optimisation.build(self.network)

    def on_train_epoch_start(self) -> None:
        super().on_train_epoch_start()
        # A few images would shift the parent's statistics, whatever the learning rate.
        for module in self.network.modules() if self.parent else ():
            if isinstance(module, nn.BatchNorm2d):
                module.eval()

    def on_train_start(self) -> None:
        self.steps = int(self.trainer.estimated_stepping_batches)

    def training_step(self, batch: Batch) -> Tensor:
        self.optimisation.set_rate(self.trainer.optimizers[0], self.global_step, self.steps)
        logits = self.network(batch["image"])
        loss = self.loss(logits, self.data.targets, batch["labels"], batch["weights"], self.network)
        self.log("loss", loss, prog_bar=True, on_step=False, on_epoch=True, batch_size=1)
        return loss
