"""Files that a release wrote, in released/, still open.

The results are of the generated eyes, by `compact-drive`, whose file has checkpoint format 1.
"""

import shutil
from pathlib import Path

import drawing
import pytest
import torch
from conftest import contents, metrics_of, rows_of, succeed

from retinaseg.evaluation.scorecard import Scorecard
from retinaseg.weights import locate

RELEASES = sorted((Path(__file__).parent / "released").iterdir())
ADDED_IN_FORMAT_2 = {"enlarge_below": 572, "odds_by_diameter": [[540, 1.6]], "red_in_grey": 0.4}
AS_THEN = ("--ckpt_path=compact-drive", "--trainer.precision=32-true", "--trainer.accelerator=cpu")


@pytest.fixture(autouse=True, params=RELEASES, ids=lambda path: path.name)
def release(request, workplace):
    shutil.copytree(request.param, "old")
    drawing.write_drive(Path("small"), range(1, 3), size=560, contrast=0.35)


def test_weights_score_as_they_did_and_results_compare():
    succeed("test", *AS_THEN, "--data.root=small", "--out=new")
    then, now = metrics_of("old/scores"), metrics_of("new")
    assert then["fov"]["f1"] > 0.5
    assert now["threshold"] == then["threshold"]
    assert now["fov"]["f1"] == pytest.approx(then["fov"]["f1"], abs=1e-3)
    assert f"{then['fov']['f1']:.4f}" in succeed("compare", "old/scores", "new").out


@pytest.mark.parametrize(("version", "added"), [(1, {}), (2, ADDED_IN_FORMAT_2)])
def test_a_run_goes_on(version, added):
    fit = ("fit", "--config=old/run/config.yaml", "--trainer.limit_train_batches=2")
    succeed(*fit)
    # No training checkpoint is kept here, so this one is cut back to what that format holds.
    [last] = Path("runs").glob("*/*/checkpoints/last.ckpt")
    checkpoint, then = torch.load(last), torch.load(locate("compact-drive"))["retinaseg"]
    assert then["format_version"] == 1
    now = checkpoint["retinaseg"]
    settings = then["settings"] | now["settings"]
    options = now["options"] | {"channels": now["options"]["in_channels"]}
    checkpoint["retinaseg"] = {key: now[key] for key in then} | {
        "format_version": version,
        "settings": {key: settings[key] for key in then["settings"]} | added,
        "options": {k: v for k, v in options.items() if k in then["options"]},
    }
    torch.save(checkpoint, last)
    printed = succeed(*fit, "--ckpt_path", last, "--trainer.max_epochs=4").out
    assert "Epoch 4/4" in printed
    assert "Epoch 3/4" not in printed


def test_its_scores_open_whole():
    stored, opened = metrics_of("old/scores"), Scorecard.load(Path("old/scores"))
    again = Scorecard.of(opened.tallies, stored["threshold"], stored["protocol"], stored["source"])
    for key in ("fov", "frame", "intervals", "second_observer", "per_image"):
        assert flat(again.metrics[key]) == pytest.approx(flat(stored[key]))


def flat(scores, path=""):
    if not isinstance(scores, dict | list):
        return {path: scores}
    items = scores.items() if isinstance(scores, dict) else enumerate(scores)
    return {k: v for key, inner in items for k, v in flat(inner, f"{path}/{key}").items()}


def test_every_config_of_a_run_is_read():
    for config in Path("old").glob("*/config.yaml"):
        succeed("fit", "--config", config, "--trainer.fast_dev_run=1")


def test_a_cohort_goes_on():
    masks, rows = contents("old/predictions/masks"), rows_of("old/predictions")
    drawing.write_drive(Path("small"), [3], size=560, contrast=0.35)
    predict = ("predict", "small/test/images", *AS_THEN, "--save", "[mask,measures]")
    # The finished photographs keep their masks, and get today's measures.
    assert "3 segmented" in succeed(*predict, "--out=old/predictions").out
    assert masks.items() < contents("old/predictions/masks").items()
    for name, row in rows.items():
        now = rows_of("old/predictions")[name]
        assert set(row) <= set(now)
        assert now["vessel_density_fraction"] == row["vessel_density_fraction"]


def test_rows_of_absent_photographs_are_kept_and_marked():
    rows = rows_of("old/predictions")
    drawing.write_drive(Path("later"), [3], size=560, contrast=0.35)
    succeed("predict", "later/test/images", *AS_THEN, "--out=old/predictions")
    for name, row in rows.items():
        now = rows_of("old/predictions")[name]
        assert row.items() <= now.items()
        assert "earlier definition" in now["notes"]
