"""One photograph, saved in every way that people save them, through one `predict`."""

import shutil

import cv2
import numpy as np
import pytest
from conftest import contents, rows_of, succeed
from dicom_files import PATIENT, save_dicom
from drawing import dice, load, save
from PIL import Image
from pydicom.pixels import convert_color_space

import retinaseg

LOSSLESS = ["A.PNG", "a.bmp", "a.ppm", "lzw.tiff", "a.webp", "rgba.png", "16.png", "16.tif"]
LOSSLESS += ["12in16.png", "exif.png", "a.dcm", "IM0001", "左目 é/снимок 1.png", "no suffix"]
GREY = ["green.png", "green12.dcm", "inverse.dcm"]
PADDING = ((40, 13), (7, 120), (0, 0))


@pytest.fixture(scope="module")
def batch(retina, tmp_path_factory):
    root, out = tmp_path_factory.mktemp("photos"), tmp_path_factory.mktemp("out")
    green, wide = retina[..., 1], retina.astype(np.uint16)
    outside = cv2.medianBlur(retina[..., 0], 5)[..., None] < 30
    for name in ("a.png", "A.PNG", "a.bmp", "a.ppm", "左目 é/снимок 1.png"):
        save(root / name, retina)
    save(root / "no suffix", retina, format="PNG")
    save(root / "lzw.tiff", retina, compression="tiff_lzw")
    save(root / "a.webp", retina, lossless=True)
    save(root / "rgba.png", np.dstack([retina, np.full_like(green, 255)]))
    for name, factor in (("16.png", 257), ("16.tif", 256), ("12in16.png", 16)):
        cv2.imwrite(str(root / name), wide[..., ::-1] * factor)
    turned = Image.Exif()
    turned[0x0112] = 6
    save(root / "exif.png", np.rot90(retina), exif=turned)
    save(root / "exif.jpg", np.rot90(retina), exif=turned, quality=95)
    save(root / "a.jpg", retina, quality=95)
    save(root / "green.png", green)
    save_dicom(root / "a.dcm", retina, PixelSpacing=[0.02, 0.02])
    save_dicom(root / "IM0001", retina)
    save_dicom(root / "jpeg.dcm", retina, jpeg=True)
    save_dicom(root / "ybr.dcm", convert_color_space(retina, "RGB", "YBR_FULL"), "YBR_FULL")
    save_dicom(root / "green12.dcm", wide[..., 1] * 16, "MONOCHROME2", 12)
    save_dicom(root / "inverse.dcm", 255 - green, "MONOCHROME1")
    for name, level in (("black", 0), ("grey", 128), ("white", 255)):
        save(root / f"on {name}.png", np.where(outside, level, retina).astype(np.uint8))
        save(root / f"padded {name}.png", np.pad(retina, PADDING, constant_values=level))
    written = cv2.putText(
        retina.copy(), "DOE, J", (4, 30), cv2.FONT_HERSHEY_SIMPLEX, 1, (255,) * 3, 3
    )
    save(root / "text.png", written)
    save(root / "cut off.png", retina[90:-90])
    save(root / "no surround.png", retina[110:-110, 110:-110])
    succeed("predict", root, "--out", out, "--save=mask")
    return root, out, rows_of(out)


@pytest.fixture(scope="module")
def measured(batch, tmp_path_factory):
    """Every output of those that hold something of a patient's, and of one that does not."""
    root, out = tmp_path_factory.mktemp("some"), tmp_path_factory.mktemp("out")
    for path in batch[0].iterdir():
        if path.suffix == ".dcm" or path.name in ("a.png", "IM0001", "text.png"):
            shutil.copy(path, root)
    succeed("predict", root, "--out", out)
    return root, out, rows_of(out)


def mask_of(batch, name):
    _, out, rows = batch
    return load(out / rows[name]["mask"]) > 0


@pytest.mark.parametrize("name", LOSSLESS)
def test_a_lossless_copy_gives_the_same_mask(batch, name):
    assert np.array_equal(mask_of(batch, name), mask_of(batch, "a.png"))


@pytest.mark.parametrize(
    ("name", "least"),
    [
        *((name, 0.96) for name in ("a.jpg", "exif.jpg", "jpeg.dcm", "ybr.dcm")),
        *((name, 0.92) for name in GREY),
        *((name, 0.97) for name in ("on black.png", "on grey.png", "on white.png", "text.png")),
    ],
)
def test_other_copies_agree(batch, name, least):
    assert dice(mask_of(batch, name), mask_of(batch, "a.png")) >= least


@pytest.mark.parametrize("colour", ["black", "grey", "white"])
def test_padding_changes_little(batch, colour):
    expected = np.pad(mask_of(batch, "a.png"), PADDING[:2])
    assert dice(mask_of(batch, f"padded {colour}.png"), expected) >= 0.97


def test_a_cut_field_of_view_and_none(batch):
    whole = mask_of(batch, "a.png")
    assert dice(mask_of(batch, "cut off.png"), whole[90:-90]) > 0.93
    assert dice(mask_of(batch, "no surround.png"), whole[110:-110, 110:-110]) > 0.9


def test_alone_in_a_batch_and_through_the_api(batch, measured, retina):
    root, _, rows = measured
    succeed("predict", root / "a.png", "--out", "alone")
    alone = rows_of("alone")["a.png"]
    assert list(alone.items())[9:-1] == list(rows["a.png"].items())[9:-1]
    expected = mask_of(batch, "a.png")
    assert 0.05 < expected.mean() < 0.15
    assert np.array_equal(load(f"alone/{alone['mask']}"), expected * 255)
    predictor = retinaseg.load()
    for image in (
        root / "a.png",
        str(root / "a.dcm"),
        retina,
        retina / 255,
        Image.fromarray(retina),
    ):
        result = predictor.segment(image)
        assert np.array_equal(result.mask, expected)
        assert result.probability.shape == result.fov.shape == expected.shape
        assert not result.probability[~result.fov].any()


def test_the_dicom_gives_micrometres_and_nothing_of_the_patient(measured):
    _, out, rows = measured
    row = rows["a.dcm"]
    pixels = float(row["mean_width_fov_diameters"]) * float(row["fov_diameter_px"])
    assert float(row["mean_width_um"]) == pytest.approx(20 * pixels, rel=1e-4)
    assert rows["IM0001"]["mean_width_um"] == ""
    everything = b"".join(name.encode() + data for name, data in contents(out).items())
    assert not any(value[:8].encode() in everything for value in PATIENT.values())


def test_burnt_in_text_is_blanked(measured):
    root, out, rows = measured
    assert load(root / "text.png")[:40, :110].max() == 255
    for picture in (rows["text.png"]["overlay"], "report/text.png.jpg"):
        assert load(out / picture)[:40, :110].max() < 5


@pytest.mark.parametrize(
    "array", [np.zeros((3, 64, 64)), np.zeros((4, 4, 3)), np.full((64, 64), np.nan), np.zeros(9)]
)
def test_the_api_names_a_wrong_array(array):
    with pytest.raises(retinaseg.UnreadableImage):
        retinaseg.load().segment(array)
