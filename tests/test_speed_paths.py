"""The short cuts give what the long way gives: int8, reduced JPEGs, and masks made in bytes."""

import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data
import torch
from conftest import call, rows_of, spawn, succeed
from drawing import dice, eye, load, save, write_own
from PIL import Image

import retinaseg
from retinaseg.imaging.photograph import Photograph
from retinaseg.imaging.view import View
from retinaseg.inference.engine import Engine
from retinaseg.inference.integers import has_integers
from retinaseg.inference.result import prepare
from retinaseg.model import Model

CPU = torch.device("cpu")
needs_integers = pytest.mark.skipif(not has_integers(CPU), reason="needs an x86 CPU")


def precision_of(folder):
    return json.loads(Path(folder, "retinaseg.json").read_text())["precision"]


@needs_integers
def test_int8_is_the_default_and_agrees_with_fp32(retina):
    predict = ("predict", save(Path("a.png"), retina), "--trainer.accelerator=cpu")
    succeed(*predict, "--out=fast")
    succeed(*predict, "--out=exact", "--trainer.precision=32-true")
    assert (precision_of("fast"), precision_of("exact")) == ("int8", "32-true")
    for kind, least in (("masks", 0.99), ("artery_vein", 0.97)):
        fast, exact = (load(f"{out}/{kind}/a.png.png") > 0 for out in ("fast", "exact"))
        assert least < dice(fast, exact) < 1, kind
    fast, exact = (rows_of(out)["a.png"] for out in ("fast", "exact"))
    for name in ("vessel_density_fraction", "mean_width_fov_diameters", "quality_score"):
        assert float(fast[name]) == pytest.approx(float(exact[name]), rel=0.005)


@needs_integers
@pytest.mark.parametrize("name", ["default", "artery-vein", "quality"])
def test_int8_keeps_its_input_and_gives_one_answer_alone_or_in_a_batch(name, retina):
    weights = Model.open(name).weights
    logits = Engine.on("cpu").ready(weights.network, weights.ranges)
    image = torch.from_numpy(prepare(retina, weights.settings).batch)[..., :201, :133]
    before, alone = image.clone(), logits(image)
    assert torch.equal(image, before)
    assert torch.allclose(logits(torch.cat([image.flip(2), image]))[1:], alone, atol=1e-4)


@needs_integers
def test_int8_gives_the_same_mask_on_a_cpu_with_avx2_alone(retina):
    predict = ("predict", save(Path("a.png"), retina), "--save=mask", "--trainer.accelerator=cpu")
    succeed(*predict, "--out=here")
    older = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    assert spawn(*predict, "--out=older", env=os.environ | older).status == 0
    assert precision_of("older") == "int8"
    assert dice(*(load(f"{out}/masks/a.png.png") > 0 for out in ("here", "older"))) > 0.998


@needs_integers
def test_own_weights_run_in_int8_only_once_calibrated(trained, datasets):
    predict = ("predict", save(Path("a.png"), eye(99)[0]), "--save=mask", "--accept_all")
    succeed(*predict, "--ckpt_path", trained, "--out=plain")
    photos = ("--calibrate", datasets / "DRIVE/training/images")
    succeed("export", "--ckpt_path", trained, "--out=fast.pt", *photos)
    succeed(*predict, "--ckpt_path=fast.pt", "--out=fast", "--trainer.accelerator=cpu")
    assert precision_of("plain") != precision_of("fast") == "int8"
    assert dice(*(load(f"{out}/masks/a.png.png") > 0 for out in ("plain", "fast"))) > 0.98
    call("export", "--ckpt_path=dnet-drive", "--out=b.pt", *photos).refused("--calibrate")
    call("export", "--out=b.onnx", *photos).refused(".pt")


def test_photographs_of_nearly_one_shape_share_a_batch_and_keep_their_results(retina):
    predictor, shapes = retinaseg.load(), []
    batch = [prepare(retina[cut:-80], predictor.settings) for cut in (80, 83)]
    assert batch[0].view.shape != batch[1].view.shape
    alone = [predictor.run([each])[0]["vessels"].mask for each in batch]
    real, predictor.logits = predictor.logits, lambda x: shapes.append(x.shape) or real(x)
    together = [each["vessels"].mask for each in predictor.run(batch)]
    assert [shape[0] for shape in shapes] == [2]
    assert all(dice(*pair) > 0.999 for pair in zip(alone, together, strict=True))


def test_a_grade_is_read_in_the_middle_of_a_square_as_in_training(retina):
    grader, inputs = retinaseg.load("quality", flips=False), []
    real, grader.logits = grader.logits, lambda x: inputs.append(x) or real(x)
    grader.find(retina[120:-120])
    [[image]] = inputs
    rows = image.any(0).any(1).nonzero()
    assert image.shape[1] == image.shape[2]
    assert rows.min() == pytest.approx(image.shape[1] - 1 - rows.max(), abs=1)
    assert rows.min() > 30


def test_a_mask_alone_takes_one_pass_for_the_vessels_and_one_to_screen(retina, monkeypatch):
    real, sides = Engine.ready, []

    def watched(*arguments):
        logits = real(*arguments)
        return lambda images: sides.append(images.shape[-1]) or logits(images)

    monkeypatch.setattr(Engine, "ready", watched)
    retinaseg.predict(save(Path("a.png"), retina), save=["mask"])
    assert np.round(sides, -2).tolist() == [900, 300]


@pytest.fixture(scope="module")
def large():
    """Cut above and below, and off centre."""
    pixels = cv2.resize(skimage.data.retina(), (2400, 2400), interpolation=cv2.INTER_CUBIC)
    return np.pad(pixels[250:2250], [(0, 0), (37, 163), (0, 0)])


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_large_jpeg_decoded_at_half_size_gives_its_whole_pixels_mask(large, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(large).save("a.jpg", quality=95, exif=exif)
    reduced = Photograph.of("a.jpg")
    assert reduced.step == 2
    whole = Photograph.of(reduced.pixels)
    assert reduced.fov.shape == whole.fov.shape == large.shape[:2][:: 1 if orientation == 1 else -1]
    assert dice(reduced.fov.mask(), whole.fov.mask()) > 0.998
    segment = retinaseg.load().segment
    assert dice(segment(reduced).mask, segment(whole).mask) > 0.975
    # Weights that work at full size get every pixel.
    assert reduced.shown(view := View(reduced.fov, 1)).tobytes() == (
        Photograph(whole.pixels, reduced.fov).shown(view).tobytes()
    )


def test_a_large_frames_mask_is_its_probability_over_the_threshold(large):
    found = retinaseg.load().segment(large)
    assert found.view.is_coarse
    assert np.array_equal(found.mask, found.probability > found.threshold)
    assert dice(found.mask, found.view.restore(found.cleaned) > found.threshold) > 0.997


def test_a_fine_tune_that_moves_far_drops_its_parents_calibration():
    write_own(Path("own"), 1)
    short = ("--trainer.max_steps=3", "--data.pool_size=1", "--data.fov_diameter=[96,96]")
    for version, rate in enumerate((1e-4, 0.1)):
        succeed(
            "fit",
            "--config=finetune.yaml",
            "--data.root=own",
            f"--model.optimisation.lr={rate}",
            *short,
        )
        tuned = Model.open(f"runs/finetune/version_{version}/checkpoints/best.ckpt")
        assert (tuned.weights.ranges is None) == bool(version)
