"""The first blocks of ResNet-18, which may be pretrained, under a light decoder."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from torch import Tensor, nn
from torch.nn import functional as F

from retinaseg.errors import UserError
from retinaseg.networks.base import ConvNorm, Network, pad_to_multiple
from retinaseg.networks.compact import Residual

WIDTHS = (64, 64, 128, 128, 256, 256, 512, 512)
# From the names in timm's and torchvision's files to those of a Block.
PARTS = {"conv1": "change.0.0", "bn1": "change.0.1", "conv2": "change.1.0", "bn2": "change.1.1"}


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.change = nn.Sequential(
            ConvNorm(inputs, outputs, stride=stride), ConvNorm(outputs, outputs)
        )
        self.downsample = (
            nn.Identity() if stride == 1 else ConvNorm(inputs, outputs, 1, stride, linear=True)
        )

    def forward(self, features: Tensor) -> Tensor:
        return self.change[1](self.change[0](features), self.downsample(features))


class ResNet(Network):
    """For what needs the whole picture: landmarks and grades.

    Args:
        in_channels: 3 for `colour` or `red_green` preprocessing.
        out_channels: One for each mask or point among the targets, and one for each class.
        blocks: How many of ResNet-18's eight residual blocks to keep.
        widths: Channels of further levels below those, each at half the size.
        ascents: How many levels the decoder climbs. Its logits are then enlarged.
        decoder: The decoder's channels.
        encoder: A ResNet-18 .safetensors file to start the blocks from.
    """

    runs_in_integers = True

    def __init__(
        self,
        in_channels: int = 3,
        out_channels: int = 1,
        blocks: int = 4,
        widths: Sequence[int] = (96, 96),
        ascents: int = 3,
        decoder: int = 48,
        encoder: str | None = None,
    ) -> None:
        shape = {"blocks": blocks, "widths": list(widths), "ascents": ascents, "decoder": decoder}
        super().__init__(in_channels, out_channels, **shape)
        self.stem = ConvNorm(in_channels, WIDTHS[0], 7, 2)
        kept = WIDTHS[:blocks]
        self.blocks = nn.ModuleList(Block(*pair) for pair in pairwise([WIDTHS[0], *kept]))
        self.descents = nn.ModuleList(
            nn.Sequential(ConvNorm(fine, coarse, stride=2), Residual(coarse))
            for fine, coarse in pairwise([kept[-1], *widths])
        )
        levels = [WIDTHS[0], *kept[::2], *widths]
        self.stride = 2 ** len(levels)
        self.laterals = nn.ModuleList(
            ConvNorm(width, decoder, 1, linear=True) for width in levels[::-1][: ascents + 1]
        )
        self.refiners = nn.ModuleList(ConvNorm(decoder, decoder) for _ in self.laterals)
        self.head = nn.Conv2d(decoder, out_channels, 1)
        # On a command line, jsonargparse hands a nested null over as text.
        if encoder and encoder != "None":
            self._start_from(Path(encoder).expanduser())

    def _start_from(self, path: Path) -> None:
        from safetensors.torch import load_file

        if not path.is_file():
            raise UserError(
                f"There is no encoder {path}. Get it with `hf download timm/resnet18.a1_in1k "
                f"model.safetensors --local-dir {path.parent}`, or set `encoder` to null."
            )
        state = {}
        for name, tensor in load_file(path).items():
            if found := re.fullmatch(r"layer(\d)\.(\d)\.(\w+)(.*)", name):
                index = 2 * (int(found[1]) - 1) + int(found[2])
                state[f"blocks.{index}.{PARTS.get(found[3], found[3])}{found[4]}"] = tensor
            else:
                state[name.replace("conv1", "stem.0").replace("bn1", "stem.1")] = tensor
        missing = self.load_state_dict(state, strict=False).missing_keys
        if any(name.startswith(("stem", "blocks")) for name in missing):
            raise UserError(f"{path} holds no ResNet-18. Give timm's or torchvision's.")

    def forward(self, images: Tensor) -> Tensor:
        padded = pad_to_multiple(images, self.stride)
        levels = [self.stem(padded)]
        # torch cannot pool the bytes of an int8 network as they are.
        features = levels[0] if levels[0].is_floating_point() else levels[0].float()
        features = F.max_pool2d(features, 3, 2, 1).to(levels[0].dtype)
        for index, block in enumerate(self.blocks):
            features = block(features)
            levels[1 + index // 2 :] = [features]
        for descent in self.descents:
            levels.append(descent(levels[-1]))
        for index, (lateral, refine) in enumerate(zip(self.laterals, self.refiners, strict=True)):
            below = F.interpolate(features, scale_factor=2.0) if index else None
            features = refine(lateral(levels.pop(), below))
        zoom = float(2 ** (len(levels) + 1))
        logits = F.interpolate(self.head(features), scale_factor=zoom, mode="bilinear")
        return logits[..., : images.shape[2], : images.shape[3]]
