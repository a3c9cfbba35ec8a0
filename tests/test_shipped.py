"""The shipped weights' masks of the demo photograph are pinned in pinned/.

After retraining, look at the new mask from `retinaseg predict`, and put it there.
"""

from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data
import torch
from conftest import REAL_DATA, metrics_of, needs_real_data, succeed
from drawing import dice, load
from torch.utils.flop_counter import FlopCounterMode

import retinaseg
from retinaseg.anatomy.eye import Eye
from retinaseg.data.catalogue import open_split
from retinaseg.imaging.photograph import Photograph
from retinaseg.measures.shape import SHAPE
from retinaseg.networks import Compact
from retinaseg.team import ANATOMY
from retinaseg.weights import shipped
from retinaseg.weights.checkpoint import load_weights

PINNED = Path(__file__).parent / "pinned"
FOR_VESSELS = ["cas-drive", "compact-drive", "default", "dnet-drive"]


def test_the_shipped_names_and_sizes():
    sizes = {name: path.stat().st_size for name, path in shipped().items()}
    assert sorted(sizes) == sorted([*FOR_VESSELS, *ANATOMY])
    assert sizes["default"] < 5e6
    assert sum(sizes.values()) < 35e6


@pytest.mark.parametrize("name", FOR_VESSELS)
def test_the_demo_photographs_mask(name):
    mask = retinaseg.load(name).segment(skimage.data.retina()).mask
    # Number formats differ between machines, and move a few edge pixels.
    assert dice(mask, load(PINNED / f"{name}.png") > 0) > 0.993


def width_and_density(predictor, image):
    found = predictor.segment(image)
    values, _ = SHAPE.of(Eye(found.view.fov, {"vessels": found}))
    return np.array([values["mean_width_fov_diameters"], values["vessel_density_fraction"]])


@pytest.mark.parametrize(
    "dataset", [None, *(pytest.param(n, marks=needs_real_data) for n in ("HRF", "IDRiD", "FIVES"))]
)
def test_one_eye_gives_one_width_and_density(dataset):
    sources = [skimage.data.retina()]
    if dataset:
        # The ten photographs behind the manual's table.
        samples = open_split(dataset, REAL_DATA / dataset).test
        sources = [sample.image for sample in samples[:: len(samples) // 10][:10]]
    limits = {768: (0.02, 0.03), 540: (0.03, 0.06)} | dict.fromkeys(
        ["green", "mirror", "jpeg"], 0.03
    )
    predictor, sums = retinaseg.load(), {}
    for photograph in map(Photograph.of, sources):
        pixels = photograph.pixels
        saved = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
        copies = {"original": pixels, "green": pixels[..., 1], "mirror": pixels[:, ::-1]}
        copies["jpeg"] = cv2.imdecode(saved, cv2.IMREAD_COLOR_RGB)
        for diameter in (768, 540):
            zoom = diameter / photograph.fov.diameter
            copies[diameter] = cv2.resize(pixels, None, None, zoom, zoom, cv2.INTER_AREA)
        for name, copy in copies.items():
            sums[name] = sums.get(name, 0) + width_and_density(predictor, copy)
    changes = {name: sums[name] / sums["original"] - 1 for name in limits}
    assert all((abs(changes[name]) <= limit).all() for name, limit in limits.items()), changes


def test_the_default_takes_less_arithmetic_than_that_of_0_2_0_on_drive():
    def operations(network, side):
        with FlopCounterMode(display=False) as counter:
            network.to("meta")(torch.zeros(1, 3, side, side, device="meta"))
        return counter.get_total_flops()

    weights = load_weights("default")
    now = operations(weights.network, round(weights.settings.fov_diameter[1]))
    assert now <= operations(Compact(3, 1, [16, 48, 64, 80, 96]), 572)


def test_cas_forms_agree_on_a_real_photograph(retina):
    strip = retina[310:380]
    fast, published = (
        retinaseg.load("cas-drive", form=f).segment(strip) for f in ("fast", "published")
    )
    # On a strip this narrow, most patches touch a border, where the forms differ most.
    assert dice(fast.mask, published.mask) > 0.9


@needs_real_data
@pytest.mark.parametrize(
    ("weights", "f1"), [("dnet-drive", 0.83), ("cas-drive", 0.83), ("default --style=drive", 0.82)]
)
def test_scores_on_drive_hold(weights, f1):
    succeed(
        "test", "--ckpt_path", *weights.split(), "--data.root", REAL_DATA / "DRIVE", "--out=out"
    )
    assert metrics_of("out")["fov"]["f1"] >= f1
