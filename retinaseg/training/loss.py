"""The segmentation loss."""

from dataclasses import dataclass

from jsonargparse.typing import NonNegativeFloat
from torch import Tensor, nn
from torch.nn import functional as F


def soft_skeleton(mask: Tensor, depth: int = 3) -> Tensor:
    """A differentiable centreline, by repeated erosion (Shit et al., CVPR 2021)."""
    skeleton = mask * 0
    for _ in range(depth):
        eroded = -F.max_pool2d(-mask, 3, 1, 1)
        skeleton = skeleton + (1 - skeleton) * F.relu(mask - F.max_pool2d(eroded, 3, 1, 1))
        mask = eroded
    return skeleton


@dataclass
class Loss:
    """Cross-entropy over the FOV, plus weighted terms. D-Net's eq. 8 is `distance` and `penalty`.

    Args:
        dice: One minus the batch's soft Dice.
        distance: The L2 distance between probabilities and labels, as a root mean square.
        penalty: λ, on the sum of the squared kernel weights.
        centreline: The missed share of the label's centreline, a topology term.
    """

    dice: NonNegativeFloat = NonNegativeFloat(0.25)
    distance: NonNegativeFloat = NonNegativeFloat(0)
    penalty: NonNegativeFloat = NonNegativeFloat(0)
    centreline: NonNegativeFloat = NonNegativeFloat(0)

    def __call__(self, logits: Tensor, label: Tensor, weight: Tensor, network: nn.Module) -> Tensor:
        logits, pixels = logits.float(), weight.sum().clamp(min=1)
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
        if self.centreline:
            line = soft_skeleton(label) * weight
            loss += self.centreline * (line * (1 - probability)).sum() / (line.sum() + 1)
        return loss
