"""Train one network."""

import torch
from jsonargparse.typing import NonNegativeFloat, OpenUnitInterval, PositiveFloat
from torch import Tensor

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
        loss: Terms beside cross-entropy.
        optimisation: The optimiser and its schedule.
        threshold: On the probability. By default, the one with the best validation F1.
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
        flips: bool = False,
        shrink_above: PositiveFloat | None = None,
        enlarge_below: NonNegativeFloat = NonNegativeFloat(0),
        odds_by_diameter: list[tuple[PositiveFloat, PositiveFloat]] | None = None,
        red_in_grey: PositiveFloat = PositiveFloat(1),
    ) -> None:
        start = load_weights(weights) if weights else None
        if start and network:
            raise UserError("The weights decide the network: add --model.network null.")
        network = start.network if start else network
        if network is None or not network.is_single:
            raise UserError("Give --model.network (DNet, Compact or UNet), or weights of one.")
        # As plain floats, which a checkpoint can hold.
        super().__init__(
            network,
            threshold,
            flips=flips,
            shrink_above=shrink_above and float(shrink_above),
            enlarge_below=float(enlarge_below),
            odds_by_diameter=tuple((float(d), float(f)) for d, f in odds_by_diameter or ()),
            red_in_grey=float(red_in_grey),
        )
        self.loss, self.optimisation = loss, optimisation
        self.seen_before = start.seen if start else {}

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.optimisation.build(self.network)

    def on_train_start(self) -> None:
        self.steps = int(self.trainer.estimated_stepping_batches)

    def training_step(self, batch: Batch) -> Tensor:
        self.optimisation.set_rate(self.trainer.optimizers[0], self.global_step, self.steps)
        logits = self.network(batch["image"])
        loss = self.loss(logits, self.data.targets, batch["labels"], batch["weights"], self.network)
        self.log("loss", loss, prog_bar=True, on_step=False, on_epoch=True, batch_size=1)
        return loss
