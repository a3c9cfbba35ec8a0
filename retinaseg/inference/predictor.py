"""A photograph in, its findings out."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from retinaseg.errors import UserError
from retinaseg.imaging.photograph import ImageSource, Photograph
from retinaseg.inference.engine import Engine, Logits
from retinaseg.inference.findings import Finding, Findings, read_outputs
from retinaseg.inference.integers import Ranges
from retinaseg.inference.result import Prepared, Segmentation
from retinaseg.inference.settings import Settings
from retinaseg.networks import Network
from retinaseg.networks.base import pad_to_multiple
from retinaseg.targets import EYE, VESSELS, Target, channel_slices


def _joined(tensors: list[Tensor], axis: int) -> Tensor:
    return torch.cat(tensors, axis) if tensors[1:] else tensors[0]


def _sees_whole(targets: Sequence[Target]) -> bool:
    return not all(target.is_map for target in targets)


def _in_a_square(network: Logits, images: Tensor) -> Tensor:
    """Points and grades are learnt from images in the middle of a square, and depend on that."""
    height, width = images.shape[2:]
    side = torch.sym_max(height, width)
    top, left = (side - height) // 2, (side - width) // 2
    margins = (left, side - width - left, top, side - height - top)
    logits = network(F.pad(images, margins))  # type: ignore[arg-type]
    return logits.narrow(2, top, height).narrow(3, left, width)


def probabilities(
    network: Logits, targets: Sequence[Target], flips: bool, images: Tensor
) -> Tensor:
    """Images (N, C, H, W) to probabilities (N, the targets' channels, H, W)."""

    def once(inputs: Tensor, is_mirrored: bool = False) -> Tensor:
        logits = _in_a_square(network, inputs) if _sees_whole(targets) else network(inputs)
        parts = []
        for target, channels in channel_slices(targets).items():
            own = logits[:, channels]
            own = own.flip(1) if is_mirrored and target == EYE else own
            parts.append(own.softmax(1) if target.classes else own.sigmoid())
        return _joined(parts, 1)

    total = once(images)
    if not flips:
        return total
    for axes in ((-1,), (-2,), (-1, -2)):
        total = total + once(images.flip(axes), -1 in axes).flip(axes)
    return total / 4


class Predictor:
    """A network on an engine, with the scale, flips and threshold that turn it into findings."""

    def __init__(
        self,
        network: Network,
        targets: Sequence[Target],
        settings: Settings,
        engine: Engine,
        ranges: Ranges | None = None,
    ) -> None:
        self.targets, self.settings, self.engine = tuple(targets), settings, engine
        self.logits, self.stride = engine.ready(network, ranges), network.stride

    def segment(self, image: ImageSource) -> Segmentation:
        """Find the vessels in an image file, or in a grey, RGB or RGBA array."""
        if VESSELS not in self.targets:
            names = ", ".join(target.name for target in self.targets)
            raise UserError(f"These weights find {names}, not vessels. Call `find`.")
        return self.find(image)[VESSELS.name]

    def find(self, image: ImageSource) -> Findings:
        """Every target of the weights, by name."""
        findings = Findings(Photograph.of(image))
        [found] = self.run([findings.prepared(self.settings)])
        findings.found.update(found)
        return findings

    def run(self, batch: Sequence[Prepared]) -> list[dict[str, Finding]]:
        """Photographs go together only where the network would pad them to one shape anyway."""
        # A mirror image would have that padding on the other side.
        stride = 1 if self.settings.flips or _sees_whole(self.targets) else self.stride
        by_shape: dict[torch.Size, dict[int, Tensor]] = defaultdict(dict)
        for index, prepared in enumerate(batch):
            image = pad_to_multiple(torch.from_numpy(prepared.batch), stride)
            by_shape[image.shape][index] = image
        planes: dict[int, np.ndarray] = {}
        for group in by_shape.values():
            images = _joined([*group.values()], 0)
            found = probabilities(self.logits, self.targets, self.settings.flips, images)
            for index, padded in zip(group, found.cpu().numpy(), strict=True):
                height, width = batch[index].view.shape
                planes[index] = np.ascontiguousarray(padded[:, :height, :width])
        threshold, least_piece = self.settings.threshold, self.settings.least_piece
        return [
            read_outputs(prepared.view, planes[index], self.targets, threshold, least_piece)
            for index, prepared in enumerate(batch)
        ]
