"""Networks in 8-bit integers, through the oneDNN operators that torch brings for x86 CPUs."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import Any

import torch
from torch import Tensor, nn

from retinaseg.networks.base import ConvNorm, doubled_to

# By layer, the least and greatest value of its "input", its "output" and any "plus"; and under
# MEANS, that of each input channel.
Ranges = dict[str, dict[str, list[float]]]
MEANS = "means"
# A CPU without VNNI sums pairs of products in 16 bits, where larger weights would overflow.
# With these, every CPU gives the same answer.
GREATEST_WEIGHT = 64
SHAPES_KEPT = 8
ONEDNN = torch.ops.onednn


def has_integers(device: torch.device) -> bool:
    return device.type == "cpu" and torch.cpu._is_avx2_supported()


def _layers(network: nn.Module) -> Iterator[tuple[str, nn.Module]]:
    """Only a network whose every sum is in one of these can run in integers."""
    named = network.named_modules()
    return ((name, each) for name, each in named if isinstance(each, ConvNorm) or name == "head")


def measure_ranges(network: nn.Module, batches: Iterable[Tensor]) -> Ranges:
    network = copy.deepcopy(network).float().cpu().eval()
    ranges: Ranges = {}
    means = defaultdict(list)

    def note(name: str, layer: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        own = ranges.setdefault(name, {})
        means[name].append(inputs[0].mean((0, 2, 3)))
        for role, values in zip(("output", "input", "plus"), (output, *inputs), strict=False):
            if values is not None:
                low, high = own.get(role, (0, 0))
                own[role] = [min(low, values.amin().item()), max(high, values.amax().item())]

    for name, layer in _layers(network):
        layer.register_forward_hook(partial(note, name))
    with torch.inference_mode():
        for batch in batches:
            network(batch)
    return {n: own | {MEANS: torch.stack(means[n]).mean(0).tolist()} for n, own in ranges.items()}


def is_alike(one: nn.Module, other: nn.Module, images: Tensor) -> bool:
    """Whether two networks' layers span about the same ranges, so that one calibration serves."""
    first, second = (measure_ranges(each, [images]) for each in (one, other))
    spans = [(first[name]["output"], second[name]["output"]) for name in first]
    return all(2 / 3 * (b - a) <= d - c <= 3 / 2 * (b - a) for (a, b), (c, d) in spans)


def _coding(low: float, high: float) -> tuple[float, int]:
    """The value of one step, and the byte that stands for 0."""
    step = (high - low) / 255 or 1
    return step, round(-low / step)


class IntegerLayer(nn.Module):
    """A folded ConvNorm from bytes to bytes, written over `plus`; or the head, to floats."""

    def __init__(
        self, layer: nn.Module, codings: dict[str, tuple[float, int]], means: list[float]
    ) -> None:
        super().__init__()
        convolution, _, activation = layer if isinstance(layer, ConvNorm) else (layer, None, None)
        assert isinstance(convolution, nn.Conv2d)
        assert convolution.bias is not None
        function = "relu" if isinstance(activation, nn.ReLU) else "none"
        self.activation: tuple[str, list[float], str] = (function, [], "")
        self.output = (*codings["output"], None) if activation else (1.0, 0, torch.float32)
        self.plus = codings.get("plus", ())
        steps = convolution.weight.abs().amax((1, 2, 3)).clamp(min=1e-12) / GREATEST_WEIGHT
        weight = (convolution.weight / steps[:, None, None, None]).round().to(torch.int8)
        self.geometry = geometry = (
            convolution.stride,
            convolution.padding,
            convolution.dilation,
            1,
        )
        zeros = torch.zeros(len(steps), dtype=torch.long)
        # What rounding the weights takes from each output's mean (Nagel et al., ICCV 2019).
        lost = convolution.weight - weight * steps[:, None, None, None]
        self.bias = convolution.bias + lost.sum((2, 3)) @ torch.tensor(means)

        # oneDNN lays the weights out by the input's shape, and would do so again at each call.
        @lru_cache(SHAPES_KEPT)
        def kernel(shape: torch.Size) -> tuple[Any, ...]:
            arguments = (weight.contiguous(), steps, *codings["input"], *geometry, shape)
            return *codings["input"], ONEDNN.qconv_prepack(*arguments), steps, zeros

        self.kernel = kernel

    def forward(self, features: Tensor, plus: Tensor | None = None) -> Tensor:
        if features.dtype == torch.int8:
            features = features.view(torch.uint8) ^ 128
        rest = (self.bias, *self.geometry, *self.output)
        if plus is None:
            return ONEDNN.qconv2d_pointwise(
                features, *self.kernel(features.shape), *rest, *self.activation
            )
        summed = (*self.plus, "sum", None, *self.activation)
        features = doubled_to(plus, features)
        kernel = self.kernel(features.shape)
        return ONEDNN.qconv2d_pointwise.binary(features, *kernel, plus, *rest, *summed)


class IntegerNetwork(nn.Module):
    """Takes over a network with folded norms. Floats go in and come out."""

    def __init__(self, folded: nn.Module, ranges: Ranges) -> None:
        super().__init__()
        first = next(iter(ranges))
        self.network, self.step = folded, max(map(abs, ranges[first]["input"])) / 127 or 1
        for name, layer in [*_layers(folded)]:
            codings = {role: _coding(*each) for role, each in ranges[name].items() if role != MEANS}
            codings |= {"input": (self.step, 128)} if name == first else {}
            folded.set_submodule(name, IntegerLayer(layer, codings, ranges[name][MEANS]))

    def forward(self, images: Tensor) -> Tensor:
        # Signed up to the first layer, since the network pads with zeros.
        return self.network((images * (1 / self.step)).round_().clamp_(-127, 127).to(torch.int8))
