"""Training images made into other fields, other discs and other grades, with labels to match."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from retinaseg.data import degrade, impostors
from retinaseg.data.pool import LabelPlanes, TrainingImage
from retinaseg.targets import CLARITY, DISC, DISC_CENTRE, EYE, FOVEA, OVERALL, PICTURE, Target

# A point's heat map has this level at the edge of a typical disc.
HEAT_AT_DISC_EDGE = 10
HEAT_WELL_INSIDE_DISC = 70
# Whether a field is centred on the disc or on the macula, this share of its width holds no fovea.
NASAL_SHARE = 0.38


@dataclass(frozen=True)
class Variations:
    """Those that suit the targets. `diameters` is the range of the network's scale."""

    targets: tuple[Target, ...]
    is_strong: bool
    diameters: tuple[float, float]
    narrowest: float

    def of(self, image: TrainingImage, rng: Generator, rescales: bool) -> TrainingImage:
        if rescales and self.is_strong and rng.random() < 0.35:
            # A narrower camera angle gives wider vessels.
            low, high = np.log(self.diameters) + np.log((0.9, 1.4))
            image = image.zoomed(np.exp(rng.uniform(low, high)) / image.diameter)
        if FOVEA in self.targets and FOVEA not in image.labels and EYE in image.labels:
            image = without_nasal_fovea(image)
        if self.narrowest < 1:
            # Else the network would learn that whatever lacks a round aperture is no fundus.
            is_cropped = PICTURE in self.targets and rng.random() < 0.22
            image = narrowed(image, self.narrowest, rng, is_cropped)
        has_disc = DISC in image.labels or DISC_CENTRE in image.labels
        if has_disc and self.is_strong and rng.random() < 0.25:
            image = with_dim_disc(image, rng)
        if DISC in self.targets and DISC not in image.labels and DISC_CENTRE in image.labels:
            image = with_disc_around_centre(image)
        return regraded(image, rng) if PICTURE in self.targets else image


def without_nasal_fovea(image: TrainingImage) -> TrainingImage:
    """All that the eye's side says about the fovea. Without it, nasal shadows are taken for one."""
    is_left, weight = image.labels[EYE].channels[0].any(), image.region.copy()
    towards_fovea = weight if is_left else weight[:, ::-1]
    towards_fovea[:, round(NASAL_SHARE * weight.shape[1]) :] = 0
    nowhere = LabelPlanes([np.zeros_like(weight)], weight)
    return replace(image, labels=image.labels | {FOVEA: nowhere})


def with_disc_around_centre(image: TrainingImage) -> TrainingImage:
    """All that a disc's centre says about its mask: the middle is disc, and what is far is not."""
    [heat], weight = image.labels[DISC_CENTRE].channels, image.labels[DISC_CENTRE].weight
    is_middle = heat > HEAT_WELL_INSIDE_DISC
    disc = LabelPlanes([is_middle * np.uint8(255)], weight * (is_middle | (heat == 0)))
    return replace(image, labels=image.labels | {DISC: disc})


def narrowed(
    image: TrainingImage, narrowest: float, rng: Generator, is_cropped: bool = False
) -> TrainingImage:
    """What a camera with a narrower angle would see, at `narrowest` of the image's scale."""
    # A grader's verdict was on the whole field, and is lost with it.
    if not is_cropped and rng.random() < (0.85 if OVERALL in image.labels else 0.4):
        return image.zoomed(narrowest)
    share, shape = rng.uniform(narrowest, 0.95), np.array(image.inside.shape)
    side, angle = round(share * image.diameter), rng.uniform(0, 2 * np.pi)
    offset = (
        (image.diameter - side)
        / 2
        * rng.uniform(0.3, 1.3)
        * np.array([np.sin(angle), np.cos(angle)])
    )
    aperture = np.zeros_like(image.inside)
    y, x = np.rint(shape / 2 + offset).astype(int).tolist()
    if not is_cropped and rng.random() < 0.85:
        cv2.circle(aperture, (x, y), side // 2, (1,), cv2.FILLED)
    else:
        slope = rng.uniform(0.45, 0.85)
        across, down = int(side / 2 * np.cos(slope)), int(side / 2 * np.sin(slope))
        cv2.rectangle(aperture, (x - across, y - down), (x + across, y + down), (1,), cv2.FILLED)
    inside = image.inside & aperture
    left, top, width, height = cv2.boundingRect(inside)
    box = np.s_[top : top + height, left : left + width]
    labels = {t: planes.map(lambda p: p[box]) for t, planes in image.labels.items() if t != OVERALL}
    cut = TrainingImage(
        image.photograph[box], inside[box], labels, image.region[box], side, image.style
    )
    return cut.zoomed(narrowest / share)


def with_dim_disc(image: TrainingImage, rng: Generator) -> TrainingImage:
    """The disc no brighter than the retina, or darker, as a scanning laser shows it."""
    if DISC in image.labels:
        disc = image.labels[DISC].channels[0] > 127
    else:
        disc = image.labels[DISC_CENTRE].channels[0] > HEAT_AT_DISC_EDGE
    if disc.sum() < 20:
        return image
    dimmed = degrade.dim_disc(
        image.photograph, disc, image.inside, rng.uniform(0.35, 1.1), rng.uniform(0.1, 0.4)
    )
    return replace(image, photograph=dimmed)


def regraded(image: TrainingImage, rng: Generator) -> TrainingImage:
    """Mostly the photograph itself, from another camera; else ruined, or no fundus photograph."""
    kind = rng.choice(["same", "ruined", *impostors.MAKERS], p=(0.6, 0.12, 0.18, 0.04, 0.03, 0.03))
    photograph: np.ndarray = image.photograph.astype(np.float32) / 255
    inside = image.inside
    labels = dict(image.labels)
    if kind in impostors.MAKERS:
        photograph, inside = impostors.MAKERS[kind](photograph, inside, rng)
        labels = {PICTURE: _grade(PICTURE, kind, inside)}
    elif kind == "ruined":
        photograph = degrade.ruin(photograph, rng)
        worst = {OVERALL: "bad", CLARITY: "poor"}
        labels |= {t: _grade(t, name, inside) for t, name in worst.items() if t in labels}
    elif rng.random() < 0.06:
        photograph = degrade.contrast_filter(photograph, inside, rng)
        labels.pop(OVERALL, None)
    if kind in ("same", "ruined") and rng.random() < 0.25:
        photograph = degrade.recolour(photograph, rng)
    photograph = cv2.convertScaleAbs(
        photograph.clip(0), alpha=255 / max(0.02, np.percentile(photograph[::4, ::4], 99.8))
    )
    region = inside * np.uint8(255)
    return replace(image, photograph=photograph, inside=inside, labels=labels, region=region)


def _grade(target: Target, name: str, inside: np.ndarray) -> LabelPlanes:
    planes = [np.full_like(inside, 255 * (each == name)) for each in target.classes]
    return LabelPlanes(planes, inside * np.uint8(255))
