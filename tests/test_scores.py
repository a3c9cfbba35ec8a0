import json
import shutil
from pathlib import Path

import drawing
import numpy as np
import pytest
import torch
from conftest import REAL_DATA, call, needs_real_data, rows_of, succeed
from sklearn import metrics

from retinaseg.data.catalogue import open_split
from retinaseg.data.labels import read_mask
from retinaseg.data.samples import load_case
from retinaseg.evaluation.metrics import areas, best_threshold, count, histogram, rates
from retinaseg.targets import VESSELS


def by_scikit_learn(probability, mask, label):
    return {
        "f1": metrics.f1_score(label, mask),
        "sensitivity": metrics.recall_score(label, mask),
        "specificity": metrics.recall_score(label, mask, pos_label=False),
        "accuracy": metrics.accuracy_score(label, mask),
        "precision": metrics.precision_score(label, mask),
        "mcc": metrics.matthews_corrcoef(label, mask),
        "iou": metrics.jaccard_score(label, mask),
        "auc_roc": metrics.roc_auc_score(label, probability),
        "auc_pr": metrics.average_precision_score(label, probability),
    }


def scores(*options):
    succeed("test", *options, "--out", "scores", "--overwrite")
    return json.loads(Path("scores/metrics.json").read_text())


@pytest.mark.parametrize("seed", range(5))
def test_scores_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    label = rng.random(6000) < rng.uniform(0.05, 0.4)
    # Clipping makes ties at both ends, and the last value rounds to just over 1.
    probability = (0.3 + 0.4 * label + rng.normal(0, 0.25, 6000)).clip(0, 1).astype(np.float32)
    probability[-1] = 1.0000001
    parts = np.split(np.arange(6000), [500, 4000])
    levels = sum(histogram(probability[part], label[part]) for part in parts)
    found = rates(sum(count(probability[part] > 0.5, label[part]) for part in parts)) | areas(
        levels
    )
    for name, value in by_scikit_learn(probability.clip(0, 1), probability > 0.5, label).items():
        assert found[name] == pytest.approx(value, abs=2e-5), name
    precision, recall, _ = metrics.precision_recall_curve(label, probability)
    best = np.max(2 * precision * recall / (precision + recall + 1e-12))
    assert metrics.f1_score(label, probability > best_threshold(levels)[0]) == pytest.approx(
        best, abs=1e-4
    )


def test_test_scores_the_files_that_predict_writes(trained, datasets):
    record = scores("--ckpt_path", trained)
    test = datasets / "DRIVE/test"
    succeed("predict", test / "images", "--ckpt_path", trained, "--save", "[mask,probability]")
    planes = []
    for name, row in rows_of("predictions").items():
        files = [f"predictions/{row['probability']}", f"predictions/{row['mask']}"]
        files += [
            test / f"1st_manual/{name[:2]}_manual1.gif",
            test / f"mask/{name[:2]}_test_mask.gif",
        ]
        planes.append([drawing.load(file).ravel() for file in files])
    probability, mask, label, fov = np.concatenate(planes, 1)
    for region, where in (("fov", fov > 0), ("frame", slice(None))):
        expected = by_scikit_learn(probability[where], mask[where] > 0, label[where] > 0)
        assert {name: record[region][name] for name in expected} == pytest.approx(
            expected, abs=1e-6
        )


def test_the_protocol_is_printed_and_an_explicit_threshold_wins(trained):
    printed = succeed("test", "--ckpt_path", trained, "--out", "own").out
    for words in ("split 20/20", "20 images", "inside the FOV", "2 validation images"):
        assert words in printed
    strict = scores("--ckpt_path", trained, "--threshold", 0.99, "--flips")
    own = json.loads(Path("own/metrics.json").read_text())
    assert strict["threshold"] == 0.99
    assert strict["protocol"]["threshold_source"] == "given as an option"
    assert strict["protocol"]["flips"]
    assert strict["fov"]["sensitivity"] < own["fov"]["sensitivity"]
    call("test", "--ckpt_path", trained, "--model.threshold", 0.9).refused("--threshold")


def test_a_config_gives_only_the_data(trained):
    record = scores("--ckpt_path", trained, "--config", "cas_chase.yaml")
    assert record["fov"] == scores("--ckpt_path", trained, "--data.dataset", "CHASE_DB1")["fov"]
    assert record["protocol"]["images"] == ["11l", "11r", "12l", "12r", "13l", "13r", "14l", "14r"]


def test_images_that_trained_the_weights_are_refused_even_renamed(trained, datasets, tmp_path):
    drawing.write_own(tmp_path / "own", 2)
    training = datasets / "DRIVE/training"
    drawing.save(tmp_path / "own/images/new.png", drawing.load(training / "images/21_training.tif"))
    shutil.copy(training / "1st_manual/21_manual1.gif", "own/labels/new.gif")
    options = ("--ckpt_path", trained, "--data.dataset", "folder", "--data.root", "own")
    call("test", *options, "--out", "scores").refused("new.png", "--allow_seen")
    assert not Path("scores").exists()
    assert scores(*options, "--allow_seen")["protocol"]["seen_in_training"] == ["new.png"]
    for table in ("scores", "per_image"):
        for suffix in ("csv", "md", "tex"):
            assert "NOT A TEST RESULT" in Path(f"scores/{table}.{suffix}").read_text()


def test_drive_without_test_labels_trains_but_does_not_test(tiny, tmp_path):
    drawing.write_drive(tmp_path / "drive", [1, 21, 22, 23])
    shutil.rmtree("drive/test/1st_manual")
    succeed("fit", "--config", tiny, "--data.root", "drive", "--trainer.max_steps", 1)
    call("test").refused("no test labels", "01_test.tif")


def test_no_run_to_test():
    call("test", "--config", "dnet_drive.yaml").refused("dnet_drive", "retinaseg fit")


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_a_checkpoint_runs_nothing_and_is_never_fetched(trained, tiny):
    checkpoint = torch.load(trained, weights_only=True)
    torch.save(checkpoint | {"extra": Trap()}, "trap.ckpt")
    call("test", "--ckpt_path", "trap.ckpt").refused("trap.ckpt")
    call("fit", "--config", tiny, "--ckpt_path", "trap.ckpt").refused("trap.ckpt")
    named = {"_class_path": "logging.FileHandler", "filename": "ran"}
    torch.save(checkpoint | {"hyper_parameters": named}, "named.ckpt")
    succeed("test", "--ckpt_path", "named.ckpt")
    assert not Path("ran").exists()
    call("test", "--ckpt_path", "http://127.0.0.1:9/a.ckpt").refused("local checkpoint")
    checkpoint["retinaseg"]["format_version"] = 99
    torch.save(checkpoint, "later.ckpt")
    call("test", "--ckpt_path", "later.ckpt").refused("Upgrade")


@needs_real_data
@pytest.mark.parametrize(
    ("folder", "region", "expected"),
    [
        ("DRIVE", "fov", {"tp": 447468, "fp": 109064, "fn": 130181, "tn": 3851430}),
        ("DRIVE", "frame", {"tp": 447480, "fp": 109067, "fn": 130465, "tn": 5912188}),
        ("STARE", "frame", {"tp": 580772, "fp": 341315, "fn": 63281}),
        ("CHASE_DB1", "frame", {"tp": 1413111, "fp": 369469, "fn": 448863}),
    ],
)
def test_second_observers_counts(folder, region, expected):
    split, found = open_split(folder, REAL_DATA / folder), 0
    for sample in split.training + split.test:
        if sample.second:
            case = load_case(sample)
            where = case.region if region == "fov" else ...
            found += count(
                read_mask(sample.second["vessels"], case.region.shape)[where],
                case.labels[VESSELS][where],
            )
    assert expected.items() <= dict(zip(("tp", "fp", "tn", "fn"), found, strict=True)).items()
