"""CAS's patch classifier, a network in network."""

from torch import Tensor, nn

from retinaseg.networks.base import ConvNorm, Network, pad_to_multiple


class NIN(Network):
    """Two 5×5, one 3×3 and six 1×1 convolutions, then global pooling to logits (N, classes).

    Args:
        channels: Input channels.
        classes: Patch classes.
    """

    stride = 4

    def __init__(self, channels: int = 1, classes: int = 3) -> None:
        super().__init__(channels=channels, classes=classes)
        self.layers = nn.Sequential(
            ConvNorm(channels, 16, 5),
            ConvNorm(16, 16, 1),
            ConvNorm(16, 16, 1),
            nn.MaxPool2d(2),
            ConvNorm(16, 32, 5),
            ConvNorm(32, 32, 1),
            ConvNorm(32, 32, 1),
            nn.MaxPool2d(2),
            ConvNorm(32, 64, 3),
            ConvNorm(64, 64, 1),
            nn.Conv2d(64, classes, 1),
        )

    def evidence(self, images: Tensor) -> Tensor:
        """Class scores before pooling, (N, classes, H / stride, W / stride)."""
        return self.layers(pad_to_multiple(images, self.stride))

    def forward(self, images: Tensor) -> Tensor:
        return self.evidence(images).mean((2, 3))
