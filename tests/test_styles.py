"""Two datasets that label the same kind of eye thin and bold."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from conftest import call, metrics_of, succeed
from drawing import dice, eye, load, save

import retinaseg
from retinaseg.data.datamodule import FundusDataModule
from retinaseg.imaging.fov import estimate_fov
from retinaseg.imaging.view import View
from retinaseg.inference.result import Segmentation

CONFIG = """
model:
  class_path: SingleNetwork
  init_args:
    network: {class_path: Compact, init_args: {widths: [16, 16], block: 2, styles: [thin, bold]}}
    optimisation: {lr: 0.1}
    threshold: 0.5
    consistency: 1
data:
  dataset: folder
  root: ROOT/thin
  validation_subjects: 0
  train_on:
    - {dataset: folder, root: ROOT/thin, style: thin}
    - {dataset: folder, root: ROOT/bold, style: bold}
  patches_per_image: 60
  batch_size: 8
  copies: 1
trainer: {max_epochs: 4, accelerator: cpu}
"""


def labelled(seed):
    image, label, fov = eye(seed, 160, (2, 3))
    return image, label, cv2.dilate(label.astype(np.uint8), np.ones((3, 3))).astype(bool) & fov


@pytest.fixture(scope="module")
def styled(tmp_path_factory):
    root = tmp_path_factory.mktemp("styles")
    for seed in range(8):
        image, *labels = labelled(seed)
        folder = root / ("thin", "bold")[seed % 2]
        save(folder / f"images/{seed}.png", image)
        save(folder / f"labels/{seed}.png", labels[seed % 2])
    (root / "styles.yaml").write_text(CONFIG.replace("ROOT", str(root)))
    succeed("fit", "--config", root / "styles.yaml", f"--trainer.default_root_dir={root}")
    return root / "styles/version_0/checkpoints/best.ckpt"


def test_each_style_draws_like_its_labels_and_the_shared_layer_between(styled):
    image, thin, bold = labelled(50)
    masks = [retinaseg.load(styled, style=s).segment(image).mask for s in ("thin", None, "bold")]
    assert min(dice(masks[0], thin), dice(masks[2], bold)) > 0.88
    assert masks[0].sum() < masks[1].sum() < masks[2].sum()


def test_outputs_name_the_style(styled):
    image, _, bold = labelled(50)
    save(Path("own/images/a.png"), image)
    save(Path("own/labels/a.png"), bold)
    predict = ("predict", "own/images", "--ckpt_path", styled, "--save=mask")
    assert "style bold" in succeed(*predict, "--style=bold").out
    assert json.loads(Path("predictions/retinaseg.json").read_text())["style"] == "bold"
    call(*predict).refused("style was bold")
    call(*predict, "--style=drive").refused("shared, thin, bold")
    test = ("test", "--ckpt_path", styled, "--data.root=own", "--style=bold", "--out=scores")
    assert "style bold" in succeed(*test).out
    written = load("predictions/masks/a.png.png") > 0
    assert metrics_of("scores")["frame"]["f1"] == pytest.approx(dice(written, bold))


def test_a_style_needs_its_dataset(styled):
    config = styled.parents[1] / "config.yaml"
    call("fit", "--config", config, "--model.network.styles=[thin,hrf]").refused("'hrf'")


def test_a_copy_is_its_original_made_poorer_under_the_same_label():
    data = FundusDataModule("drive", copies=4, batch_size=8, patches_per_image=1)
    data.setup("fit")
    batch = next(iter(data.batches(0)))
    (originals, copies), labels = batch["image"].split(4), batch["labels"]["vessels"].split(4)
    assert labels[0].equal(labels[1])
    likeness = np.corrcoef(originals[:, 1].ravel(), copies[:, 1].ravel())[0, 1]
    assert 0.6 < likeness < 0.999


def test_stray_pieces_go_and_the_mask_still_follows_the_probability():
    view = View(estimate_fov(eye(0)[0]), 1)
    probability = np.zeros(view.shape, np.float32)
    probability[30:33, 20:60], probability[50:53, 40:44] = 0.9, 0.99
    kept, cleaned = (Segmentation(view, probability, 0.5, least) for least in (0, 13))
    assert (kept.mask.sum(), cleaned.mask.sum()) == (132, 120)
    assert np.array_equal(cleaned.mask, cleaned.probability > 0.5)
