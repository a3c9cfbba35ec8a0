"""What runs a network: a device, a number format and a batch size."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from retinaseg.errors import UserError
from retinaseg.inference.integers import IntegerNetwork, Ranges, has_integers
from retinaseg.inference.precision import INT8, PRECISIONS, default_device, fastest_dtype
from retinaseg.networks.base import ConvNorm

# Images (N, C, H, W) to float32 logits.
Logits = Callable[[Tensor], Tensor]


def fold_norms[Module: nn.Module](network: Module) -> Module:
    """A copy for inference, with each batch norm folded into its convolution."""
    folded = copy.deepcopy(network).float().eval().requires_grad_(False)
    for module in list(folded.modules()):
        if isinstance(module, ConvNorm):
            convolution, norm, _ = module
            assert isinstance(convolution, nn.Conv2d)
            assert isinstance(norm, nn.BatchNorm2d)
            module[0], module[1] = fuse_conv_bn_eval(convolution, norm), nn.Identity()
    return folded


@dataclass(frozen=True)
class Engine:
    """`batch_size` is the most photographs that go through a network together.

    With `integers`, weights that come with their ranges run in int8 where the device can.
    """

    device: torch.device
    dtype: torch.dtype
    batch_size: int = 1
    integers: bool = False

    def __post_init__(self) -> None:
        if self.batch_size < 1:
            raise UserError(f"The batch size must be 1 or more, not {self.batch_size}.")

    @classmethod
    def on(cls, device: str | None = None, batch_size: int = 1) -> Engine:
        """In the device's fastest safe format. By default on a GPU, if there is one."""
        try:
            chosen = torch.device(device or default_device())
            torch.zeros(1, device=chosen)
        except RuntimeError, AssertionError:  # torch asserts that it was built with CUDA.
            raise UserError(
                f"There is no device '{device}' here. Give 'cpu', or a GPU such as 'cuda:0'."
            ) from None
        return cls(chosen, fastest_dtype(chosen), batch_size, integers=True)

    def precision(self, ranges: Ranges | None) -> str:
        return (
            INT8
            if self.integers and ranges and has_integers(self.device)
            else PRECISIONS[self.dtype]
        )

    @property
    def is_fragile(self) -> bool:
        """Apple's MPS is safe only from one thread, and not in channels-last."""
        return self.device.type == "mps"

    def ready(self, network: nn.Module, ranges: Ranges | None = None) -> Logits:
        layout = torch.contiguous_format if self.is_fragile else torch.channels_last
        folded, dtype = fold_norms(network), self.dtype
        if ranges and self.precision(ranges) == INT8:
            folded, dtype = IntegerNetwork(folded, ranges), torch.float32
        else:
            folded = folded.to(self.device, dtype, memory_format=layout)  # type: ignore[call-overload]

        def logits(images: Tensor) -> Tensor:
            # The weights are already in their final type; a Trainer's autocast has nothing to add.
            with torch.inference_mode(), torch.autocast(self.device.type, enabled=False):
                inputs = images.to(self.device, dtype).contiguous(memory_format=layout)
                return folded(inputs).float()

        return logits
