"""Augmentation. This is the only module that imports albumentations."""

import os
from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator

from retinaseg.data import degrade

# Without this, importing albumentations asks the network for a newer version.
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

import albumentations as A

Strength = Literal["none", "mild", "strong"]


class Augmenter:
    """Each call is decided by the generator that it is given, and by nothing else."""

    def __init__(self, strength: Strength) -> None:
        self.strength = strength
        self.tone = A.Compose(
            [
                A.RandomGamma((75, 135), p=0.6),
                A.RandomBrightnessContrast(0.06, (-0.25, 0.05), p=0.6),
                A.RGBShift((-12, 12), (-8, 8), (-12, 12), p=0.4),
            ]
        )
        self.camera = A.Compose(
            [
                A.UnsharpMask((3, 7), 0.0, (0.3, 1.0), 0, p=0.1),
                A.ImageCompression(quality_range=(35, 95), p=0.3),
            ]
        )

    def whole_image(
        self, image: np.ndarray, vessels: np.ndarray, inside: np.ndarray, rng: Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Change 8-bit RGB, and perhaps its FOV, before preprocessing. `vessels` is 0 to 255."""
        if self.strength == "none":
            return image, inside
        image = _seeded(self.tone, rng)(image=image)["image"]
        # Half stay clean, or the network would forget the faintest vessels.
        if self.strength == "mild" or rng.random() < 0.5:
            return image, inside
        if rng.random() < 0.2:
            inside = degrade.narrower_field(inside, rng)
        image = _degraded(image.astype(np.float32) / 255, vessels, inside, rng)
        return _seeded(self.camera, rng)(image=image)["image"], inside


def _seeded(pipeline: A.Compose, rng: Generator) -> A.Compose:
    # Left alone, a Compose replays one stream in every worker, rank and epoch.
    pipeline.set_random_seed(int(rng.integers(2**31)))
    return pipeline


def _degraded(
    image: np.ndarray, vessels: np.ndarray, inside: np.ndarray, rng: Generator
) -> np.ndarray:
    """In the order that light meets them: retina, lens, illumination, sensor."""
    for texture, chance in ((degrade.choroid, 0.2), (degrade.mottle, 0.25)):
        if rng.random() < chance:
            image = texture(image, rng)
    for look, chance in (
        (degrade.pale_arteries, 0.5),
        (degrade.light_reflex, 0.4),
        (degrade.sheen, 0.3),
    ):
        if rng.random() < chance:
            image = look(image, vessels, rng)
    if rng.random() < 0.45:
        image = degrade.lesions(image, vessels.astype(np.float32) / 255, rng)
    if rng.random() < 0.45:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 2.4) * max(inside.shape) / 700)
    for effect, chance in (
        (degrade.haze, 0.4),
        (degrade.shade, 0.35),
        (degrade.glare, 0.15),
        (degrade.recolour, 0.45),
    ):
        if rng.random() < chance:
            image = effect(image, rng)
    if rng.random() < 0.25:
        image = degrade.rim(image, inside, rng)
    exposure = rng.uniform(0.15, 0.6) if rng.random() < 0.2 else 1.0
    # A camera meters the light, so that most of the green channel stays unclipped.
    image *= 255 * exposure / max(1, np.percentile(image[::8, ::8, 1], 95))
    if rng.random() < 0.4:
        channels = rng.choice([1, 3])
        grain = rng.standard_normal((*inside.shape, channels), np.float32)
        image += grain * (np.exp(rng.uniform(np.log(0.5), np.log(7))) * exposure)
    return cv2.convertScaleAbs(np.rint(image.clip(0, 255)), alpha=1 / exposure)
