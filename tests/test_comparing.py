"""`score`, `compare` and `crossval`."""

import csv
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from conftest import REAL_DATA, call, metrics_of, needs_real_data, succeed
from drawing import eye, load, save, write_drive, write_own
from sklearn import metrics

from retinaseg.evaluation.bootstrap import interval, resampled
from retinaseg.evaluation.scorecard import Scorecard
from retinaseg.evaluation.tally import Place
from retinaseg.targets import VESSELS

NUMBERS = range(1, 7)
DRIVE = ("--dataset", "drive", "--root", "drive")


@pytest.fixture
def drive():
    write_drive(Path("drive"), NUMBERS)


def write_maps(folder, noise, name="{:02}_test.png", dtype=np.uint16):
    rng, maps = np.random.default_rng(0), []
    for number in NUMBERS:
        label = eye(number)[1]
        probability = (0.3 + 0.4 * label + rng.normal(0, noise * number / 4, label.shape)).clip(
            0, 1
        )
        maps.append(np.rint(probability * np.iinfo(dtype).max).astype(dtype))
        save(Path(folder, name.format(number)), maps[-1])
    return np.array(maps) / np.iinfo(dtype).max


@pytest.mark.parametrize(
    ("name", "dtype"), [("{:02}_test.png", np.uint16), ("p_{:02}_v2.TIF", np.uint8)]
)
def test_maps_are_scored_as_scikit_learn_does(drive, name, dtype):
    maps = write_maps("maps", 0.2, name, dtype)
    succeed("score", "maps", *DRIVE, "--threshold", 0.55, "--out", "out")
    _, labels, fovs = map(np.array, zip(*map(eye, NUMBERS), strict=True))
    found = metrics_of("out")
    assert found["fov"]["auc_roc"] == pytest.approx(metrics.roc_auc_score(labels[fovs], maps[fovs]))
    assert found["frame"]["f1"] == pytest.approx(
        metrics.f1_score(labels.ravel(), maps.ravel() > 0.55)
    )
    each = [
        metrics.f1_score(y[fov], p[fov] > 0.55)
        for y, p, fov in zip(labels, maps, fovs, strict=True)
    ]
    rows = csv.DictReader(Path("out/per_image.csv").read_text().splitlines())
    assert [float(row["fov_f1"]) for row in rows] == pytest.approx(each, abs=1e-4)
    assert found["fov"]["mean_dice"] == pytest.approx(np.mean(each))
    assert load("out/pictures/03.png").shape[1] > 2000

    rng, pixels = (
        np.random.default_rng(1),
        [(y[f], p[f]) for y, p, f in zip(labels, maps, fovs, strict=True)],
    )
    picks = (np.hstack([pixels[i] for i in rng.integers(6, size=6)]) for _ in range(150))
    draws = np.array(
        [(metrics.f1_score(y, p > 0.55), metrics.roc_auc_score(y, p)) for y, p in picks]
    )
    for key, column in zip(("f1", "auc_roc"), draws.T, strict=True):
        expected = np.percentile(column, (2.5, 97.5))
        assert found["intervals"]["fov"][key] == pytest.approx(expected, abs=0.2 * np.ptp(expected))
    call("score", "maps", *DRIVE, "--out", "out").refused("--overwrite")


def test_a_missing_doubled_or_wrong_map_is_named(drive):
    write_maps("maps", 0.1)
    shutil.copy("maps/02_test.png", "maps/02_again.png")
    call("score", "maps", *DRIVE).refused("02_again.png", "02_test.png")
    Path("maps/02_again.png").rename("maps/02_03.png")
    call("score", "maps", *DRIVE).refused("02 or 03")
    Path("maps/02_03.png").unlink()
    save(Path("maps/02_test.png"), eye(2)[1][:50])
    call("score", "maps", *DRIVE).refused("02_test.png", "105×50")
    save(Path("maps/02_test.png"), eye(2)[0])
    call("score", "maps", *DRIVE).refused("02_test.png", "colour")
    Path("maps/02_test.png").unlink()
    call("score", "maps", *DRIVE).refused("no map for 02_test.tif")
    assert not Path("scores/metrics.json").exists()


def test_structure_of_a_drawn_tree():
    image = cv2.circle(np.zeros((560, 560, 3), np.uint8), (280, 280), 270, (200, 100, 50), -1)
    label = np.zeros((560, 560), bool)
    label[150, 80:480] = label[250:253, 80:480] = label[350:359, 80:480] = True
    # The thin vessel is cut in three, and the wide one is found but too narrow.
    mask = label.copy()
    mask[150, 150:200] = mask[150, 300:350] = mask[350:353] = mask[356:359] = False
    for folder, pixels in (("own/images", image), ("own/labels", label), ("maps", mask)):
        save(Path(folder, "=a_1%.png"), pixels)
    succeed("score", "maps", "--dataset", "folder", "--root", "own")
    found = metrics_of("scores")["fov"]
    assert found["connectivity_error"] == 2
    by_width = [found[f"sensitivity_{kind}"] for kind in ("thin", "middle", "wide")]
    assert by_width == pytest.approx([0.75, 1, 1 / 3], abs=0.01)
    assert found["cl_dice"] == pytest.approx(2 * (11 / 12) / (1 + 11 / 12), abs=0.005)
    assert '"./=a_1%.png"' in Path("scores/per_image.csv").read_text()
    assert r"=a\_1\%.png &" in Path("scores/per_image.tex").read_text()


def test_compare_ranks_one_protocol_with_paired_intervals(drive):
    for name, noise in (("rough", 0.21), ("fine", 0.2)):
        write_maps(f"maps/{name}", noise)
        succeed("score", f"maps/{name}", *DRIVE, "--out", name)
    printed = succeed("compare", "rough", "fine/metrics.json", "--names", "rough", "$fine^").out
    best, other = list(csv.reader(Path("comparison/comparison.csv").read_text().splitlines()))[1:]
    assert (best[0], other[0]) == ("$fine^", "rough")
    gain = metrics_of("fine")["fov"]["f1"] - metrics_of("rough")["fov"]["f1"]
    assert float(best[3]) == pytest.approx(gain, abs=1e-4)
    # Their own intervals overlap widely; only pairing shows the gain.
    assert metrics_of("fine")["intervals"]["fov"]["f1"][0] < metrics_of("rough")["fov"]["f1"]
    assert 0 < float(best[4].strip("(").split(",")[0]) < gain
    assert "0.8246" in printed
    assert "0.8246" not in Path("comparison/comparison.md").read_text()

    save(Path("drive/test/mask/01_test_mask.gif"), np.ones((96, 105), bool))
    succeed("score", "maps/fine", *DRIVE, "--out", "other")
    call("compare", "fine", "other", "--out", "mixed").refused("labels or FOV masks")
    call("compare", "fine", "maps", "--out", "mixed").refused("maps", "metrics.json")
    assert not Path("mixed").exists()


def test_a_childs_two_eyes_are_drawn_together(datasets):
    for index in range(20, 28):
        label = eye(2000 + index)[1]
        save(Path(f"maps/Image_{index // 2 + 1}{'LR'[index % 2]}.png"), label & (index % 2 == 0))
    succeed("score", "maps", "--dataset", "chase")
    # Each child has one perfect eye and one empty one.
    draws = resampled(Scorecard.load(Path("scores")).tallies, Place(VESSELS))
    assert interval(draws["mean_dice"]) == [0.5, 0.5]


def test_cross_validation_tests_each_image_once_and_resumes(tiny):
    write_own(Path("own"), 5)
    crossval = ("crossval", "--config", tiny, "--data.dataset", "folder", "--data.root", "own")
    crossval += ("--data.validation_subjects", 1, "--out", "folds", "--folds", 2)
    succeed(*crossval)
    pooled, folds = metrics_of("folds"), [metrics_of(f"folds/fold_{n}/scores") for n in (1, 2)]
    assert list(pooled["per_image"]) == [f"eye {n}" for n in range(5)]
    assert pooled["fov"]["tp"] == sum(fold["fov"]["tp"] for fold in folds)
    shutil.rmtree("folds/fold_2/scores")
    succeed(*crossval)
    assert metrics_of("folds")["fov"] == pooled["fov"]
    assert len(list(Path("folds").rglob("last.ckpt"))) == 2
    call(*crossval, "--folds", "all").refused("another recipe")


@needs_real_data
def test_drives_second_observer():
    succeed(
        "score",
        REAL_DATA / "DRIVE/test/2nd_manual",
        "--dataset",
        "drive",
        "--root",
        REAL_DATA / "DRIVE",
    )
    found = metrics_of("scores")
    figures = (found["fov"]["f1"], found["fov"]["accuracy"], found["frame"]["accuracy"])
    assert figures == pytest.approx((0.7891, 0.9473, 0.9637), abs=5e-5)
    assert found["second_observer"]["fov"].items() <= found["fov"].items()
