"""Files that a release wrote, in released/, still open. Each is of the generated eyes."""

import shutil
from pathlib import Path

import drawing
import pytest
from conftest import contents, rows_of, succeed
from test_comparing import record

RELEASES = sorted((Path(__file__).parent / "released").iterdir())
LAST = "old/run/checkpoints/last.ckpt"
AS_THEN = ("--ckpt_path", LAST, "--trainer.precision=32-true", "--trainer.accelerator=cpu")


@pytest.fixture(autouse=True, params=RELEASES, ids=lambda path: path.name)
def release(request, workplace):
    shutil.copytree(request.param, "old")
    drawing.write_drive(Path("small"), range(1, 3))


def test_weights_score_as_they_did_and_results_compare():
    succeed("test", *AS_THEN, "--data.root=small", "--out=new")
    then, now = record("old/scores"), record("new")
    assert now["threshold"] == then["threshold"]
    assert now["fov"]["f1"] == pytest.approx(then["fov"]["f1"], abs=1e-3)
    assert f"{then['fov']['f1']:.4f}" in succeed("compare", "old/scores", "new").out


def test_a_run_goes_on():
    fit = ("fit", "--config=old/run/config.yaml", "--ckpt_path", LAST, "--trainer.max_epochs=4")
    printed = succeed(*fit).out
    assert "Epoch 4/4" in printed
    assert "Epoch 3/4" not in printed


def test_a_cohort_goes_on():
    masks, rows = contents("old/predictions/masks"), rows_of("old/predictions")
    drawing.write_drive(Path("small"), [3])
    predict = ("predict", "small/test/images", *AS_THEN, "--save", "[mask,measures]")
    assert "1 segmented, 2 skipped" in succeed(*predict, "--out=old/predictions").out
    assert masks.items() < contents("old/predictions/masks").items()
    assert all(rows_of("old/predictions")[name] == row for name, row in rows.items())
