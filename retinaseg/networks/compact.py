"""A small residual U-Net."""

import copy
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from retinaseg.networks.base import ConvNorm, Network, pad_to_multiple


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(ConvNorm(width, width), ConvNorm(width, width))

    def forward(self, features: Tensor) -> Tensor:
        return self.change[1](self.change[0](features), features)


class Ascent(nn.Module):
    """Narrow, double the size, add the encoder's features, and refine."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.narrow = ConvNorm(inputs, outputs, 1, linear=True)
        self.refine = Residual(outputs)

    def forward(self, features: Tensor, skip: Tensor) -> Tensor:
        return self.refine(self.narrow(features, skip))


class Compact(Network):
    """Strided residual levels with additive skips.

    Args:
        in_channels: 4 for `relative` preprocessing, 3 for `red_green`, 1 for `clahe`.
        out_channels: One for each mask or point among the targets, and one for each class.
        widths: Channels at the first level, at half its size, at a quarter and so on.
        block: The first level takes squares of this side as one pixel, at far less cost.
        styles: Datasets that each get an output layer of their own. Their mean is the shared one.
    """

    runs_in_integers = True

    def __init__(
        self,
        in_channels: int = 4,
        out_channels: int = 1,
        widths: Sequence[int] = (16, 32, 48, 64),
        block: int = 1,
        styles: Sequence[str] = (),
    ) -> None:
        super().__init__(
            in_channels, out_channels, widths=list(widths), block=block, styles=list(styles)
        )
        self.block, self.styles, first = block, tuple(styles), widths[0]
        self.stride = block * 2 ** (len(widths) - 1)
        self.stem = nn.Sequential(ConvNorm(in_channels * block**2, first), ConvNorm(first, first))
        self.descents = nn.ModuleList(
            nn.Sequential(ConvNorm(fine, coarse, stride=2), Residual(coarse))
            for fine, coarse in pairwise(widths)
        )
        self.ascents = nn.ModuleList(Ascent(*pair) for pair in pairwise(widths[::-1]))
        self.head = nn.Conv2d(first, out_channels * block**2, 1)
        self.style_heads = nn.ModuleList(copy.deepcopy(self.head) for _ in styles)
        for parameter in self.style_heads.parameters():
            nn.init.zeros_(parameter)

    def _features(self, images: Tensor) -> Tensor:
        padded = pad_to_multiple(images, self.stride)
        features = self.stem(F.pixel_unshuffle(padded, self.block) if self.block > 1 else padded)
        skips = []
        for descent in self.descents:
            skips.append(features)
            features = descent(features)
        for ascent in self.ascents:
            features = ascent(features, skips.pop())
        return features

    def _as_pixels(self, logits: Tensor, images: Tensor) -> Tensor:
        logits = F.pixel_shuffle(logits, self.block) if self.block > 1 else logits
        return logits[..., : images.shape[2], : images.shape[3]]

    def forward(self, images: Tensor) -> Tensor:
        return self._as_pixels(self.head(self._features(images)), images)

    def shared_and_own(self, images: Tensor, styles: Sequence[str]) -> tuple[Tensor, Tensor]:
        heads: list[Any] = [self.head, *self.style_heads]
        weight, bias = (torch.cat([getattr(h, name) for h in heads]) for name in ("weight", "bias"))
        every = F.conv2d(self._features(images), weight, bias).unflatten(1, (len(heads), -1))
        shares = every.new_tensor([self._shares(style) for style in styles])
        own = (every * shares[..., None, None, None]).sum(1)
        return self._as_pixels(every[:, 0], images), self._as_pixels(own, images)

    def in_style(self, style: str | None) -> Compact:
        chosen = copy.deepcopy(self)
        chosen.styles, chosen.options["styles"], chosen.style_heads = (), [], nn.ModuleList()
        heads = [each.state_dict() for each in (self.head, *self.style_heads)]
        parts = [*zip(self._shares(style), heads, strict=True)]
        chosen.head.load_state_dict({n: sum(share * h[n] for share, h in parts) for n in heads[0]})
        return chosen

    def _shares(self, style: str | None) -> list[float]:
        """Of each output layer. The styles' mean is taken off, so the shared layer is that mean."""
        mean = (style in self.styles) / max(1, len(self.styles))
        return [1, *((style == each) - mean for each in self.styles)]
