import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import drawing
import numpy as np
import pytest
import torch

from retinaseg.data import pool
from retinaseg.data.datamodule import FundusDataModule
from retinaseg.targets import DISC_CENTRE, EYE, FOVEA


def prepared(seed=0, **options):
    torch.manual_seed(seed)
    data = FundusDataModule("stare", patches_per_image=16, batch_size=16, **options)
    data.setup("fit")
    return data


def images(batches):
    return torch.cat([batch["image"] for batch in batches])


@pytest.mark.parametrize("augmentation", ["mild", "strong"])
def test_the_seed_decides_and_every_worker_rank_and_epoch_differs(augmentation):
    data = prepared(augmentation=augmentation)
    first = images(data.batches(0))
    assert first.shape == (128, 4, 48, 48)
    assert torch.equal(first, images(prepared(augmentation=augmentation).batches(0)))
    assert torch.equal(first, images(prepared(augmentation=augmentation, num_workers=2).batches(0)))
    others = [
        data.batches(1),
        data.batches(0, 1),
        prepared(1, augmentation=augmentation).batches(0),
    ]
    everything = torch.cat([first, *map(images, others)])
    assert len(everything.flatten(1).unique(dim=0)) >= len(everything) - 1


def test_ranks_share_an_epoch():
    data = prepared()
    assert len(data.batches(0, 0, 2)) == len(data.batches(0, 1, 2)) == len(data.batches(0)) / 2


@pytest.mark.parametrize("warped", [0, 1])
def test_patches_are_centred_in_the_fov_and_labels_follow_the_image(warped):
    for batch in prepared(warped=warped).train_dataloader():
        assert (batch["weights"]["vessels"][..., 23:25, 23:25].amax((1, 2, 3)) > 0.4).all()
        inside = batch["weights"]["vessels"] > 0.5
        pair = torch.stack([-batch["image"][:, 1:2][inside], batch["labels"]["vessels"][inside]])
        assert torch.corrcoef(pair)[0, 1] > 0.7


def test_the_best_of_two_places_has_the_edge_of_the_better_of_two_plain_patches():
    def edges(best_of):
        data = prepared(augmentation="none", best_of=best_of)
        data.patches_per_image = 200
        labels = torch.cat([batch["labels"]["vessels"] for batch in data.batches(0)]) > 0.5
        return sum(labels.diff(dim=axis).sum((1, 2, 3)) for axis in (2, 3)).float()

    plain, chosen = edges(1), edges(2)
    expected = torch.maximum(plain[:, None], plain).mean()
    assert abs(chosen.mean() - expected) < 0.25 * (expected - plain.mean())


def test_whole_images_are_preprocessed_once_an_epoch(monkeypatch):
    data, calls, real = prepared(), [], pool.preprocess
    monkeypatch.setattr(pool, "preprocess", lambda *given: calls.append(1) or real(*given))
    assert len(images(data.batches(0))) == 128
    assert len(calls) == 8


def test_augmentation_does_not_reach_for_the_network(monkeypatch):
    monkeypatch.delenv("NO_ALBUMENTATIONS_UPDATE", raising=False)
    script = (
        "import os, sys\n"
        "reaching = ('socket.connect', 'socket.getaddrinfo', 'urllib.Request')\n"
        "sys.addaudithook(lambda event, _: event in reaching and os._exit(7))\n"
        "import retinaseg.data.augment"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(("augmentation", "orientations"), [("none", 1), ("mild", 8)])
def test_an_unwarped_patch_is_a_flipped_or_turned_crop(augmentation, orientations):
    batches = prepared(augmentation=augmentation, warped=0, patch_size=6).batches(0)
    for image in batches.pool:
        image.planes = np.random.default_rng(0).random(image.planes.shape, np.float32)
        image.planes[..., 0] = np.arange(image.planes.shape[0])[:, None]
        image.planes[..., 1] = np.arange(image.planes.shape[1])
        image.centres = np.array([40 * image.planes.shape[1] + 40])
    found = set()
    for patch in images(batches)[:, :2].numpy():
        assert len({*zip(patch[0].ravel(), patch[1].ravel(), strict=True)}) == 36
        assert np.ptp(patch, (1, 2)).tolist() == [5, 5]
        found.add(tuple((patch - patch.min((1, 2), keepdims=True)).ravel()))
    assert len(found) == orientations


def test_the_eyes_side_follows_a_mirror_and_the_foveas_label():
    drawing.write_anatomy(Path("data"))
    targets = [DISC_CENTRE, FOVEA, EYE]
    options = {"sampling": "whole", "patches_per_image": 64, "validation_subjects": 0}
    data = FundusDataModule("idrid", "data/IDRiD", targets=targets, **options)
    data.setup("fit")
    sides = []
    for batch in data.batches(0):
        labels, is_labelled = batch["labels"], batch["weights"]["eye"].amax((1, 2, 3)) > 0
        disc, fovea = (labels[name].sum((1, 2)).argmax(1) for name in ("disc_centre", "fovea"))
        is_left = labels["eye"][:, 0].amax((1, 2)) > 0
        assert torch.equal(is_left[is_labelled], (fovea > disc)[is_labelled])
        sides += is_left[is_labelled].tolist()
    assert 64 < len(sides) < 128
    assert 0.3 < np.mean(sides) < 0.7


def test_the_next_epochs_pool_is_made_ahead_and_changes_nothing(monkeypatch):
    data = prepared()
    monkeypatch.setattr(data, "_place", lambda: (0, 1))
    data.trainer = SimpleNamespace(current_epoch=0, max_epochs=2)
    data.num_workers = 0
    data.train_dataloader()
    expected, data.trainer.current_epoch = images(data.batches(1)), 1
    monkeypatch.delattr(FundusDataModule, "batches")
    assert torch.equal(images(data.train_dataloader()), expected)
