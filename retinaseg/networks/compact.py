"""A small residual U-Net."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional as F

from retinaseg.networks.base import ConvNorm, Network, pad_to_multiple


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(ConvNorm(width, width), ConvNorm(width, width, linear=True))

    def forward(self, features: Tensor) -> Tensor:
        return self.change(features).add_(features).relu_()


class Ascent(nn.Module):
    """Narrow, double the size, add the encoder's features, and refine."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.narrow = ConvNorm(inputs, outputs, 1, linear=True)
        self.refine = Residual(outputs)

    def forward(self, features: Tensor, skip: Tensor) -> Tensor:
        return self.refine(F.interpolate(self.narrow(features), scale_factor=2.0).add_(skip))


class Compact(Network):
    """Strided residual levels with additive skips.

    Args:
        in_channels: 4 for `relative` preprocessing, 3 for `red_green`, 1 for `clahe`.
        out_channels: One for each mask or point among the targets, and one for each class.
        widths: Channels at full size, at a half, at a quarter and so on.
    """

    def __init__(
        self, in_channels: int = 4, out_channels: int = 1, widths: Sequence[int] = (16, 32, 48, 64)
    ) -> None:
        super().__init__(in_channels, out_channels, widths=list(widths))
        self.stem = nn.Sequential(ConvNorm(in_channels, widths[0]), ConvNorm(widths[0], widths[0]))
        self.descents = nn.ModuleList(
            nn.Sequential(ConvNorm(fine, coarse, stride=2), Residual(coarse))
            for fine, coarse in pairwise(widths)
        )
        self.ascents = nn.ModuleList(Ascent(*pair) for pair in pairwise(widths[::-1]))
        self.head = nn.Conv2d(widths[0], out_channels, 1)

    def forward(self, images: Tensor) -> Tensor:
        features = self.stem(pad_to_multiple(images, 2 ** len(self.descents)))
        skips = []
        for descent in self.descents:
            skips.append(features)
            features = descent(features)
        for ascent in self.ascents:
            features = ascent(features, skips.pop())
        return self.head(features)[..., : images.shape[2], : images.shape[3]]
