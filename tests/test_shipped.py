"""The shipped weights' masks of the demo photograph are pinned in pinned/.

After retraining, look at the new mask from `retinaseg predict`, and put it there.
"""

from pathlib import Path

import cv2
import pytest
import skimage.data
from conftest import REAL_DATA, metrics_of, needs_real_data, succeed
from drawing import dice, load

import retinaseg
from retinaseg.weights import shipped

PINNED = Path(__file__).parent / "pinned"


def test_the_shipped_names_and_sizes():
    sizes = {name: path.stat().st_size for name, path in shipped().items()}
    assert sorted(sizes) == ["cas-drive", "compact-drive", "default", "dnet-drive"]
    assert sizes["default"] < 5e6
    assert sum(sizes.values()) < 25e6


@pytest.mark.parametrize("name", sorted(shipped()))
def test_the_demo_photographs_mask(name):
    mask = retinaseg.load(name).segment(skimage.data.retina()).mask
    # Number formats differ between machines, and move a few edge pixels.
    assert dice(mask, load(PINNED / f"{name}.png") > 0) > 0.993


def test_a_grey_copy_gets_no_wider_vessels(retina):
    predictor = retinaseg.load()
    colour, grey = (predictor.segment(image).mask for image in (retina, retina[..., 1]))
    assert grey.sum() == pytest.approx(colour.sum(), rel=0.06)


@pytest.mark.parametrize(("side", "working"), [(300, 572), (700, 600), (1411, 925), (2200, 1024)])
def test_the_defaults_working_diameter(side, working, retina):
    view = retinaseg.load().segment(cv2.resize(retina, (side, side))).view
    assert max(view.shape) == pytest.approx(working, rel=0.02)


def test_cas_forms_agree_on_a_real_photograph(retina):
    strip = retina[310:380]
    fast, published = (
        retinaseg.load("cas-drive", form=f).segment(strip) for f in ("fast", "published")
    )
    # On a strip this narrow, most patches touch a border, where the forms differ most.
    assert dice(fast.mask, published.mask) > 0.9


@needs_real_data
@pytest.mark.parametrize(
    ("name", "f1"), [("dnet-drive", 0.83), ("cas-drive", 0.83), ("default", 0.824)]
)
def test_scores_on_drive_hold(name, f1):
    succeed("test", "--ckpt_path", name, "--data.root", REAL_DATA / "DRIVE", "--out", "out")
    assert metrics_of("out")["fov"]["f1"] >= f1
