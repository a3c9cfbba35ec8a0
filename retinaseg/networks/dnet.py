"""D-Net: Jiang, Tan, Peng and Zhang, IEEE Access 7, 2019."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from retinaseg.networks.base import ConvNorm, Network, pad_to_multiple


class Bottleneck(nn.Module):
    """The 1×1, 3×3, 1×1 residual unit of Table 1."""

    def __init__(self, inputs: int, width: int, stride: int, dilation: int) -> None:
        super().__init__()
        outputs = 2 * width
        self.residual = nn.Sequential(
            ConvNorm(inputs, width, 1),
            ConvNorm(width, width, 3, stride, dilation),
            ConvNorm(width, outputs, 1, linear=True),
        )
        same_shape = inputs == outputs and stride == 1
        self.shortcut = (
            nn.Identity() if same_shape else ConvNorm(inputs, outputs, 1, stride, linear=True)
        )

    def forward(self, features: Tensor) -> Tensor:
        return F.relu(self.residual(features) + self.shortcut(features), inplace=True)


def block(inputs: int, width: int, stride: int, dilations: Sequence[int] = (1, 1, 1)) -> nn.Module:
    first, *others = dilations
    return nn.Sequential(
        Bottleneck(inputs, width, stride, first),
        *(Bottleneck(2 * width, width, 1, dilation) for dilation in others),
    )


class MultiScaleFusion(nn.Module):
    """MSIF: a 1×1 branch, a depthwise-separable branch per rate and global pooling, fused."""

    def __init__(self, inputs: int, width: int, rates: Sequence[int]) -> None:
        super().__init__()
        separable = (
            nn.Sequential(
                nn.Conv2d(inputs, inputs, 3, 1, rate, rate, groups=inputs, bias=False),
                ConvNorm(inputs, width, 1),
            )
            for rate in rates
        )
        self.branches = nn.ModuleList([ConvNorm(inputs, width, 1), *separable])
        # No batch norm here: a batch of one would give it a single value per channel.
        self.pooled = nn.Sequential(nn.Conv2d(inputs, width, 1), nn.ReLU())
        self.fuse = ConvNorm((len(rates) + 2) * width, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        scales = [branch(features) for branch in self.branches]
        whole = self.pooled(features.mean((2, 3), keepdim=True))
        return self.fuse(torch.cat([*scales, whole.expand_as(scales[0])], 1))


class DecoderStep(nn.Module):
    """Double the size by deconvolution, join the encoder's features, and mix them."""

    def __init__(self, inputs: int, skip: int, outputs: int) -> None:
        super().__init__()
        self.deconvolve = nn.ConvTranspose2d(inputs, outputs, 2, 2)
        self.mix = ConvNorm(outputs + skip, outputs)

    def forward(self, features: Tensor, skip: Tensor) -> Tensor:
        return self.mix(torch.cat([self.deconvolve(features), skip], 1))


def start_dilated_at_centre(module: nn.Module) -> None:
    """On small patches the outer taps see only padding: left random, they would add noise later."""
    if isinstance(module, nn.Conv2d) and module.dilation[0] > 1:
        centre = torch.zeros(3, 3)
        centre[1, 1] = 3
        module.weight.data *= centre


class DNet(Network):
    """A dilated residual encoder at 1/16, multi-scale fusion, and a decoder with skips.

    Args:
        in_channels: 4 for `relative` preprocessing, 3 for `red_green`, 1 for `clahe`.
        out_channels: One for each mask or point among the targets, and one for each class.
        dilations: Of the three units of block 4, and of block 5.
        msif: Use multi-scale information fusion; without it, one 1×1 convolution stands there.
        msif_rates: Dilations of MSIF's three depthwise-separable branches.
        start_at_centre: Start the outer taps of dilated kernels at zero. Turn it off on crops
            large enough to train them: above 16 times the largest dilation.
    """

    def __init__(
        self,
        in_channels: int = 4,
        out_channels: int = 1,
        dilations: tuple[int, int, int] = (1, 2, 4),
        msif: bool = True,
        msif_rates: tuple[int, int, int] = (3, 6, 12),
        start_at_centre: bool = True,
    ) -> None:
        super().__init__(
            in_channels, out_channels, dilations=dilations, msif=msif, msif_rates=msif_rates
        )
        self.root = nn.Sequential(ConvNorm(in_channels, 32), ConvNorm(32, 32), ConvNorm(32, 64))
        self.pool = nn.MaxPool2d(3, 2, 1)
        self.block1 = block(64, 64, 2)
        self.block2 = block(128, 64, 2)
        self.block3 = block(128, 128, 2)
        self.block4 = block(256, 256, 1, dilations)
        self.block5 = block(512, 128, 1, dilations)
        self.fusion = MultiScaleFusion(1024, 256, msif_rates) if msif else ConvNorm(1024, 256, 1)
        self.decoder = nn.ModuleList(
            DecoderStep(*widths)
            for widths in [(256, 128, 128), (128, 128, 64), (64, 64, 48), (48, 64, 32)]
        )
        # With the last step's own mixing, these are the paper's two refining 3×3 layers.
        self.head = nn.Sequential(ConvNorm(32, 32), nn.Conv2d(32, out_channels, 1))
        if start_at_centre:
            self.apply(start_dilated_at_centre)

    def forward(self, images: Tensor) -> Tensor:
        skips = [self.root(pad_to_multiple(images, 16))]
        for stage in (self.pool, self.block1, self.block2):
            skips.append(stage(skips[-1]))
        third = self.block3(skips[-1])
        fourth = self.block4(third)
        features = self.fusion(torch.cat([third, fourth, self.block5(fourth)], 1))
        for step in self.decoder:
            features = step(features, skips.pop())
        return self.head(features)[..., : images.shape[2], : images.shape[3]]
