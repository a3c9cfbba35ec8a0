"""A photograph in, its vessels out."""

import copy
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_eval

from retinaseg.inference import cas
from retinaseg.inference.precision import fastest_dtype
from retinaseg.inference.result import Photograph, Prepared, Segmentation, prepare
from retinaseg.inference.settings import Settings
from retinaseg.networks import CAS, Network
from retinaseg.networks.base import ConvNorm


def fold_norms(network: Network) -> Network:
    """A copy for inference, with each batch norm folded into its convolution."""
    folded = copy.deepcopy(network).float().eval().requires_grad_(False)
    for module in list(folded.modules()):
        if isinstance(module, ConvNorm):
            convolution, norm, _ = module
            assert isinstance(convolution, nn.Conv2d)
            assert isinstance(norm, nn.BatchNorm2d)
            module[0], module[1] = fuse_conv_bn_eval(convolution, norm), nn.Identity()
    return folded


def probabilities(network: Callable[[Tensor], Tensor], flips: bool, images: Tensor) -> Tensor:
    """Images (N, C, H, W) to float32 probabilities (N, H, W)."""

    def once(inputs: Tensor) -> Tensor:
        logits = network(inputs.contiguous(memory_format=torch.channels_last))
        return logits[:, 0].float().sigmoid()

    probability = once(images)
    if not flips:
        return probability
    for axes in ((-1,), (-2,), (-1, -2)):
        probability = probability + once(images.flip(axes)).flip(axes)
    return probability / 4


class Segmenter:
    """Weights and their settings, ready to run on one device."""

    def __init__(
        self,
        network: Network,
        settings: Settings,
        device: torch.device,
        dtype: torch.dtype | None = None,
    ) -> None:
        self.settings = settings
        self.device = device
        self.dtype = dtype or fastest_dtype(device)
        self.network = fold_norms(network).to(  # type: ignore[call-overload]
            device, self.dtype, memory_format=torch.channels_last
        )

    def segment(self, image: Photograph) -> Segmentation:
        """Find the vessels in an image file, or in a grey, RGB or RGBA array."""
        return self.run(prepare(image, self.settings))

    @torch.inference_mode()
    def run(self, prepared: Prepared) -> Segmentation:
        image = torch.from_numpy(prepared.batch).to(self.device, self.dtype)
        threshold, flips = self.settings.threshold, self.settings.flips
        # The weights are already in their final type; a Trainer's autocast has nothing to add.
        with torch.autocast(self.device.type, enabled=False):
            if isinstance(self.network, CAS) and self.settings.form != "pretrained":
                probability, votes = self._vote(self.network, image)
                return Segmentation(prepared.view, probability, threshold, votes)
            probability = probabilities(self.network, flips, image)[0].cpu().numpy()
        return Segmentation(prepared.view, probability, threshold)

    def _vote(self, network: CAS, image: Tensor) -> list[np.ndarray]:
        height, width = image.shape[2:]
        image = F.pad(image, (0, max(0, cas.PATCH - width), 0, max(0, cas.PATCH - height)))
        experts = [
            partial(probabilities, expert, self.settings.flips) for expert in network.experts
        ]
        if self.settings.form == "published":
            maps = cas.published(image, network.classifier, experts, self.settings.threshold)
        else:
            maps = cas.fast(image, network.classifier.evidence, experts, self.settings.threshold)
        return [plane[:height, :width].cpu().numpy() for plane in maps]
