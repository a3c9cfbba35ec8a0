"""CAS's patch classifier, a network in network."""

from torch import Tensor, nn

from retinaseg.networks.base import ConvNorm, Network, pad_to_multiple


class NIN(Network):
    """Two 5×5, one 3×3 and six 1×1 convolutions, then global pooling to logits (N, classes).

    Args:
        in_channels: Input channels.
        out_channels: Patch classes.
    """

    stride = 4

    def __init__(self, in_channels: int = 1, out_channels: int = 3) -> None:
        super().__init__(in_channels, out_channels)
        self.layers = nn.Sequential(
            ConvNorm(in_channels, 16, 5),
            ConvNorm(16, 16, 1),
            ConvNorm(16, 16, 1),
            nn.MaxPool2d(2),
            ConvNorm(16, 32, 5),
            ConvNorm(32, 32, 1),
            ConvNorm(32, 32, 1),
            nn.MaxPool2d(2),
            ConvNorm(32, 64, 3),
            ConvNorm(64, 64, 1),
            nn.Conv2d(64, out_channels, 1),
        )

    def forward(self, images: Tensor) -> Tensor:
        return self.layers(pad_to_multiple(images, self.stride)).mean((2, 3))
