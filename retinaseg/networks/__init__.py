"""Plain modules, tensor in and logits out, and the registry that checkpoints name them by."""

from retinaseg.networks.base import Network
from retinaseg.networks.cas import CAS
from retinaseg.networks.compact import Compact
from retinaseg.networks.dnet import DNet
from retinaseg.networks.nin import NIN
from retinaseg.networks.own import OwnNetwork
from retinaseg.networks.resnet import ResNet
from retinaseg.networks.unet import UNet

__all__ = ["CAS", "NIN", "REGISTRY", "Compact", "DNet", "Network", "OwnNetwork", "ResNet", "UNet"]

REGISTRY: dict[str, type[Network]] = {
    "dnet": DNet,
    "unet": UNet,
    "cas": CAS,
    "compact": Compact,
    "resnet": ResNet,
    "own": OwnNetwork,
}
