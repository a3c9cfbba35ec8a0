"""What is rejected, and how the quality figure ranks the rest."""

from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data
from conftest import REAL_DATA, call, contents, needs_real_data, rows_of
from drawing import eye, save

import retinaseg
from retinaseg.data.catalogue import open_split
from retinaseg.imaging.reading import read_image

EVERYDAY = ["astronaut.png", "brick.png", "camera.png", "chelsea.png", "coffee.png", "coins.png"]
EVERYDAY += ["color.png", "grass.png", "horse.png", "ihc.png", "logo.png", "moon.png", "page.png"]
EVERYDAY += ["rocket.jpg", "text.png", "hubble_deep_field.jpg"]


def spoilt(image):
    rng = np.random.default_rng(0)
    inside = cv2.medianBlur(image[..., 0], 5)[..., None] > 30
    blurred = cv2.GaussianBlur(image, (0, 0), len(image) / 100)
    glare = np.exp(-(np.linspace(-3, 3, len(image))[:, None, None] ** 2))
    versions = {
        "dark": image * 0.08 + rng.normal(0, 1, image.shape),
        "nearly black": image * 0.03,
        "hazy": np.where(inside, 0.15 * blurred + 170, image),
        "blurred": blurred,
        "veiled": image / 4 + np.array([180, 170, 140]),
        "glare": np.where(inside, image + 200 * glare, image),
        "overexposed": image * 2.5,
        "dark and grey": image[..., 1] * 0.12 + rng.normal(0, 0.7, image.shape[:2]),
    }
    return {
        name: np.rint(pixels).clip(0, 255).astype(np.uint8) for name, pixels in versions.items()
    }


def test_what_is_plainly_no_fundus_is_rejected_and_poor_photographs_are_not(retina):
    photos = Path("photos")
    for name in EVERYDAY:
        save(photos / name, read_image(Path(files("skimage") / "data" / name)))
    _, label, fov = eye(0, 500)
    letter = np.full((800, 600, 3), 250, np.uint8)
    for line in range(60, 760, 30):
        cv2.putText(letter, "Dear colleague, thank you for", (40, line), 0, 0.9, (20, 20, 20), 2)
    noise = np.random.default_rng(0).integers(0, 6, (300, 300, 3), np.uint8)
    others = {"label.png": label, "label.jpg": label, "fov.png": fov, "inverse.png": fov & ~label}
    others |= {"letter.jpg": letter, "white.png": letter * 0 + 255, "lens cap.png": noise}
    others |= {"orange.png": noise + np.uint8([200, 100, 50])}
    others["cat in a circle.png"] = (
        cv2.resize(skimage.data.chelsea(), fov.shape[::-1]) * fov[..., None]
    )
    for name, pixels in others.items():
        save(photos / name, pixels)
    real = {
        f"real {name}.png": pixels for name, pixels in (spoilt(retina) | {"clean": retina}).items()
    }
    for name, pixels in real.items():
        save(photos / name, pixels)
    assert call("predict", photos, "--out", "out", "--save", "[measures]").status == 1
    rows = rows_of("out")
    expected = dict.fromkeys([*EVERYDAY, *others], "rejected") | dict.fromkeys(real, "ok")
    assert {name: row["status"] for name, row in rows.items()} == expected
    assert not any(rows[name]["vessel_density_fraction"] for name in others)
    quality = {name: float(rows[name]["quality_score"]) for name in real}
    assert quality["real clean.png"] > quality["real veiled.png"] > quality["real hazy.png"]
    assert [rows[f"real {name}.png"]["usable"] for name in ("clean", "blurred")] == ["yes", "no"]
    assert {rows[name]["reason"] for name in ("chelsea.png", "cat in a circle.png")} == {
        "not a fundus photograph"
    }


@needs_real_data
@pytest.mark.parametrize("name", ["DRIVE", "STARE", "CHASE_DB1", "HRF"])
def test_no_real_photograph_is_rejected(name):
    samples = open_split(name, REAL_DATA / name).training
    for sample in samples[::10]:
        image = read_image(sample.image)
        step = 1 + len(image) // 1000
        for how, copy in (spoilt(image[::step, ::step].copy()) | {"clean": image}).items():
            save(Path(f"photos/{sample.id} {how}.bmp"), copy)
    records = retinaseg.predict("photos", save=[]).records
    assert [(each.image, each.reason) for each in records if each.status != "ok"] == []


@needs_real_data
def test_no_badly_diseased_eye_is_rejected():
    photos = [REAL_DATA / f"IDRiD/train/IDRiD_{n:03}.jpg" for n in (15, 22, 89, 115, 148)]
    assert {each.status for each in map(retinaseg.analyse, photos)} == {"ok"}


def test_accept_all_takes_what_was_rejected():
    save(Path("photos/cat.png"), skimage.data.chelsea())
    assert call("predict", "photos", "--out=out").status == 1
    for out in ("out", "fresh"):
        assert call("predict", "photos", "--out", out, "--accept_all").status == 0
    assert contents("out/report") == contents("fresh/report")
    assert rows_of("out") == rows_of("fresh")
