"""A researcher's own folders, network, loss and optimiser."""

import csv
import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import pytest
from conftest import call, logged, metrics_of, spawn, succeed
from drawing import dice, eye, fine_eye, load, save, write_own

import retinaseg
from retinaseg.data import datamodule, epoch_pools, shelf
from retinaseg.data.catalogue import open_split
from retinaseg.networks import own

MY_NET = """
from torch import nn
print("my_net is imported")
class MyNet(nn.Sequential):
    def __init__(self, width):
        super().__init__(
            nn.Conv2d(4, width, 4, 2, 1), nn.ReLU(), nn.ConvTranspose2d(width, 1, 4, 2, 1)
        )
"""
BEST = Path("runs/mine/version_0/checkpoints/best.ckpt")


@pytest.fixture
def mine(tiny, monkeypatch):
    monkeypatch.setattr(own, "_named", {})
    Path("study").mkdir()
    Path("study/my_net.py").write_text(MY_NET)
    Path("study/mine.yaml").write_text(
        tiny.read_text() + "network: my_net.py:MyNet\nnetwork_args: {width: 16}\n"
    )
    return "--config=study/mine.yaml"


def test_one_option_carries_a_network_through_every_command(mine):
    succeed("fit", mine, "--trainer.max_epochs=8")
    option, (image, label, _) = "--network=study/my_net.py:MyNet", eye(99)
    save(Path("a.png"), image)
    for words in (("predict", "a.png"), ("export", "--out=a.onnx"), ("test", "--out=scores")):
        own._named.clear()
        call(*words, "--ckpt_path", BEST).refused("--network FILE.py:MyNet")
        succeed(*words, "--ckpt_path", BEST, option)
    assert metrics_of("scores")["fov"]["f1"] > 0.7
    own._named.clear()
    mask = retinaseg.load(BEST, network="study/my_net.py:MyNet").segment(image).mask
    assert np.array_equal(mask, load("predictions/masks/a.png.png") > 0)
    assert dice(mask, label) > 0.7
    [output] = onnxruntime.InferenceSession("a.onnx").run(
        None, {"image": np.zeros((1, 4, 51, 77), "f")}
    )
    assert output.shape == (1, 51, 77)
    succeed("fit", "--config", BEST.parents[1] / "config.yaml", "--trainer.fast_dev_run=1")


def test_an_installed_network_needs_no_option(mine):
    succeed("fit", mine, "--trainer.max_epochs=1")
    record = Path("study/my_net-1.dist-info")
    record.mkdir()
    (record / "METADATA").write_text("Name: my_net\nVersion: 1")
    (record / "entry_points.txt").write_text("[retinaseg.networks]\nmine = my_net:MyNet")
    export = ("export", "--ckpt_path", BEST, "--out=a.pt")
    assert spawn(*export, env=os.environ | {"PYTHONPATH": "study"}).status == 0


def test_a_monai_unet_with_its_loss_an_optimiser_and_early_stopping(tiny, monkeypatch):
    # MONAI 1.6 marks two classes with this decorator, which torch 2.16 lacks.
    monkeypatch.setattr("torch.jit.interface", lambda marked: marked, raising=False)
    network = ("--network=monai.networks.nets.UNet", "--config", tiny)
    shape = "{spatial_dims: 2, in_channels: 4, out_channels: 1, channels: [8, 16], strides: [2]}"
    succeed(
        *("fit", *network, "--network_args", shape, "--trainer.max_epochs=9"),
        *("--model.criterion=monai.losses.DiceLoss", "--model.criterion.sigmoid=true"),
        *("--optimizer=AdamW", "--optimizer.lr=0.05"),
        *("--lr_scheduler=StepLR", "--lr_scheduler.step_size=3", "--lr_scheduler.gamma=0"),
        *("--trainer.callbacks=EarlyStopping", "--trainer.callbacks.monitor=val_loss"),
        "--trainer.callbacks.patience=2",
    )
    losses = logged("runs/tiny/version_0", "val_loss")
    # The rate is 0 from the fourth epoch, so two epochs later nothing has improved.
    assert (len(losses), losses[2] < losses[0], losses[2] == losses[4]) == (5, True, True)
    succeed("validate", *network, "--out=scores")
    scores = metrics_of("scores")
    assert scores["protocol"]["images"] == ["26", "36"]
    assert scores["fov"]["f1"] == pytest.approx(
        max(logged("runs/tiny/version_0", "val_f1")), abs=2e-3
    )


def test_mistakes_with_a_network_or_a_monitor_are_named(mine, tiny):
    call("fit", mine, "--network_args={depth: 3}").refused("MyNet", "--network_args")
    call("fit", mine, "--data.preprocessing=clahe").refused("MyNet", "1 channels")
    call("fit", mine, "--network=study/my_net.py:Other").refused("Other")
    stop = ("--trainer.callbacks=EarlyStopping", "--trainer.callbacks.monitor=val_loss")
    frozen = ("--data.validation_subjects=0", "--model.threshold=0.5")
    call("fit", "--config", tiny, *stop, *frozen).refused("val_loss", "validation_subjects")


def test_crossval_keeps_copies_and_a_persons_eyes_together(mine):
    names = ["P1_OD.png", "P1_OS.png", "Second.png", "STAR 01_OSC.png", "x.png"]
    for seed, name in enumerate(names):
        image, label, _ = fine_eye(2 if name == "x.png" else seed)
        save(Path("photos", name), image)
        save(Path("drawn", name.replace(".png", "_GT.tif")), label)
    data = ("--data.images=photos", "--data.labels=drawn", "--data.validation_subjects=0")
    succeed(
        "crossval",
        mine,
        *data,
        "--model.threshold=0.5",
        "--trainer.max_epochs=1",
        "--folds=2",
        "--out=folds",
    )
    tested = [metrics_of(f"folds/fold_{n}/scores")["protocol"]["files"] for n in (1, 2)]
    assert tested == [[*names[:3], "x.png"], ["STAR 01_OSC.png"]]
    with Path("folds/per_image.csv").open() as file:
        assert [row["image"] for row in csv.DictReader(file)] == names
    header = Path("folds/per_image.tex").read_text().split(r"\hline")[0].splitlines()[-1]
    assert header == r"Image & F1 & Sensitivity & Specificity & Accuracy & AUC (ROC) \\"


def test_a_sheet_gives_pairs_subjects_and_splits():
    write_own(Path("own"), 3)
    lines = [
        f"own/images/eye {n}.png,own/labels/eye {n}.png,{p},{s}"
        for n, p, s in [(0, "a", "train"), (1, "b", "Train"), (2, "b", "test")]
    ]
    Path("pairs.csv").write_text("\n".join(["image,label,participant,split", *lines]))
    split = datamodule.FundusDataModule(sheet="pairs.csv").open(None)
    assert [
        [each.labels["vessels"].name for each in part] for part in (split.training, split.test)
    ] == [["eye 0.png"], ["eye 2.png"]]
    assert "less 1 training images" in split.name


def test_folders_that_are_not_understood_and_every_bad_pair_are_listed(tiny):
    write_own(Path("own"), 2)
    for old, new in (("images", "Scans"), ("labels", "Traced by AB")):
        Path("own", old).rename(Path("own", new))
    fit = ("fit", "--config", tiny)
    call(*fit, "--data.dataset=folder", "--data.root=own").refused(
        "own/Scans", "own/Traced by AB", "--data.images"
    )
    for name in ("one", "two"):
        shutil.copy("own/Traced by AB/eye 0.png", f"own/Traced by AB/{name}.png")
    call(*fit, "--data.images=own/Scans", "--data.labels=own/Traced by AB").refused(
        "one.png", "two.png"
    )


def test_arteries_and_veins_train_and_are_scored_from_their_colours(trained, datasets):
    for sample in (split := open_split("drive")).training + split.test:
        label = eye(int(sample.id))[1]
        is_wide = np.indices(label.shape)[1] > 66
        picture = label[..., None] * np.where(is_wide[..., None], (0, 0, 255), (255, 0, 0))
        save(Path("data/RITE/av", f"{sample.image.stem}.png"), picture.astype(np.uint8))
        save(Path("swapped", f"{sample.id}.png"), picture[..., ::-1].astype(np.uint8))
    Path("data/DRIVE").symlink_to(datasets / "DRIVE")
    small = ("--model.network.widths=[16,16,16]", "--model.network.block=1", "--data.patch_size=48")
    data = ("--data.root=data/RITE", "--data.train_on=null", "--data.fov_diameter=null")
    succeed(
        "fit",
        "--config=artery_vein.yaml",
        *small,
        *data,
        "--data.augmentation=mild",
        "--data.warped=0",
        "--data.patches_per_image=8",
        "--trainer.max_epochs=2",
    )
    best = "runs/artery_vein/version_0/checkpoints/best.ckpt"
    succeed("test", "--ckpt_path", trained, "--anatomy", best, "--out=ours")
    ours = metrics_of("ours")["targets"]["artery_vein"]["fov"]
    assert min(ours["named_rightly"], ours["f1_vein"]) > 0.85
    succeed("score", "swapped", "--dataset=rite", "--root=data/RITE", "--out=theirs")
    assert metrics_of("theirs")["targets"]["artery_vein"]["fov"]["named_rightly"] == 0


@pytest.mark.parametrize("cut", ["frame", "frame_square", "fov", "fov_square"])
def test_score_takes_maps_of_another_size_when_told_how_they_were_cut(cut):
    image, label, fov = (
        np.pad(p[40:-40], [(0, 0), (0, 90), (0, 0)][: p.ndim]) for p in fine_eye(0)
    )
    save(Path("photos/a.png"), image)
    save(Path("labels/a.png"), label)
    shown = label[np.ix_(fov.any(1), fov.any(0))] if "fov" in cut else label
    extra = np.ptp(shown.shape) * ("square" in cut)
    shown = np.pad(shown, ((extra // 2, extra - extra // 2), (0, 0)))
    save(Path("maps/a.png"), cv2.resize(shown * np.uint8(255), (600, 600)))
    score = ("score", "maps", "--images=photos", "--labels=labels")
    call(*score).refused("600×600", "--cut")
    assert "The maps were resized to the" in succeed(*score, "--cut", cut).out
    assert metrics_of("scores")["fov"]["f1"] > 0.94


def test_images_beyond_the_memory_limit_are_read_again_and_pooled_in_parts(monkeypatch):
    def epoch():
        data = datamodule.FundusDataModule("drive", patches_per_image=8, batch_size=8)
        data.setup("fit")
        return data, data.batches(0)

    whole = [batch["image"] for batch in epoch()[1]]
    monkeypatch.setattr(shelf, "MOST_BYTES", 3 * 7 * 95**2)
    data, batches = epoch()
    assert sum(image.kept is not None for image in data.images) == 3
    assert all(batch["image"].equal(each) for batch, each in zip(batches, whole, strict=True))
    monkeypatch.setattr(epoch_pools, "MOST_POOL_PIXELS", 4 * 95**2)
    batches, seen = epoch()[1], set()
    for _ in batches:
        assert len(batches.pool) <= 4
        seen |= {image.source.photograph.tobytes() for image in batches.pool}
    assert (len(seen), len(batches)) == (18, len(whole))
