"""Labels and weights that would silently spoil training or a score."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from conftest import REAL_DATA, call, metrics_of, needs_real_data, succeed
from drawing import eye, load, save
from PIL import Image

from retinaseg import UserError
from retinaseg.data.samples import Sample, load_case
from retinaseg.imaging.likeness import Gallery, Likeness
from retinaseg.imaging.photograph import Photograph
from retinaseg.targets import VESSELS
from retinaseg.weights import locate

IMAGE, LABEL, _ = eye(0, 300, (3, 4, 7))
CLASSES = LABEL * np.where(np.arange(LABEL.shape[1]) < 150, 1, 2).astype(np.uint8)
OWN = ("--data.dataset=folder", "--data.root=own")


def read(label, image=IMAGE, name="label.png", **options):
    paths = save(Path("image.png"), image, **options), save(Path(name), label, quality=95)
    return load_case(Sample("a", "a", paths[0], {"vessels": paths[1]})).labels[VESSELS]


@pytest.mark.parametrize(
    "coding",
    [(0, 1, 2), (0, 1, 255), (0, 127, 255), (0, 76, 29), [(0, 0, 0), (100, 0, 0), (0, 0, 255)]],
)
def test_every_class_is_vessel(coding):
    assert np.array_equal(read(np.uint8(coding)[CLASSES]), LABEL)


def test_classes_saved_as_jpeg():
    assert np.mean(read(np.uint8((0, 100, 255))[CLASSES], name="label.jpg") != LABEL) < 1e-3


@pytest.mark.parametrize("times", [2, 3, 8])
def test_soft_edges_are_cut_at_half(times):
    fine = eye(0, 300 * times, (times, 2 * times, 7 * times))[1][:, : 300 * times]
    soft = cv2.resize(fine * np.uint8(255), (300, 300), interpolation=cv2.INTER_AREA)
    assert len(np.unique(soft)) > 3
    assert np.array_equal(read(soft, IMAGE[:, :300]), soft > 127)


def test_another_tools_map_of_classes_is_a_mask():
    for folder, pixels in (("own/images", IMAGE), ("own/labels", LABEL), ("maps", CLASSES)):
        save(Path(folder, "a.png"), pixels)
    succeed("score", "maps", "--dataset=folder", "--root=own")
    assert metrics_of("scores")["fov"]["f1"] == 1


@pytest.mark.parametrize("light", [0.3, 1])
def test_vessels_painted_over_the_photograph_are_refused(light):
    with pytest.raises(UserError, match="painted over the photograph"):
        read(np.uint8(np.where(LABEL[..., None], 255, IMAGE * light)))


@pytest.mark.parametrize(("orientation", "turns", "width"), [(3, 2, 309), (6, 1, 300), (6, 1, 309)])
def test_a_label_must_be_turned_with_its_photograph(orientation, turns, width):
    exif, label = Image.Exif(), LABEL[:, :width]
    exif[0x0112] = orientation
    stored = np.rot90(IMAGE[:, :width], turns)
    assert np.array_equal(read(label, stored, exif=exif), label)
    with pytest.raises(UserError, match="EXIF"):
        read(np.rot90(label, turns), stored, exif=exif)


def save_copies(image, label):
    larger = cv2.resize(image, None, fx=1.5, fy=1.3, interpolation=cv2.INTER_CUBIC)
    padded = np.pad(image, ((0, 40), (25, 0), (0, 0)))
    copies = {"again.jpg": image, "larger.png": larger, "mirror.png": image[:, ::-1]}
    for name, pixels in (copies | {"padded.png": padded}).items():
        save(Path("own/images", name), pixels, quality=80)
        save(Path("own/labels", name).with_suffix(".png"), cv2.resize(label, pixels.shape[1::-1]))
    return [*copies, "padded.png"]


def test_a_copy_of_a_training_photograph_is_not_scored(trained):
    names = save_copies(eye(21)[0], eye(21)[1] * np.uint8(255))
    save(Path("own/images/new.png"), eye(77)[0])
    save(Path("own/labels/new.png"), eye(77)[1])
    call("test", "--ckpt_path", trained, *OWN).refused(", ".join(names))
    succeed("test", "--ckpt_path", trained, *OWN, "--allow_seen", "--out=scores")
    assert metrics_of("scores")["protocol"]["seen_in_training"] == names


@needs_real_data
def test_the_shipped_weights_know_copies_too():
    training = REAL_DATA / "DRIVE/training"
    label = np.array(Image.open(training / "1st_manual/24_manual1.gif").convert("L"))
    names = save_copies(load(training / "images/24_training.tif"), label)
    call("test", "--ckpt_path=default", *OWN).refused(", ".join(names))


@pytest.mark.skipif(not (REAL_DATA / "IDRiD").is_dir(), reason="needs IDRiD")
def test_idrids_listed_copies_are_found_and_no_others():
    rows = (REAL_DATA / "IDRiD/same_photograph.csv").read_text().split()[1:]
    pairs = dict(row.split(",") for row in rows[:20])
    originals, copies = (
        [Likeness.of(Photograph.of(REAL_DATA / "IDRiD" / name)) for name in column]
        for column in (pairs, pairs.values())
    )
    signatures = [each.signature() for each in originals]
    for index, copy in enumerate(copies):
        assert Gallery(signatures).holds(copy)
        assert not Gallery(signatures[:index] + signatures[index + 1 :]).holds(copy)


def test_damaged_weights_are_refused(trained):
    save(Path("a.png"), IMAGE)
    with Path(shutil.copy(locate("default"), "hurt.pt")).open("r+b") as file:
        file.seek(800_000)
        file.write(bytes(4096))
    call("predict", "a.png", "--ckpt_path=hurt.pt").refused("hurt.pt", "damaged")
    checkpoint = torch.load(trained)
    checkpoint["state_dict"]["network.stem.0.1.running_var"][0] = torch.inf
    torch.save(checkpoint, "diverged.pt")
    call("predict", "a.png", "--ckpt_path=diverged.pt").refused("diverged")
