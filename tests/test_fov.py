import cv2
import numpy as np
import pytest
from conftest import REAL_DATA, needs_real_data

from retinaseg.data.catalogue import open_split
from retinaseg.data.samples import load_case
from retinaseg.imaging.fov import estimate_fov
from retinaseg.targets import VESSELS


def iou(one, other):
    return np.sum(one & other) / np.sum(one | other)


@pytest.mark.parametrize("seed", range(40))
def test_a_disc_on_any_surround_with_text_a_notch_and_padding(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(250, 800), rng.integers(600, 900)
    radius = rng.uniform(0.4, 0.62) * min(height, width)
    rows, columns = np.mgrid[:height, :width]
    distance = np.hypot(rows - height / 2, columns - width / 2) / radius
    disc, shown = distance < 1, (distance < 1).astype(np.uint8)
    cv2.circle(shown, (int(width / 2 + radius), int(height / 2)), int(radius / 20), 1, -1)
    retina = (1 - 0.5 * distance[..., None] ** 2) * (210, 100, 40) * rng.uniform(0.3, 1.2)
    surround = (0, 6, 128, 255)[seed % 4]
    image = np.where(shown[..., None], retina + rng.normal(0, 2, retina.shape), surround)
    image = image.clip(0, 255).astype(np.uint8)
    cv2.putText(
        image,
        "DOE, J 1970",
        (4, 22),
        cv2.FONT_HERSHEY_SIMPLEX,
        0.7,
        [(surround < 200) * 255] * 3,
        2,
    )
    if seed % 3 == 0:
        margins = rng.integers(0, 2, (2, 2)) * rng.integers(30, 200, (2, 2))
        image = np.pad(image, [*margins, (0, 0)], constant_values=rng.choice([0, 255]))
        disc = np.pad(disc, margins)
    fov = estimate_fov(image)
    assert iou(fov.mask(), disc) > 0.98
    assert fov.diameter == pytest.approx(2 * radius, rel=0.015)


@pytest.mark.parametrize("channels", [[0, 1, 2], [1, 1, 1]])
def test_with_no_surround_it_is_the_frame(retina, channels):
    assert estimate_fov(retina[150:550, 130:580][..., channels].copy()).mask().all()


def test_a_squashed_photograph(retina):
    expected = cv2.resize(estimate_fov(retina).mask().astype(np.uint8), (700, 470)) > 0
    assert iou(estimate_fov(cv2.resize(retina, (700, 470))).mask(), expected) > 0.98


@needs_real_data
@pytest.mark.parametrize("name", ["DRIVE", "HRF", "STARE", "CHASE_DB1"])
def test_real_fields_of_view(name):
    split = open_split(name, REAL_DATA / name)
    for case in map(load_case, split.training + split.test):
        estimate = case.photograph.fov.mask()
        if case.sample.fov:
            assert iou(estimate, case.region) >= 0.98, case.sample.id
        assert estimate[case.labels[VESSELS]].mean() > 0.99, case.sample.id
        assert 0.6 < estimate.mean() < 0.9, case.sample.id


@pytest.mark.parametrize("veil", [(170, 170, 170), (170, 150, 110)])
def test_a_veil_over_the_whole_frame(retina, veil):
    veiled = (retina / 4 + veil).astype(np.uint8)
    assert iou(estimate_fov(veiled).mask(), estimate_fov(retina).mask()) > 0.98


@pytest.mark.parametrize("degrees", [0, 4, 15, 45, 80])
def test_a_cut_field_keeps_its_cuts_when_turned(retina, degrees):
    shown = estimate_fov(retina).mask().astype(np.uint8)
    shown[:110] = shown[-110:] = 0
    turn = cv2.getRotationMatrix2D((353, 353), degrees, 1)
    image, shown = (
        cv2.warpAffine(each, turn, (706, 706)) for each in (retina * shown[..., None], shown)
    )
    fov = estimate_fov(image)
    assert iou(fov.mask(), shown > 0) > 0.985
    assert fov.diameter == pytest.approx(estimate_fov(retina).diameter, rel=0.01)
