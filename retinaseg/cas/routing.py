"""CAS's inference: route overlapping patches to their U-Nets, and let them vote on each pixel.

Both forms take one image (1, C, H, W) and give the mean probability and the share of votes.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

PATCH = 48
STRIDE = 5
BATCH = 32

# Images (N, C, H, W) to vessel probabilities (N, H, W).
Expert = Callable[[Tensor], Tensor]


def origins(length: int) -> list[int]:
    """Patch starts along one side; the last is drawn back to end at the border."""
    return [*range(0, length - PATCH, STRIDE), length - PATCH]


def is_inner(patch_class: Tensor | int, classes: int) -> Tensor:
    """The thinnest and widest class have their own U-Net; those between take the mean of all."""
    return torch.as_tensor((patch_class > 0) & (patch_class < classes - 1))


def published(
    image: Tensor, classify: Callable[[Tensor], Tensor], experts: Sequence[Expert], threshold: float
) -> tuple[Tensor, Tensor]:
    """Run the networks on every patch, a batch at a time."""
    height, width = image.shape[2:]
    sums = torch.zeros(3, height, width, device=image.device)
    for top in origins(height):
        row = origins(width)
        for start in range(0, len(row), BATCH):
            lefts = row[start : start + BATCH]
            patches = torch.cat([image[..., top : top + PATCH, x : x + PATCH] for x in lefts])
            probability = _segment_patches(patches, classify(patches).argmax(1), experts)
            tally = torch.stack(
                [probability, probability > threshold, torch.ones_like(probability)], 1
            )
            for left, patch in zip(lefts, tally, strict=True):
                sums[:, top : top + PATCH, left : left + PATCH] += patch
    return sums[0] / sums[2], sums[1] / sums[2]


def _segment_patches(patches: Tensor, classes: Tensor, experts: Sequence[Expert]) -> Tensor:
    inner = is_inner(classes, len(experts))
    total = torch.zeros(len(patches), PATCH, PATCH, device=patches.device)
    for index, expert in enumerate(experts):
        routed = inner | (classes == index)
        if routed.any():
            total[routed] += expert(patches[routed])
    return total / torch.where(inner, len(experts), 1)[:, None, None]


def fast(
    image: Tensor, evidence: Callable[[Tensor], Tensor], experts: Sequence[Expert], threshold: float
) -> tuple[Tensor, Tensor]:
    """Run each network once over the image, and count the patches of each class over a pixel."""
    rows, columns = (_coverage(length, image.device) for length in image.shape[2:])
    scores = evidence(image)[0]
    # Pooling the classifier's map over a patch is a product with the coverage, cell by cell.
    cell = -(-image.shape[2] // scores.shape[1])
    cell_rows, cell_columns = (_per_cell(side, cell) for side in (rows, columns))
    classes = (cell_rows @ scores @ cell_columns.T).argmax(0)

    outputs = [expert(image)[0] for expert in experts]
    mean = torch.stack(outputs).mean(0)
    probability, votes = torch.zeros_like(mean), torch.zeros_like(mean)
    for index, own in enumerate(outputs):
        routed = mean if is_inner(index, len(experts)) else own
        patches = rows.T @ (classes == index).float() @ columns
        probability += patches * routed
        votes += patches * (routed > threshold)
    covering = rows.sum(0)[:, None] * columns.sum(0)
    return probability / covering, votes / covering


def _coverage(length: int, device: torch.device) -> Tensor:
    """(patches, length): 1 where a patch covers a position."""
    offsets = torch.arange(length) - torch.tensor(origins(length))[:, None]
    return ((offsets >= 0) & (offsets < PATCH)).float().to(device)


def _per_cell(coverage: Tensor, cell: int) -> Tensor:
    return F.pad(coverage, (0, -coverage.shape[1] % cell)).unflatten(1, (-1, cell)).sum(2)
