"""A photograph in, its vessels out."""

import copy
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_eval

from retinaseg.errors import UserError
from retinaseg.imaging.files import as_rgb, read_image
from retinaseg.imaging.fov import estimate_fov
from retinaseg.imaging.preprocess import preprocess
from retinaseg.imaging.view import View
from retinaseg.inference import cas
from retinaseg.inference.precision import fastest_dtype
from retinaseg.inference.settings import Settings
from retinaseg.networks import CAS, Network
from retinaseg.networks.base import ConvNorm


@dataclass(frozen=True)
class Prepared:
    """A photograph as the network takes it."""

    view: View
    planes: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray, settings: Settings) -> "Prepared":
        view = View.within(estimate_fov(image), settings.fov_diameter)
        return cls(view, preprocess(view.photograph(image), view.inside(), settings.preprocessing))


@dataclass(frozen=True)
class Segmentation:
    """`probability`, `mask` and `fov` are arrays of the input's size, made when first read."""

    view: View
    view_probability: np.ndarray
    threshold: float
    view_votes: np.ndarray | None = None

    @cached_property
    def probability(self) -> np.ndarray:
        """Of vessel, float32 from 0 to 1; 0 outside the field of view."""
        return self.view.restore(self.view_probability)

    @cached_property
    def mask(self) -> np.ndarray:
        """True on vessels."""
        if self.view_votes is not None:
            return self.view.restore(self.view_votes) > 0.5
        return self.probability > self.threshold

    @cached_property
    def fov(self) -> np.ndarray:
        """True inside the field of view."""
        return self.view.fov.mask()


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


class Segmenter:
    """Weights and their settings, ready to run on one device."""

    def __init__(
        self,
        network: Network,
        settings: Settings,
        device: torch.device,
        dtype: torch.dtype | None = None,
    ) -> None:
        if settings.form != "fast" and not isinstance(network, CAS):
            raise UserError(f"Only CAS weights have the form '{settings.form}'. Leave it out.")
        self.settings = settings
        self.device = device
        self.dtype = dtype or fastest_dtype(device)
        self.network = fold_norms(network).to(  # type: ignore[call-overload]
            device, self.dtype, memory_format=torch.channels_last
        )

    def segment(self, image: str | os.PathLike[str] | np.ndarray) -> Segmentation:
        """Find the vessels in an image file, or in a grey, RGB or RGBA array."""
        is_path = isinstance(image, str | os.PathLike)
        pixels = read_image(Path(image)) if is_path else np.asarray(image)  # type: ignore[arg-type]
        return self.run(Prepared.of(as_rgb(pixels), self.settings))

    @torch.inference_mode()
    def run(self, prepared: Prepared) -> Segmentation:
        image = torch.from_numpy(prepared.planes)[None].permute(0, 3, 1, 2)
        image = image.to(self.device, self.dtype)
        threshold = self.settings.threshold
        # The weights are already in their final type; a Trainer's autocast has nothing to add.
        with torch.autocast(self.device.type, enabled=False):
            if isinstance(self.network, CAS) and self.settings.form != "pretrained":
                probability, votes = self._vote(self.network, image)
                return Segmentation(prepared.view, probability, threshold, votes)
            probability = self._probability(self.network, image)[0].cpu().numpy()
        return Segmentation(prepared.view, probability, threshold)

    def _vote(self, network: CAS, image: Tensor) -> list[np.ndarray]:
        height, width = image.shape[2:]
        image = F.pad(image, (0, max(0, cas.PATCH - width), 0, max(0, cas.PATCH - height)))
        experts = [partial(self._probability, expert) for expert in network.experts]
        if self.settings.form == "published":
            maps = cas.published(image, network.classifier, experts, self.settings.threshold)
        else:
            maps = cas.fast(image, network.classifier.evidence, experts, self.settings.threshold)
        return [plane[:height, :width].cpu().numpy() for plane in maps]

    def _probability(self, network: Callable[[Tensor], Tensor], images: Tensor) -> Tensor:
        def once(inputs: Tensor) -> Tensor:
            logits = network(inputs.contiguous(memory_format=torch.channels_last))
            return logits[:, 0].float().sigmoid()

        probability = once(images)
        if not self.settings.flips:
            return probability
        for axes in ((-1,), (-2,), (-1, -2)):
            probability += once(images.flip(axes)).flip(axes)
        return probability / 4
