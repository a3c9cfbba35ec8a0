"""CAS's five-block U-Net."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from retinaseg.networks.base import ConvNorm, Network, pad_to_multiple


class Dropout(nn.Dropout):
    """Takes four decisions from each random number: torch's own costs a CPU a quarter of a step."""

    def forward(self, features: Tensor) -> Tensor:
        if not self.training or features.device.type != "cpu":
            return super().forward(features)
        bits = torch.empty(features.numel() // 4, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16).view(features.permute(0, 2, 3, 1).shape).permute(0, 3, 1, 2)
        kept = draws >= round((self.p - 0.5) * 2**16)
        return features * kept.view(torch.uint8).to(features.dtype).div_(1 - self.p)


def block(inputs: int, width: int, dropout: float) -> nn.Module:
    # No batch norm straight after dropout: the variance that it learnt would be wrong without it.
    return nn.Sequential(
        ConvNorm(inputs, width),
        Dropout(dropout),
        nn.Conv2d(width, width, 3, padding=1),
        nn.ReLU(inplace=True),
    )


class UNet(Network):
    """Blocks of 32, 64, 128, 64 and 32 kernels.

    Each output is the difference of two class scores: its sigmoid is their softmax.

    Args:
        in_channels: 4 for `relative` preprocessing, 3 for `red_green`, 1 for `clahe`.
        out_channels: One for each mask or point among the targets, and one for each class.
        dropout: Between the two convolutions of each block.
    """

    def __init__(self, in_channels: int = 1, out_channels: int = 1, dropout: float = 0.2) -> None:
        super().__init__(in_channels, out_channels, dropout=dropout)
        self.block1 = block(in_channels, 32, dropout)
        self.block2 = block(32, 64, dropout)
        self.block3 = block(64, 128, dropout)
        self.block4 = block(128 + 64, 64, dropout)
        self.block5 = block(64 + 32, 32, dropout)
        self.head = nn.Conv2d(32, 2 * out_channels, 1)

    def forward(self, images: Tensor) -> Tensor:
        first = self.block1(pad_to_multiple(images, 4))
        second = self.block2(F.max_pool2d(first, 2))
        features = self.block3(F.max_pool2d(second, 2))
        for stage, skip in ((self.block4, second), (self.block5, first)):
            features = stage(torch.cat([F.interpolate(features, scale_factor=2.0), skip], 1))
        scores = self.head(features)[..., : images.shape[2], : images.shape[3]]
        return scores[:, self.out_channels :] - scores[:, : self.out_channels]
