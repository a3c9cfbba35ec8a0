"""CAS: Wu, Xia and Zhang, PRCV 2018."""

from torch import Tensor, nn

from retinaseg.errors import UserError
from retinaseg.networks.base import Network
from retinaseg.networks.nin import NIN
from retinaseg.networks.unet import UNet


class CAS(Network):
    """A patch classifier, a U-Net per class from thinnest to widest, and their pretrained parent.

    Calling it runs the pretrained U-Net; `retinaseg.cas` combines the others.

    Args:
        in_channels: Input channels.
        out_channels: Of each U-Net.
        classes: Patch classes, 1 to 4.
        dropout: Of the U-Nets.
    """

    is_single = False

    def __init__(
        self, in_channels: int = 1, out_channels: int = 1, classes: int = 3, dropout: float = 0.2
    ) -> None:
        if not 1 <= classes <= 4:
            raise UserError(f"CAS takes 1 to 4 patch classes, not {classes}.")
        super().__init__(in_channels, out_channels, classes=classes, dropout=dropout)
        self.classifier = NIN(in_channels, classes)
        self.pretrained = UNet(in_channels, out_channels, dropout)
        self.experts = nn.ModuleList(
            UNet(in_channels, out_channels, dropout) for _ in range(classes)
        )

    def forward(self, images: Tensor) -> Tensor:
        return self.pretrained(images)
