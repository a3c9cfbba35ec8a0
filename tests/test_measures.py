import cv2
import numpy as np
import pytest
from conftest import REAL_DATA, needs_real_data

import retinaseg
from retinaseg.imaging.fov import estimate_fov
from retinaseg.imaging.reading import read_image
from retinaseg.measures.shape import measure_shape


def canvas(diameter):
    """A round FOV, and each pixel's offset from a point near its centre."""
    rows, columns = np.mgrid[: diameter + 20, : diameter + 20] - (diameter + 19) / 2
    disc = (np.hypot(rows, columns) < diameter / 2).astype(np.uint8) * 150
    return estimate_fov(np.dstack([disc] * 3)), rows + 0.27, columns + 0.13


def stroke(rows, columns, degrees, start, end, width):
    """Pixels within half a width of a straight piece of a line through the centre."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    along, across = columns * cos + rows * sin, rows * cos - columns * sin
    return np.hypot(along - along.clip(start, end), across) < width / 2


@pytest.mark.parametrize("diameter", [560, 1024, 1500])
@pytest.mark.parametrize("width", [5, 8, 15])
def test_width_and_length_of_straight_vessels(diameter, width):
    fov, rows, columns = canvas(diameter)
    length = 0.7 * diameter
    for degrees in (0, 10, 22.5, 33, 44, 60, 90, 125):
        found = measure_shape(
            stroke(rows, columns, degrees, -length / 2, length / 2, width), fov, 2.5
        )
        assert found["centreline_length_um"] == pytest.approx(2.5 * length, rel=0.03), degrees
        assert found["centreline_length_fov_diameters"] == pytest.approx(0.7, rel=0.03)
        assert found["mean_width_um"] == pytest.approx(2.5 * width, rel=0.03), degrees
        assert found["median_width_fov_diameters"] == pytest.approx(width / diameter, rel=0.03)
        assert found["tortuosity_ratio"] == pytest.approx(1, abs=0.01)
        assert found["branch_points_count"] == 0
        assert found["fractal_dimension_unitless"] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("diameter", [560, 1024])
@pytest.mark.parametrize(
    ("span", "turn", "width"), [(60, 0, 5), (120, 37, 9), (180, 75, 5), (180, 0, 11), (90, 22, 15)]
)
def test_tortuosity_of_an_arc(diameter, span, turn, width):
    fov, rows, columns = canvas(diameter)
    radius, half = 0.3 * diameter, np.radians(span / 2)
    points = (columns + 1j * rows) * np.exp(-1j * np.radians(turn))
    nearest = radius * np.exp(1j * np.angle(points).clip(-half, half))
    found = measure_shape(np.abs(points - nearest) < width / 2, fov, 1)
    assert found["tortuosity_ratio"] == pytest.approx(half / np.sin(half), rel=0.01)
    assert found["centreline_length_um"] == pytest.approx(2 * half * radius, rel=0.03)
    assert found["mean_width_um"] == pytest.approx(width, rel=0.03)


def test_a_fork_and_a_crossing_each_count_once():
    fov, rows, columns = canvas(1024)
    fork = np.any([stroke(rows + 250, columns, turn, 0, 200, 9) for turn in (0, 130, 220)], 0)
    crossing = np.any([stroke(rows - 250, columns, turn, -150, 150, 7) for turn in (10, 85)], 0)
    found = measure_shape(fork | crossing, fov, 1)
    assert found["branch_points_count"] == 2
    assert found["centreline_length_um"] == pytest.approx(1200, rel=0.03)
    assert found["vessel_density_fraction"] == pytest.approx(
        (fork | crossing).sum() / np.pi / 512**2, rel=0.01
    )


def test_no_vessels_and_a_ring():
    fov, rows, columns = canvas(400)
    nothing = measure_shape(rows > 999, fov)
    assert nothing["centreline_length_fov_diameters"] == nothing["branch_points_count"] == 0
    assert nothing["mean_width_fov_diameters"] is nothing["tortuosity_ratio"] is None
    ring = measure_shape(np.abs(np.hypot(rows, columns) - 100) < 3, fov)
    assert ring["centreline_length_fov_diameters"] == pytest.approx(np.pi / 2, rel=0.02)
    assert list(ring) == list(nothing)
    assert ring["centreline_length_um"] is ring["tortuosity_ratio"] is None


@pytest.mark.parametrize("seed", range(6))
def test_any_mask_gives_finite_measures(seed):
    rng, (fov, rows, _) = np.random.default_rng(seed), canvas(200)
    noise = cv2.GaussianBlur(rng.normal(size=rows.shape), (0, 0), rng.uniform(0.3, 4))
    found = measure_shape((noise > np.quantile(noise, rng.random())) & fov.mask(), fov, 1)
    assert all(value is None or 0 <= value < np.inf for value in found.values())


@needs_real_data
@pytest.mark.parametrize("name", ["01_h.jpg", "07_dr.JPG", "12_g.jpg"])
def test_hrf_at_full_and_half_size(name):
    full, predictor = read_image(REAL_DATA / "HRF/images" / name), retinaseg.load()
    half = cv2.resize(full, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    results = [predictor.segment(image) for image in (full, half)]
    one, other = (
        measure_shape(r.mask, r.view.fov, size) for r, size in zip(results, (4, 8), strict=True)
    )
    for column in set(one) - {"fov_diameter_px", "pixel_size_um"}:
        assert other[column] == pytest.approx(
            one[column], rel=0.1 if "count" in column else 0.03
        ), column
