"""What every network shares."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F


class Network(nn.Module):
    """Maps images (N, in_channels, H, W) of any size to logits (N, out_channels, H, W)."""

    # False for a bundle of networks, which one forward pass neither trains nor exports.
    is_single = True
    # True if all its arithmetic is in ConvNorms and a `head`, and no `plus` is read again.
    runs_in_integers = False
    # It pads its input below and to the right, up to a multiple of this.
    stride = 1
    # The datasets whose way of labelling has an output layer of its own.
    styles: tuple[str, ...] = ()

    def __init__(self, in_channels: int, out_channels: int, **options: Any) -> None:
        super().__init__()
        self.in_channels, self.out_channels = in_channels, out_channels
        # Plain values that rebuild this architecture: checkpoints hold these, never a class.
        self.options = {"in_channels": in_channels, "out_channels": out_channels, **options}

    def fit_to(self, in_channels: int) -> None:
        """Before training: a network that does not state its channels finds them here."""

    def shared_and_own(self, images: Tensor, styles: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The logits that `forward` gives, and those in each image's own style, if it has one."""
        logits = self(images)
        return logits, logits

    def in_style(self, style: str | None) -> Network:
        """A network whose one output layer is this style's, or else the shared one."""
        return self


class ConvNorm(nn.Sequential):
    """A padded convolution, batch normalisation and, unless `linear`, a ReLU.

    `plus` is added before the ReLU. If it is the larger, the rest is first doubled in size.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 3,
        stride: int = 1,
        dilation: int = 1,
        linear: bool = False,
    ) -> None:
        padding = dilation * (kernel // 2)
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False),
            nn.BatchNorm2d(outputs),
            nn.Identity() if linear else nn.ReLU(inplace=True),
        )

    def forward(self, features: Tensor, plus: Tensor | None = None) -> Tensor:
        convolution, norm, activation = self
        features = norm(convolution(features))
        return activation(features if plus is None else doubled_to(plus, features).add_(plus))


def doubled_to(other: Tensor, features: Tensor) -> Tensor:
    is_smaller = features.shape[-1] != other.shape[-1]
    return F.interpolate(features, scale_factor=2.0) if is_smaller else features


def pad_to_multiple(images: Tensor, multiple: int) -> Tensor:
    """Add zeros below and to the right, so that halving and doubling give the size back."""
    height, width = images.shape[-2:]
    margins = (0, -width % multiple, 0, -height % multiple)
    return F.pad(images, margins) if any(margins) else images
