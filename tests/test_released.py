"""Files that a release wrote, in released/, still open.

The results are of the generated eyes, by `compact-drive`, whose file has checkpoint format 1.
"""

import shutil
from pathlib import Path

import drawing
import pytest
import torch
from conftest import contents, rows_of, succeed
from test_comparing import record

from retinaseg.weights import locate

RELEASES = sorted((Path(__file__).parent / "released").iterdir())
AS_THEN = ("--ckpt_path=compact-drive", "--trainer.precision=32-true", "--trainer.accelerator=cpu")


@pytest.fixture(autouse=True, params=RELEASES, ids=lambda path: path.name)
def release(request, workplace):
    shutil.copytree(request.param, "old")
    drawing.write_drive(Path("small"), range(1, 3), size=560)


def test_weights_score_as_they_did_and_results_compare():
    succeed("test", *AS_THEN, "--data.root=small", "--out=new")
    then, now = record("old/scores"), record("new")
    assert then["fov"]["f1"] > 0.5
    assert now["threshold"] == then["threshold"]
    assert now["fov"]["f1"] == pytest.approx(then["fov"]["f1"], abs=1e-3)
    assert f"{then['fov']['f1']:.4f}" in succeed("compare", "old/scores", "new").out


def test_a_run_goes_on():
    fit = ("fit", "--config=old/run/config.yaml")
    succeed(*fit)
    # No training checkpoint is kept here, so this one is cut back to what format 1 holds.
    [last] = Path("runs").glob("*/*/checkpoints/last.ckpt")
    checkpoint, then = torch.load(last), torch.load(locate("compact-drive"))["retinaseg"]
    assert then["format_version"] == 1
    now = checkpoint["retinaseg"]
    now |= {
        "format_version": 1,
        "settings": {key: now["settings"][key] for key in then["settings"]},
    }
    torch.save(checkpoint, last)
    printed = succeed(*fit, "--ckpt_path", last, "--trainer.max_epochs=4").out
    assert "Epoch 4/4" in printed
    assert "Epoch 3/4" not in printed


def test_a_cohort_goes_on():
    masks, rows = contents("old/predictions/masks"), rows_of("old/predictions")
    drawing.write_drive(Path("small"), [3], size=560)
    predict = ("predict", "small/test/images", *AS_THEN, "--save", "[mask,measures]")
    assert "1 segmented, 2 skipped" in succeed(*predict, "--out=old/predictions").out
    assert masks.items() < contents("old/predictions/masks").items()
    assert all(rows_of("old/predictions")[name] == row for name, row in rows.items())
