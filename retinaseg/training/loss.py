"""The segmentation loss."""

from dataclasses import dataclass

from jsonargparse.typing import NonNegativeFloat
from torch import Tensor, nn
from torch.nn import functional as F


@dataclass
class Loss:
    """Cross-entropy over the FOV, plus weighted terms.

    Args:
        dice: One minus the batch's soft Dice.
        distance: The L2 distance between probabilities and labels, as a root mean square.
        penalty: λ, on the sum of the squared kernel weights.
        summed: Sum over the pixels in place of the means, as D-Net's eq. 8 does.
    """

    dice: NonNegativeFloat = NonNegativeFloat(0.25)
    distance: NonNegativeFloat = NonNegativeFloat(0)
    penalty: NonNegativeFloat = NonNegativeFloat(0)
    summed: bool = False

    def __call__(self, logits: Tensor, label: Tensor, weight: Tensor, network: nn.Module) -> Tensor:
        logits, pixels = logits.float(), 1 if self.summed else weight.sum().clamp(min=1)
        loss = F.binary_cross_entropy_with_logits(logits, label, weight, reduction="sum") / pixels
        probability = logits.sigmoid()
        if self.dice:
            overlap = (weight * probability * label).sum()
            loss += self.dice * (
                1 - (2 * overlap + 1) / ((weight * (probability + label)).sum() + 1)
            )
        if self.distance:
            loss += (
                self.distance
                * ((weight * (probability - label) ** 2).sum() / pixels + 1e-12).sqrt()
            )
        if self.penalty:
            loss += self.penalty * sum(p.square().sum() for p in network.parameters() if p.ndim > 1)
        return loss
