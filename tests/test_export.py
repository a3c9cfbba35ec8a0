import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import call, succeed
from drawing import dice, load, save

import retinaseg

DOCS = Path(__file__).parents[1] / "docs/export.md"


@pytest.mark.parametrize("weights", ["default", "dnet-drive", "compact-drive"])
def test_the_documented_example_gives_the_products_mask_without_torch(weights, retina):
    succeed("export", "--ckpt_path", weights, "--out", "model.onnx")
    assert b"site-packages" not in Path("model.onnx").read_bytes()
    [example] = re.findall(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)
    for image in (retina, retina[101:-70, 9:]):
        save(Path("photo.jpg"), image, quality=95)
        script = f"import sys; sys.modules['torch'] = None\n{example}"
        subprocess.run([sys.executable, "-c", script], check=True)
        expected = retinaseg.load(weights).segment("photo.jpg").mask
        assert dice(load("mask.png") > 0, expected) >= 0.995


def test_shared_weights_keep_their_settings_and_no_path(trained, datasets):
    succeed("export", "--ckpt_path", trained, "--out", "mine.pt", "--flips")
    assert datasets.name.encode() in trained.read_bytes()
    assert datasets.name.encode() not in Path("mine.pt").read_bytes()
    photograph = datasets / "DRIVE/test/images/01_test.tif"
    shared, original = retinaseg.load("mine.pt"), retinaseg.load(trained, flips=True)
    assert np.allclose(
        *(each.segment(photograph).probability for each in (shared, original)), atol=0.05
    )
    assert shared.settings == original.settings
    call("export", "--out", "mine.pt").refused("--overwrite")


def test_cas_is_refused():
    call("export", "--ckpt_path", "cas-drive", "--out", "cas.onnx").refused("CAS", "single network")
    assert not Path("cas.onnx").exists()
