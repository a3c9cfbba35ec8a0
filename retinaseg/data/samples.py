"""One labelled image: its files, and their checked contents."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from retinaseg.data.labels import Label, read_label, read_mask, read_photograph
from retinaseg.errors import UserError
from retinaseg.imaging.likeness import Likeness
from retinaseg.imaging.photograph import Photograph
from retinaseg.imaging.pixels import upright
from retinaseg.targets import VESSELS, Target


@dataclass(frozen=True)
class Sample:
    """`labels` are the first observer's, by target, and may lack some; `second` the second's."""

    id: str
    subject: str
    image: Path
    labels: Mapping[str, Label] = field(default_factory=dict, hash=False)
    second: Mapping[str, Path] = field(default_factory=dict, hash=False)
    fov: Path | None = None


@dataclass(frozen=True)
class Case:
    """A sample's pixels. `region` is the FOV that counts: the dataset's mask, else the estimate."""

    sample: Sample
    photograph: Photograph
    labels: dict[Target, Any]
    region: np.ndarray

    @cached_property
    def fingerprint(self) -> str:
        """Of the pixels, so it survives a new name or a lossless change of format."""
        return hashlib.sha256(self.photograph.pixels.data).hexdigest()

    @cached_property
    def likeness(self) -> Likeness:
        """This survives a new size and compression too."""
        return Likeness.of(self.photograph)


def load_case(sample: Sample, targets: Sequence[Target] = (VESSELS,)) -> Case:
    """Read a sample, and refuse what would silently spoil training or a score."""
    labelled = [target for target in targets if target.name in sample.labels]
    if not labelled:
        raise UserError(f"{sample.image} has no label. Add one, or move the image away.")
    photograph = read_photograph(sample.image)
    shape, region = photograph.fov.shape, photograph.fov.mask()
    labels = {target: read_label(sample.labels[target.name], shape, target) for target in labelled}
    if sample.fov:
        estimate, region = region, read_mask(sample.fov, shape)
        if np.count_nonzero(region & estimate) <= np.count_nonzero(region) / 2:
            raise UserError(
                f"{sample.fov} is empty or inverted. Save the field of view as white on black."
            )
    if VESSELS in labels:
        _check_vessels(labels[VESSELS], region, sample.labels[VESSELS.name])
        if photograph.orientation != 1 and _fits_better_turned(labels[VESSELS], photograph):
            raise UserError(
                f"{sample.image} is turned by its EXIF, and {sample.labels[VESSELS.name]} is not. "
                "Turn the label in the same way, or clear the photograph's orientation."
            )
    return Case(sample, photograph, labels, region)


def _check_vessels(label: np.ndarray, region: np.ndarray, path: Label) -> None:
    share = np.count_nonzero(label & region) / np.count_nonzero(region)
    if share > 0.5:
        raise UserError(
            f"{path} looks inverted, or is no vessel label: it marks {share:.0%} of the "
            "field of view. Save vessels as white on black."
        )
    if share == 0:
        raise UserError(f"{path} marks no vessel. Save vessels as white on black.")


def _fits_better_turned(label: np.ndarray, photograph: Photograph) -> bool:
    """A label fits where the photograph is darker than around it."""
    turned = upright(label, photograph.orientation)
    green = photograph.pixels[..., 1].astype(np.float32)
    darkness = cv2.blur(green, (3 + len(green) // 30,) * 2) - green
    return turned.shape == label.shape and darkness[turned].mean() > darkness[label].mean()
