import gzip
import shutil
from pathlib import Path

import drawing
import numpy as np
import pytest
from conftest import REAL_DATA, call, needs_real_data
from PIL import Image

from retinaseg import UserError
from retinaseg.data.catalogue import hold_out, open_split
from retinaseg.data.datamodule import FundusDataModule, Source
from retinaseg.data.samples import load_case
from retinaseg.targets import VESSELS

SPLITS = [
    ("DRIVE", None, 20, 20, "21_training.tif", "01_test.tif"),
    ("STARE", None, 10, 10, "im0001.ppm.gz", "im0162.ppm.gz"),
    ("CHASE_DB1", None, 20, 8, "Image_01L.jpg", "Image_11L.jpg"),
    ("CHASE_DB1", "8/20", 8, 20, "Image_01L.jpg", "Image_05L.jpg"),
    ("HRF", None, 15, 30, "01_dr.JPG", "06_dr.JPG"),
]


@pytest.mark.parametrize("real", [False, pytest.param(True, marks=needs_real_data)])
@pytest.mark.parametrize(("name", "which", "training", "test", "first", "first_test"), SPLITS)
def test_published_splits(real, name, which, training, test, first, first_test):
    split = open_split(name, REAL_DATA / name if real else None, which)
    assert (len(split.training), len(split.test)) == (training, test)
    assert (split.training[0].image.name, split.test[0].image.name) == (first, first_test)
    assert all(sample.labels for sample in split.training + split.test)


@pytest.mark.parametrize("folds", [2, 5, 14])
def test_folds_and_validation_keep_a_childs_eyes_together(folds):
    tested = []
    for fold in range(1, folds + 1):
        split = open_split("chase", split=f"fold:{fold}/{folds}")
        parts = (*hold_out(split.training, 2), split.test)
        children = [{sample.image.name[6:8] for sample in part} for part in parts]
        assert sum(map(len, children)) == 14
        assert len(children[1]) == 2
        tested += split.test
    assert len(tested) == len(set(tested)) == 28


def test_a_dataset_as_people_keep_it(datasets):
    for path in (datasets / "STARE").rglob("*.gz"):
        copy = Path("kept/stare (1)/all", path.parent.name.upper(), path.stem.upper())
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(gzip.decompress(path.read_bytes()))
        copy.with_name(f"._{copy.name}").write_bytes(b"resource fork")
        copy.with_name("Thumbs.db").write_bytes(b"cache")
    shutil.copy(datasets / "STARE/stare-images/im0001.ppm.gz", "kept")
    kept, clean = open_split("stare", "kept"), open_split("stare")
    for one, other in zip(kept.training + kept.test, clean.training + clean.test, strict=True):
        assert np.array_equal(load_case(one).photograph.pixels, load_case(other).photograph.pixels)
        assert np.array_equal(*(load_case(each).labels[VESSELS] for each in (one, other)))
    drawing.save(Path("kept/im0002.ppm"), drawing.eye(0)[0])
    with pytest.raises(UserError, match="differ"):
        open_split("stare", "kept")


def with_palette(label, colours):
    image = Image.fromarray(label.astype(np.uint8)).convert("P")
    image.putpalette(colours)
    return image


@pytest.mark.parametrize(
    "encode",
    [
        lambda label: Image.fromarray(label),
        lambda label: Image.fromarray(label.astype(np.uint8)),
        lambda label: Image.fromarray(label.astype(np.uint16) * 65535),
        lambda label: Image.fromarray(np.dstack([label] * 3).astype(np.uint8) * 255),
        lambda label: Image.fromarray((label[..., None] * (128, 0, 0)).astype(np.uint8)),
        lambda label: with_palette(label, [0, 0, 0, 128, 0, 0]),
        lambda label: with_palette(~label, [255, 255, 255, 0, 0, 0]),
    ],
    ids=["1-bit", "0/1", "16-bit", "RGB", "red", "palette", "reversed palette"],
)
def test_labels_however_saved(encode):
    image, label, _ = drawing.eye(0)
    drawing.save(Path("own/Images/Eye.1.JPG"), image)
    Path("own/masks").mkdir()
    encode(label).save("own/masks/eye.1_mask.png")
    [sample] = open_split("folder", "own").training
    assert np.array_equal(load_case(sample).labels[VESSELS], label)


LABEL = Path("drive/training/1st_manual/22_manual1.gif")
MASK = Path("drive/training/mask/22_training_mask.gif")
IMAGE = Path("drive/training/images/22_training.tif")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (LABEL.unlink, [IMAGE, "no label"]),
        (IMAGE.unlink, [LABEL, "no image"]),
        (lambda: drawing.save(LABEL, drawing.eye(22)[1][1:]), [LABEL, "105×95", "105×96"]),
        (lambda: drawing.save(LABEL, ~drawing.eye(22)[1]), [LABEL, "inverted"]),
        (lambda: drawing.save(LABEL, drawing.eye(22)[1] & False), [LABEL, "no vessel"]),
        (lambda: drawing.save(MASK, ~drawing.eye(22)[2]), [MASK, "inverted"]),
        (lambda: IMAGE.write_bytes(IMAGE.read_bytes()[:900]), [IMAGE, "damaged"]),
    ],
)
def test_bad_data_is_named_before_training(spoil, words, tiny):
    drawing.write_drive(Path("drive"), range(21, 25))
    spoil()
    call("fit", "--config", tiny, "--data.root", "drive").refused(*words)
    assert not Path("runs").exists()


def test_a_partial_dataset_says_so():
    drawing.write_drive(Path("drive"), [1, 2, 21])
    assert "only 3 of the dataset's 40" in open_split("drive", "drive").name


def test_an_own_label_without_its_image_is_named():
    drawing.write_own(Path("own"))
    Path("own/images/eye 1.png").unlink()
    with pytest.raises(UserError, match=r"eye 1\.png has no image"):
        open_split("folder", "own")


def test_a_dataset_left_out_validates_and_never_trains():
    data = FundusDataModule("stare", train_on=[Source("drive"), Source("hrf", images="all")])
    data.setup("fit")
    assert [case.sample for case in data.validation] == open_split("stare").training
    assert len(data.images) == 20 + 45
    assert data.pools.chances[:20].sum() == pytest.approx(0.5)
    assert not {load_case(sample).fingerprint for sample in data.split.test} & set(data.seen)
