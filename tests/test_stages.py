"""A cohort's stages: what each change redoes, and what stops a run."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import call, contents, rows_of, succeed
from drawing import dice, fine_eye, load, save

import retinaseg
from retinaseg.cohort import pictures
from retinaseg.inference import predictor
from retinaseg.measures import catalogue
from retinaseg.measures.shape import SHAPE


@pytest.fixture
def predict(trained):
    for seed in range(3):
        save(Path(f"photos/{seed}.png"), fine_eye(seed)[0])
    return ("predict", "photos", "--ckpt_path", trained, "--trainer.accelerator=cpu")


def raising(error):
    def fail(*_):
        raise error

    return fail


def test_the_api_writes_what_the_command_writes(predict, trained):
    succeed(*predict, "--out=command", "--pixel_size_um=25")
    summary = retinaseg.predict("photos", "api", weights=trained, pixel_size_um=25, device="cpu")
    assert contents("api") == contents("command")
    assert [record.status for record in summary.records] == ["ok"] * 3
    with pytest.raises(retinaseg.UserError, match="masks"):
        retinaseg.predict("photos", save=["masks"])


def test_a_new_pixel_size_redoes_only_the_measures(predict, monkeypatch):
    succeed(*predict, "--out=fresh", "--pixel_size_um=35")
    succeed(*predict, "--out=out", "--pixel_size_um=25")
    written = Path("out/masks/0.png.png").stat().st_mtime_ns
    monkeypatch.setattr(predictor, "probabilities", raising(AssertionError("the network ran")))
    succeed(*predict, "--out=out", "--pixel_size_um=35")
    assert contents("out") == contents("fresh")
    # A forgotten option would empty the cells.
    call(*predict, "--out=out").refused("pixel_size_um was 35", "--overwrite")
    succeed(*predict, "--out=out", "--overwrite")
    assert not rows_of("out")["0.png"]["mean_width_um"]
    assert Path("out/masks/0.png.png").stat().st_mtime_ns == written


def test_a_new_definition_redoes_only_that_measure(predict, monkeypatch):
    succeed(*predict)
    before = rows_of("predictions")["0.png"]
    changed = replace(
        SHAPE, version=99, compute=lambda found: SHAPE.compute(found) | {"tortuosity_ratio": 9.0}
    )
    monkeypatch.setattr(
        catalogue, "MEASURES", [changed if each is SHAPE else each for each in catalogue.MEASURES]
    )
    monkeypatch.setattr(predictor, "probabilities", raising(AssertionError("the network ran")))
    succeed(*predict)
    assert rows_of("predictions")["0.png"] == before | {"tortuosity_ratio": "9.0"}


def test_a_batch_goes_through_the_network_together(predict, monkeypatch):
    succeed(*predict, "--out=single")
    sizes, real = [], predictor.probabilities
    monkeypatch.setattr(predictor, "probabilities", lambda *a: sizes.append(len(a[3])) or real(*a))
    succeed(*predict, "--out=batched", "--batch_size=2")
    # Four networks, and the pass that screens.
    assert (sum(sizes), max(sizes) > 1) == (3 * 5, True)
    for path in Path("single/masks").iterdir():
        assert dice(load(path) > 0, load(Path("batched/masks", path.name)) > 0) > 0.999


def test_a_bug_stops_the_run_with_its_cause(predict, monkeypatch):
    monkeypatch.setattr(pictures, "overlay", raising(ZeroDivisionError("our mistake")))
    outcome = call(*predict)
    assert outcome.status == 70
    assert all(words in outcome.err for words in ("Traceback", "our mistake", "working on 0.png"))
    assert not list(Path("predictions").glob(".records/*.json"))


def test_a_device_out_of_memory_stops_the_run(predict, monkeypatch):
    monkeypatch.setattr(predictor, "probabilities", raising(torch.OutOfMemoryError()))
    call(*predict).refused("Out of memory", "0.png")
    assert not list(Path("predictions").glob(".records/*.json"))


def odd_image(rng):
    height, width = np.exp(rng.uniform(np.log(16), np.log(400), 2)).astype(int)
    image = np.zeros((height, width, 3), np.float32) + rng.choice([0, 0, 1, rng.random()])
    for _ in range(rng.integers(4)):
        top, left = rng.integers(height), rng.integers(width)
        part = image[top : top + rng.choice([1, 3, 40, 400]), left : left + rng.choice([1, 9, 400])]
        part[:] = rng.random(part.shape if rng.random() < 0.3 else 3)
    return (image * rng.choice([2, 255])).astype(np.uint8)


@pytest.mark.parametrize("seed", range(2))
def test_no_odd_image_stops_a_run(trained, seed):
    rng = np.random.default_rng(seed)
    for index in range(30):
        save(Path(f"photos/{index}.png"), odd_image(rng))
    summary = retinaseg.predict("photos", weights=trained)
    assert len(summary.records) == 30
    assert {record.status for record in summary.records} <= {"ok", "rejected"}
