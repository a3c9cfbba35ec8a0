"""Train one network."""

import copy
from dataclasses import replace
from typing import Any

from jsonargparse.typing import NonNegativeFloat, NonNegativeInt, OpenUnitInterval
from lightning.pytorch.cli import LRSchedulerCallable, OptimizerCallable
from torch import Tensor, nn
from torch.optim.lr_scheduler import ReduceLROnPlateau

from retinaseg.data.datamodule import FundusDataModule
from retinaseg.data.sampling import Batch
from retinaseg.errors import UserError
from retinaseg.inference.integers import is_alike
from retinaseg.networks import Network
from retinaseg.training.loss import Loss, OwnLoss, disagreement
from retinaseg.training.optimisation import Optimisation
from retinaseg.training.training_module import TrainingModule
from retinaseg.weights.checkpoint import Weights, load_weights


class SingleNetwork(TrainingModule):
    """Trains D-Net, the compact network or a U-Net, from scratch or from weights.

    Args:
        network: The architecture: DNet, Compact or UNet.
        weights: Start from these shipped weights or this checkpoint, in place of `network`.
            Their preprocessing, scale, threshold and other settings hold unless given.
        keep_statistics: Keep those weights' batch-norm statistics, which a few images would shift.
        loss: Terms beside cross-entropy.
        criterion: The class_path of your own loss(logits, labels), in place of that.
        optimisation: The optimiser and its schedule.
        threshold: On the probability. By default the best on any validation images.
        flips: Store flip averaging with the weights, as their default.
        least_piece: Drop pieces of a mask under this many pixels, at the network's scale.
        shared: With styles, the weight of the shared layer's loss beside each style's own.
        consistency: The weight of the difference between a patch's probabilities and its copy's.
    """

    def __init__(
        self,
        network: Network | None = None,
        weights: str | None = None,
        keep_statistics: bool = True,
        loss: Loss = Loss(),
        criterion: nn.Module | None = None,
        optimisation: Optimisation = Optimisation(),
        threshold: OpenUnitInterval | None = None,
        flips: bool | None = None,
        least_piece: NonNegativeInt | None = None,
        shared: NonNegativeFloat = NonNegativeFloat(0.1),
        consistency: NonNegativeFloat = NonNegativeFloat(0),
    ) -> None:
        start = load_weights(weights) if weights else None
        if start and network:
            raise UserError("The weights decide the network: add --model.network null.")
        # The styles' layers would go stale as the rest moved on.
        network = copy.deepcopy(start.network).in_style(None) if start else network
        if network is None or not network.is_single:
            raise UserError(
                "Give --model.network, such as DNet; or --network for your own; or weights."
            )
        given = {"flips": flips, "least_piece": least_piece and int(least_piece)}
        super().__init__(network, threshold, **{k: v for k, v in given.items() if v is not None})
        self.loss = loss if criterion is None else OwnLoss(function=criterion)
        self.optimisation = optimisation
        # LightningCLI's --optimizer and --lr_scheduler, in place of `optimisation`.
        self.optimizer: OptimizerCallable | None = None
        self.lr_scheduler: LRSchedulerCallable | None = None
        self.shared, self.consistency = shared, consistency
        self.parent, self.keeps_statistics = start, bool(start) and keep_statistics
        self.last_images: Tensor | None = None

    def weights(self) -> Weights:
        """A fine-tune keeps its parent's int8 calibration, as long as that fits."""
        weights, parent, images = super().weights(), self.parent, self.last_images
        if not (parent and parent.ranges) or images is None:
            return weights
        fits = is_alike(parent.network.in_style(None), self.network, images.float().cpu())
        return replace(weights, ranges=parent.ranges if fits else None)

    def attach(self, data: FundusDataModule) -> None:
        super().attach(data)
        if idle := set(self.network.styles) - {image.style for image in data.images}:
            raise UserError(
                f"No training image has the style '{min(idle)}'. "
                "Add its dataset to --data.train_on, or take it out of the network's `styles`."
            )

    def configure_optimizers(self) -> Any:
        if not self.optimizer:
            return self.optimisation.build(self.network)
        made: dict[str, Any] = {"optimizer": self.optimizer(self.network.parameters())}
        if self.lr_scheduler:
            made["lr_scheduler"] = scheduler = self.lr_scheduler(made["optimizer"])
            if isinstance(scheduler, ReduceLROnPlateau):
                default = "val_loss" if self.data.validation else "loss"
                made["monitor"] = getattr(scheduler, "monitor", default)
        return made

    def on_train_epoch_start(self) -> None:
        super().on_train_epoch_start()
        for module in self.network.modules() if self.keeps_statistics else ():
            if isinstance(module, nn.BatchNorm2d):
                module.eval()

    def on_train_start(self) -> None:
        self.steps = int(self.trainer.estimated_stepping_batches)

    def training_step(self, batch: Batch) -> Tensor:
        if not self.optimizer:
            self.optimisation.set_rate(self.trainer.optimizers[0], self.global_step, self.steps)
        self.last_images = batch["image"][:4]
        shared, own = self.network.shared_and_own(batch["image"], batch["styles"])
        truth = (self.data.targets, batch["labels"], batch["weights"], self.network)
        loss = self.loss(own, *truth)
        if self.network.styles:
            loss = loss + self.shared * self.loss(shared, *truth)
        if self.consistency and batch["copies"]:
            loss = loss + self.consistency * disagreement(shared, batch["copies"])
        self.log("loss", loss, prog_bar=True, on_step=False, on_epoch=True, batch_size=1)
        return loss
