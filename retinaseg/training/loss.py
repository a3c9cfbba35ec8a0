"""The loss: a sum over the targets, each counted only where it has a label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from jsonargparse.typing import NonNegativeFloat
from torch import Tensor, nn
from torch.nn import functional as F

from retinaseg.targets import Target, channel_slices

# A logit that leaves no doubt.
SURE = 15.0


def soft_skeleton(mask: Tensor, depth: int = 3) -> Tensor:
    """A differentiable centreline, by repeated erosion (Shit et al., CVPR 2021)."""
    skeleton = mask * 0
    for _ in range(depth):
        eroded = -F.max_pool2d(-mask, 3, 1, 1)
        skeleton = skeleton + (1 - skeleton) * F.relu(mask - F.max_pool2d(eroded, 3, 1, 1))
        mask = eroded
    return skeleton


def disagreement(logits: Tensor, copies: int) -> Tensor:
    """The mean squared difference in probability between a batch's first images and its last."""
    return F.mse_loss(logits[:copies].float().sigmoid(), logits[-copies:].float().sigmoid())


@dataclass
class Loss:
    """Cross-entropy over the FOV, plus weighted terms.

    Args:
        dice: One minus the batch's soft Dice.
        distance: The L2 distance between probabilities and labels, as a root mean square.
        penalty: λ, on the sum of the squared kernel weights.
        centreline: The missed share of a mask's centreline, a topology term.
        background: The weight of pixels in the first of a map's classes.
        grades: The weight of a grade's loss, which is far larger than a small map's.
        summed: Sum over the pixels in place of the means, as D-Net's eq. 8 does.
    """

    dice: NonNegativeFloat = NonNegativeFloat(0.25)
    distance: NonNegativeFloat = NonNegativeFloat(0)
    penalty: NonNegativeFloat = NonNegativeFloat(0)
    centreline: NonNegativeFloat = NonNegativeFloat(0)
    background: NonNegativeFloat = NonNegativeFloat(1)
    grades: NonNegativeFloat = NonNegativeFloat(1)
    summed: bool = False

    def __call__(
        self,
        logits: Tensor,
        targets: Sequence[Target],
        labels: Mapping[str, Tensor],
        weights: Mapping[str, Tensor],
        network: nn.Module,
    ) -> Tensor:
        """Each label is shaped like its logits, and its weight (N, 1, H, W)."""
        loss = logits.new_zeros(()).float()
        for target, channels in channel_slices(targets).items():
            term = self._of_grade if target.kind == "grade" else self._of_map
            own = logits[:, channels].float()
            loss = loss + term(target, own, labels[target.name], weights[target.name])
        if self.penalty:
            loss += self.penalty * sum(p.square().sum() for p in network.parameters() if p.ndim > 1)
        return loss

    def _of_map(self, target: Target, logits: Tensor, label: Tensor, weight: Tensor) -> Tensor:
        """Of a mask, a map of classes, or a point's heat map."""
        if target.classes:
            weight = weight * (1 - (1 - self.background) * label[:, :1])
        pixels = 1 if self.summed else weight.sum().clamp(min=1)
        if target.classes:
            loss = -(weight * label * logits.log_softmax(1)).sum() / pixels
            probability = logits.softmax(1)
        else:
            loss = F.binary_cross_entropy_with_logits(logits, label, weight, reduction="sum")
            loss, probability = loss / pixels, logits.sigmoid()
        if self.dice:
            overlap = (weight * probability * label).sum((0, 2, 3))
            total = (weight * (probability + label)).sum((0, 2, 3))
            loss += self.dice * (1 - (2 * overlap + 1) / (total + 1)).mean()
        if self.distance:
            squares = (weight * (probability - label) ** 2).sum()
            loss += self.distance * (squares / pixels + 1e-12).sqrt()
        if self.centreline and target.kind == "mask":
            line = soft_skeleton(label) * weight
            loss += self.centreline * (line * (1 - probability)).sum() / (line.sum() + 1)
        return loss

    def _of_grade(self, target: Target, logits: Tensor, label: Tensor, weight: Tensor) -> Tensor:
        """An image's logits are the mean of its pixels', as in inference."""
        areas = weight.sum((2, 3))
        found, true = ((weight * each).sum((2, 3)) / areas.clamp(min=1) for each in (logits, label))
        loss = -(true * found.log_softmax(1)).sum() / areas.count_nonzero().clamp(min=1)
        return self.grades * loss


@dataclass
class OwnLoss(Loss):
    """A user's loss(logits, labels), for each target. Unlabelled pixels are made a sure match."""

    function: nn.Module = field(kw_only=True)

    def _of_map(self, target: Target, logits: Tensor, label: Tensor, weight: Tensor) -> Tensor:
        is_labelled, whole = weight > 0.5, label.round()
        logits = logits.where(is_labelled, SURE * (2 * whole - 1))
        return self.function.to(logits.device)(logits, label.where(is_labelled, whole))

    _of_grade = _of_map
