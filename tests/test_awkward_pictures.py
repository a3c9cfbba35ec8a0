"""Pictures that decode, and must then be measured as the clean one is or be refused by name."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data
from conftest import REAL_DATA, needs_real_data
from dicom_files import save_dicom
from drawing import eye, load, save
from PIL import Image

import retinaseg
from retinaseg.imaging.fov import estimate_fov

REAL = ["HRF/images/03_g.jpg", "CHASE_DB1/Image_04R.jpg"]


def measurable(photo):
    height, width = photo.shape[:2]
    rows, columns = np.indices((height, width))
    hot = photo.astype(np.uint16) * 4
    hot[height // 2, width // 2] = 65535
    flare = 90 * np.exp(-((np.hypot(rows - 0.8 * height, columns - 0.05 * width) / 150) ** 2))
    window = np.pad(photo, ((50, 0), (0, 0), (0, 0)))
    window = cv2.copyMakeBorder(window, 0, 30, 200, 0, cv2.BORDER_CONSTANT, value=(70, 70, 75))
    window[:50] = 20, 120, 60
    cv2.putText(window, "Viewer", (9, 32), 0, 0.9, (255, 255, 255), 2)
    return {
        "hot": hot,
        "flare": np.uint8((photo + flare[..., None]).clip(0, 255)),
        "window": window,
    }


def unmeasurable(photo):
    inside = estimate_fov(photo).mask()[..., None]
    shifted = np.pad(photo, ((0, 0), (0, photo.shape[1] * 2 // 5), (0, 0)))
    return {
        "two eyes": np.vstack([photo, photo[::-1]]),
        "montage": np.maximum(shifted, shifted[:, ::-1]),
        "negative": ~photo[..., 1:2].repeat(3, 2) * inside,
        "focus": cv2.GaussianBlur(photo, (0, 0), 35) * inside,
        "not a fundus": cv2.resize(skimage.data.coffee(), photo.shape[1::-1]) * inside,
        "YCbCr": np.array(Image.fromarray(photo).convert("YCbCr")),
        "swapped": photo[..., ::-1],
    }


@pytest.mark.parametrize("name", [None, *(pytest.param(n, marks=needs_real_data) for n in REAL)])
def test_each_comes_out_right(name, retina):
    photo = load(REAL_DATA / name) if name else retina
    photo = cv2.resize(photo, None, None, *[700 / len(photo)] * 2, cv2.INTER_AREA)
    good, bad = measurable(photo), unmeasurable(photo)
    Path("photos").mkdir()
    for kind, pixels in (good | bad | {"plain": photo}).items():
        cv2.imwrite(f"photos/{kind}.png", pixels[..., ::-1])
    found = retinaseg.predict("photos", save=["measures"]).records
    records = {record.image.removesuffix(".png"): record for record in found}
    for kind in bad:
        assert (records[kind].status, records[kind].measures) == ("rejected", {})
        assert kind in records[kind].reason
    limits = {"fov_diameter_px": 0.02, "vessel_density_fraction": 0.05}
    for kind in good:
        for column, limit in (limits | {"mean_width_fov_diameters": 0.05}).items():
            expected = records["plain"].measures[column]
            assert records[kind].measures[column] == pytest.approx(expected, rel=limit), kind


@pytest.mark.parametrize("size", [(700, 660), (480, 700), (700, 450)])
def test_a_stretched_field_is_one_field(retina, size):
    cut = retina[60:-60] if size[0] < size[1] else retina
    expected = cv2.resize(estimate_fov(cut).mask().astype(np.uint8), size) > 0
    fov = estimate_fov(cv2.resize(cut, size))
    assert not fov.is_several
    assert np.mean(fov.mask() != expected) < 0.012


def test_a_name_erased_to_transparency_stays_erased(retina):
    named = cv2.putText(retina.copy(), "DOE", (300, 360), 0, 1.5, (255, 255, 255), 4)
    alpha = np.full(retina.shape[:2], 255, np.uint8)
    alpha[310:375, 290:410] = 0
    save(Path("photos/a.png"), np.dstack([named, alpha]))
    retinaseg.predict("photos")
    picture = load("predictions/report/a.png.jpg")
    top, bottom, left, right = np.array([325, 360, 305, 395]) * len(picture) // len(retina)
    assert picture[top:bottom, left:right].max() < 20


def test_a_placeholder_spacing_gives_no_micrometres_and_says_why(trained):
    save_dicom(Path("photos/a.dcm"), eye(0)[0], PixelSpacing=[1, 1])
    summary = retinaseg.predict("photos", weights=trained)
    assert summary.records[0].measures["mean_width_um"] is None
    assert "no micrometres: a pixel of 1000 µm" in summary.table.read_text("utf-8")
