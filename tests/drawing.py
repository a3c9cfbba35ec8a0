"""Generated eyes, and datasets of them in the publishers' layouts."""

import gzip
import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image


def eye(seed, size=96, widths=(1, 2, 5), contrast=0.2):
    """An orange disc on black with dark wavy vessels, thin on the left and wide on the right.

    With much more contrast, such wide vessels do not pass for a fundus.
    """
    rng = np.random.default_rng(seed)
    rows, columns = np.mgrid[:size, : size + 9]
    radius = np.hypot(rows - size / 2, columns - size / 2 - 4) / (0.47 * size)
    fov = radius < 1
    label = np.zeros(fov.shape, np.uint8)
    heights = np.arange(size)
    for place in np.linspace(0.14, 0.95, 8):
        wave = size / 30 * np.sin(heights / size * rng.uniform(4, 9) + rng.uniform(0, 6))
        points = np.column_stack([place * size + wave, heights]).astype(np.int32)
        cv2.polylines(label, [points], False, 1, widths[int(place * len(widths))])
    label = (label > 0) & fov
    shade = (1 - 0.25 * radius**2) * (1 - contrast * cv2.GaussianBlur(label * 1.0, (0, 0), 0.6))
    image = shade[..., None] * (215, 115, 55) + rng.normal(0, 1.5, (*fov.shape, 3))
    return (image * fov[..., None]).clip(0, 255).astype(np.uint8), label, fov


def fine_eye(seed):
    """One with enough pixels to be measured."""
    return eye(seed, 440, (4, 8, 20))


def save(path, pixels, **options):
    """Through Pillow, so that the product's reader is checked against another library."""
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.fromarray(pixels.astype(np.uint8) * 255 if pixels.dtype == bool else pixels)
    if path.suffix == ".gz":
        buffer = io.BytesIO()
        image.save(buffer, "PPM")
        path.write_bytes(gzip.compress(buffer.getvalue()))
    else:
        image.save(path, **options)
    return path


def load(path):
    return np.array(Image.open(path))


def dice(one, other):
    return 2 * np.sum(one & other) / (one.sum() + other.sum())


def write_drive(root, numbers=range(1, 41), **drawing):
    for number in numbers:
        image, label, fov = eye(number, **drawing)
        part = "test" if number <= 20 else "training"
        save(root / part / "images" / f"{number:02}_{part}.tif", image)
        save(root / part / "1st_manual" / f"{number:02}_manual1.gif", label)
        save(root / part / "mask" / f"{number:02}_{part}_mask.gif", fov)
    return root


def write_stare(root):
    numbers = "1 2 3 4 5 44 77 81 82 139 162 163 235 236 239 240 255 291 319 324"
    for number in map(int, numbers.split()):
        image, label, _ = eye(1000 + number)
        save(root / "stare-images" / f"im{number:04}.ppm.gz", image)
        for observer in ("ah", "vk"):
            save(root / f"labels-{observer}" / f"im{number:04}.{observer}.ppm.gz", label)
    return root


def write_chase(root):
    for index in range(28):
        image, label, _ = eye(2000 + index)
        name = f"Image_{index // 2 + 1:02}{'LR'[index % 2]}"
        save(root / f"{name}.jpg", image, quality=95)
        Image.fromarray(label).save(root / f"{name}_1stHO.png")
    return root


def write_hrf(root):
    for index in range(45):
        image, label, fov = eye(3000 + index)
        name = f"{index // 3 + 1:02}_{('dr', 'g', 'h')[index % 3]}"
        save(root / "images" / f"{name}.{'jpg' if index % 3 else 'JPG'}", image, quality=95)
        save(root / "manual1" / f"{name}.tif", label)
        save(root / "mask" / f"{name}_mask.tif", np.dstack([fov] * 3))
    return root


def write_own(root, count=4, seed=4000):
    for index in range(count):
        image, label, _ = eye(seed + index)
        save(root / "images" / f"eye {index}.png", image)
        save(root / "labels" / f"eye {index}.png", label)
    return root


def write_anatomy(root):
    """RITE, HRF-AV, IDRiD, Drishti-GS and DeepDRiD, beside the DRIVE and HRF above."""
    for image in [*root.glob("DRIVE/*/images/0[12]*"), *root.glob("DRIVE/*/images/2[12]*")]:
        save(
            root / "RITE" / f"{image.stem}.png",
            eye(int(image.stem[:2]))[1][..., None] * np.uint8([255, 0, 0]),
        )
    save(root / "HRF-AV/01_dr_AVmanual.png", eye(3000)[1][..., None] * np.uint8([0, 0, 255]))
    disc, centres = cv2.circle(np.zeros((96, 105), np.uint8), (30, 48), 8, 255, -1), []
    for seed, part in enumerate(["train", "train", "test", "test"]):
        save(root / f"IDRiD/{part}/{seed}.png", eye(6000 + seed)[0])
        centres.append(f"{part}/{seed}.png,30,48,60,50")
    Path(root, "IDRiD/centres.csv").write_text(
        "\n".join(["image,disc_x,disc_y,fovea_x,fovea_y", *centres])
    )
    Path(root, "IDRiD/same_photograph.csv").write_text("image,same_as")
    save(root / "Drishti-GS/images/a.png", eye(6100)[0])
    save(root / "Drishti-GS/disc/a.png", disc)
    grades = ["image,participant,eye,good,clarity"]
    for number in range(244):
        save(root / f"DeepDRiD/images/{number}_l1.png", eye(7000 + number)[0])
        grades.append(f"{number}_l1.png,{number},left,{number % 2},{4 + 4 * (number % 2)}")
    Path(root, "DeepDRiD/quality.csv").write_text("\n".join(grades))
