"""Measures of drawn eyes, against their known geometry."""

from math import hypot, sqrt

import cv2
import numpy as np
import pytest
from drawn_trees import Sheet, length_of, straight
from skimage.morphology import thin

from retinaseg.anatomy.eye import Eye
from retinaseg.anatomy.naming import NamedVessels
from retinaseg.anatomy.thinning import thinned
from retinaseg.inference.findings import SavedMask
from retinaseg.measures.calibres import CALIBRES, HUBBARD, KNUDTSON, equivalent
from retinaseg.measures.landmarks import LANDMARKS
from retinaseg.measures.regions import REGIONAL
from retinaseg.measures.shape import SHAPE

ANGLES = (0, 13, 29, 45, 67, 90, 148)
# Every angle at each of three resolutions, and every other one mirrored.
POSES = [
    (diameter, degrees, (index + turn) % 2 == 1)
    for index, diameter in enumerate((700, 1024, 1600))
    for turn, degrees in enumerate(ANGLES)
]
ARTERIES, VEINS = (11, 6, 9, 8, 10, 7, 4), (8, 14, 10, 13, 9, 12, 5)
DISC = (-40, 130)


def measured(eye, *measures):
    values, notes = zip(*(each.of(eye) for each in measures), strict=True)
    return {k: v for each in values for k, v in each.items()} | {"notes": "; ".join(notes)}


def spokes(widths, first):
    """Gently bent, so that none runs along the pixel grid."""
    radii = np.linspace(20, 400, 1600)
    turns = [np.radians(first + index * 360 / 7) + radii / 1500 for index in range(len(widths))]
    return [(DISC[0] + radii * np.exp(1j * t), w) for t, w in zip(turns, widths, strict=True)]


def test_knudtson_and_hubbard_written_out():
    a, b, c = 0.88 * hypot(110, 60), 0.88 * hypot(100, 70), 0.88 * hypot(90, 80)
    assert a > b > c
    crae = 0.88 * hypot(0.88 * hypot(a, c), b)
    assert equivalent([90, 60, 110, 80, 70, 100], KNUDTSON["artery"]) == pytest.approx(crae)
    a, b = 0.95 * hypot(140, 90), 0.95 * hypot(130, 100)
    crve = 0.95 * hypot(0.95 * hypot(a, 120), b)
    assert equivalent([140, 130, 120, 100, 90], KNUDTSON["vein"]) == pytest.approx(crve)
    pair = sqrt(0.87 * 60**2 + 1.01 * 100**2 - 0.22 * 60 * 100 - 10.76)
    crae = sqrt(0.87 * 80**2 + 1.01 * pair**2 - 0.22 * 80 * pair - 10.76)
    assert equivalent([100, 60, 80], HUBBARD["artery"]) == pytest.approx(crae)
    assert equivalent([150, 90], HUBBARD["vein"]) == pytest.approx(sqrt(5832 + 20475 + 450.05))


@pytest.mark.parametrize("pose", POSES, ids=str)
def test_calibres_and_widths(pose):
    sheet = Sheet(*pose)
    eye = sheet.eye(spokes(ARTERIES, 0), spokes(VEINS, 25), DISC, pixel_size_um=12 / sheet.zoom)
    found = measured(eye, CALIBRES, REGIONAL, SHAPE)
    crae, crve = (
        equivalent(ARTERIES[:6], KNUDTSON["artery"]),
        equivalent(VEINS[:6], KNUDTSON["vein"]),
    )
    expected = {
        "crae_disc_diameters": crae / 130,
        "crve_disc_diameters": crve / 130,
        "crae_um": crae * 12,
        "crve_um": crve * 12,
        "crve_hubbard_um": equivalent(np.multiply(VEINS[:6], 12), HUBBARD["vein"]),
        "avr_ratio": crae / crve,
        "artery_mean_width_fov_diameters": np.mean(ARTERIES) / 1024,
        "vein_zone_c_mean_width_disc_diameters": np.mean(VEINS) / 130,
        "mean_width_um": np.mean(ARTERIES + VEINS) * 12,
        "vessel_zone_c_density_fraction": sum(ARTERIES + VEINS) * 1.012 / (np.pi * 455),
        "zone_b_in_view_fraction": 1,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.02)
    assert (found["crae_vessels_count"], found["vessel_forks_count"]) == (6, 0)


@pytest.mark.parametrize("pose", POSES, ids=str)
def test_tortuosity_of_waves(pose):
    sheet, x = Sheet(*pose), np.linspace(-400, 400, 4000)
    for period, height, width in ((40, 7.9, 5), (40, 4, 6), (80, 12, 8), (200, 14, 11)):
        wave = x + 1j * height * np.sin(2 * np.pi * x / period)
        found = measured(sheet.eye([(wave, width)]), SHAPE)
        excess = length_of(wave) / 800 - 1
        # Along the grid of the coarsest frame, the shallowest wave is under three pixels high.
        limit = 0.07 if (pose[:2], height) == ((700, 90), 4) else 0.05
        assert found["tortuosity_ratio"] - 1 == pytest.approx(excess, rel=limit), period
        assert found["mean_width_fov_diameters"] == pytest.approx(width / 1024, rel=0.02), period


@pytest.mark.parametrize("pose", POSES[::3], ids=str)
def test_local_tortuosity_of_an_arc_is_the_same_with_or_without_branches(pose):
    radius, turns = 70, np.linspace(0, 5, 1500)
    arc, half_angle = (radius * np.exp(1j * turns), 9), 25 / radius
    twigs = [(straight(radius * np.exp(1j * t), np.degrees(t), 25), 4) for t in (1.6, 3.4)]
    for courses in ([arc], [arc, *twigs]):
        found = measured(Sheet(*pose).eye(courses), SHAPE)["local_tortuosity_ratio"]
        assert found - 1 == pytest.approx(half_angle / np.sin(half_angle) - 1, rel=0.05)


def test_curvature_and_grisans_density_of_half_circles():
    halves = [
        (2 * n - 7) * 40 - 40 * np.exp((-1) ** n * 1j * np.linspace(0, np.pi, 500))
        for n in range(8)
    ]
    found = measured(Sheet(1024, 20).eye([(np.concatenate(halves), 7)]), REGIONAL)
    assert found["artery_curvature_per_fov_diameters"] == pytest.approx(1024 / 40, rel=0.05)
    density = 7 / 8 * 8 * (np.pi / 2 - 1) / (8 * np.pi * 40) * 1024
    assert found["artery_tortuosity_density_per_fov_diameters"] == pytest.approx(density, rel=0.05)


@pytest.mark.parametrize("pose", POSES, ids=str)
def test_forks_are_counted_and_crossings_traced_through(pose):
    arteries, tips = [(straight(-420, 0, 200), 11)], [(-220, 0)]
    for width, length, spread in ((8, 220, 35), (6, 150, 35)):
        branches = [(tip, turn + side * spread) for tip, turn in tips for side in (1, -1)]
        arteries += [(straight(*branch, length), width) for branch in branches]
        tips = [(straight(*branch, length)[-1], branch[1]) for branch in branches]
    # Across the trunk at a right angle, and across a branch at 35°.
    veins = [(straight(-330 - 150j, 90, 300), 12), (straight(-210 + 63j, 0, 220), 8)]
    found = measured(Sheet(*pose).eye(arteries, veins), REGIONAL, SHAPE)
    counts = [found[f"{kind}_forks_count"] for kind in ("vessel", "artery", "vein")]
    assert counts == [3, 3, 0]
    assert found["artery_fork_angle_degrees"] == pytest.approx(70, abs=5)
    assert found["tortuosity_ratio"] == pytest.approx(1, abs=0.003)
    total = sum(length_of(course) for course, _ in arteries + veins)
    assert found["centreline_length_fov_diameters"] == pytest.approx(total / 1024, rel=0.03)


def test_vessels_that_meet_at_the_disc_or_the_rim_stay_two():
    at_disc = [(straight(-10, turn, 300), 9) for turn in (-25, 25)]
    at_rim = [(straight(-511, turn, 250), 9) for turn in (-30, 30)]
    found = measured(Sheet(1024, 10).eye(at_disc, at_rim, (-40, 130)), SHAPE)
    assert found["tortuosity_ratio"] == pytest.approx(1, abs=0.003)


@pytest.mark.parametrize("spread", [20, 30, 40])
def test_a_fork_without_its_trunk_is_two_vessels(spread):
    branches = [(straight(-100, turn, 300), 5) for turn in (-spread, spread)]
    found = measured(Sheet(1024, 10).eye(branches), SHAPE)
    assert found["tortuosity_ratio"] == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("mirrored", [False, True])
def test_landmarks(mirrored):
    sheet = Sheet(800, 180 * mirrored + 5, mirrored)
    arcades = [(straight(-150, turn, 450), 12) for turn in (-50, 55)]
    others = [(straight(-150, turn, 300), 5) for turn in (-30, 10, 170)]
    found = measured(sheet.eye(others, arcades, (-150, 130), 175), LANDMARKS)
    centre = sheet.placed(-150)
    assert (found["disc_x_px"], found["disc_y_px"]) == pytest.approx(
        (centre.real, centre.imag), abs=0.5
    )
    assert found["disc_diameter_px"] == pytest.approx(130 * sheet.zoom, rel=0.005)
    assert found["disc_to_fovea_disc_diameters"] == pytest.approx(2.5, rel=0.01)
    assert found["arcade_angle_degrees"] == pytest.approx(105, abs=1.5)
    without_fovea = measured(sheet.eye(others, arcades, (-150, 130)), LANDMARKS)
    assert (found["eye"], without_fovea["eye"]) == ("right" if mirrored else "left", None)


def test_a_disc_at_the_rim():
    sheet = Sheet(1024)
    cut = measured(sheet.eye([(straight(0, 0, 99), 8)], disc=(490, 140)), LANDMARKS, CALIBRES)
    assert cut["disc_diameter_px"] == pytest.approx(140, rel=0.02)
    assert cut["disc_x_px"] == pytest.approx(sheet.placed(490).real, abs=2)
    assert (cut["crae_disc_diameters"], "under half of zone B" in cut["notes"]) == (None, True)
    beyond = measured(sheet.eye(disc=(545, 140)), LANDMARKS)
    assert (beyond["disc_x_px"], "disc is not in view" in beyond["notes"]) == (None, True)


def test_no_vessels_a_ring_and_a_coarse_photograph():
    sheet = Sheet(420)
    nothing = measured(sheet.eye(), SHAPE)
    assert nothing["centreline_length_fov_diameters"] == nothing["branch_points_count"] == 0
    assert nothing["mean_width_fov_diameters"] is nothing["tortuosity_ratio"] is None
    circle = [(256 * np.exp(1j * np.linspace(0, 2 * np.pi, 5000)), 15)]
    ring = measured(sheet.eye(circle), SHAPE)
    assert ring["centreline_length_fov_diameters"] == pytest.approx(np.pi / 2, rel=0.02)
    assert ring["centreline_length_um"] is ring["tortuosity_ratio"] is None
    coarse = measured(Sheet(380).eye(circle), SHAPE)
    assert (coarse["vessel_density_fraction"], "400 px" in coarse["notes"]) == (None, True)


@pytest.mark.parametrize("seed", range(8))
def test_any_mask_gives_finite_measures(seed):
    rng, sheet = np.random.default_rng(seed), Sheet(420)

    def blobs(blur):
        noise = cv2.GaussianBlur(rng.normal(size=(sheet.side,) * 2), (0, 0), blur)
        return (noise > np.quantile(noise, rng.random() ** 0.3)) & sheet.fov.mask()

    vessels = blobs(rng.uniform(1, 8))
    found = sheet.eye(fovea=100).found | {
        "vessels": SavedMask(vessels),
        "disc": SavedMask(blobs(25)),
    }
    found["artery_vein"] = NamedVessels((vessels * (1 + blobs(9))).astype(np.uint8))
    values = measured(Eye(sheet.fov, found, 30), SHAPE, REGIONAL, CALIBRES, LANDMARKS).values()
    assert all(0 <= value < np.inf for value in values if not isinstance(value, str | None))


@pytest.mark.parametrize("seed", range(5))
def test_thinning_is_scikit_images(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(90, 70)), (0, 0), 0.5 + seed)
    mask = np.pad(noise > 0, 1)
    assert np.array_equal(thinned(mask.view(np.uint8)), np.flatnonzero(thin(mask)))
