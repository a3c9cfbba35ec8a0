"""Arteries, veins, landmarks and quality from the shipped weights; `measure` and `analyse`."""

import csv
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data
from conftest import call, contents, rows_of, succeed
from dicom_files import save_dicom
from drawing import dice, load, save
from drawn_trees import Sheet, straight

import retinaseg
from retinaseg.anatomy.naming import name_vessels
from retinaseg.imaging.masks import ARTERY, CROSSING, VEIN
from retinaseg.imaging.view import View
from retinaseg.inference import predictor
from retinaseg.inference.findings import ClassMap

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


@pytest.fixture(scope="module")
def cohort(retina, tmp_path_factory):
    root = tmp_path_factory.mktemp("anatomy")
    save(root / "photos/left.png", retina)
    save(root / "photos/right.png", retina[:, ::-1])
    save_dicom(root / "photos/mislabelled.dcm", retina[::-1], ImageLaterality="R")
    succeed("predict", root / "photos", "--out", root / "out")
    return root


@pytest.fixture
def out(cohort):
    """Without the photographs."""
    return shutil.copytree(cohort / "out", Path("out"))


@pytest.fixture
def no_network(monkeypatch):
    monkeypatch.delattr(predictor, "probabilities")


def long_table(folder):
    with Path(folder, "measures.csv").open(encoding="utf-8-sig", newline="") as file:
        return {(row["image"], row["measure"]): row["value"] for row in csv.DictReader(file)}


def test_the_demo_photographs_anatomy(out):
    left, right, mislabelled = (
        rows_of(out)[n] for n in ("left.png", "right.png", "mislabelled.dcm")
    )
    assert (left["eye"], right["eye"], left["usable"]) == ("left", "right", "yes")
    assert "says right, but this looks like a left eye" in mislabelled["notes"]
    # Model-labelled, from the photograph at 706 pixels.
    places = {"disc_x_px": 112, "disc_y_px": 322, "fovea_x_px": 352, "fovea_y_px": 349}
    assert {name: float(left[name]) for name in places} == pytest.approx(places, abs=14)
    assert 0.5 < float(left["avr_ratio"]) < 1
    # This eye's upper vein forks under an artery in zone B, which a few pixels decide.
    limits = {"crae_disc_diameters": 0.05, "crve_disc_diameters": 0.1, "disc_diameter_px": 0.02}
    for name, limit in limits.items():
        assert float(right[name]) == pytest.approx(float(left[name]), rel=limit)
    named, mask, disc = (load(out / left[kind]) for kind in ("artery_vein", "mask", "disc"))
    assert np.array_equal(named.any(2), mask > 0)
    assert {*map(tuple, named[mask > 0])} == {RED, GREEN, BLUE}
    assert (disc > 0).sum() == pytest.approx(
        np.pi / 4 * float(left["disc_diameter_px"]) ** 2, rel=0.06
    )


def test_a_field_without_the_disc_has_none(retina):
    rows, columns = np.indices(retina.shape[:2])
    field = retina * (np.hypot(rows - 350, columns - 450) < 225)[..., None]
    eye = retinaseg.analyse(field)
    assert not eye.disc.any()
    assert eye.measures["disc_x_px"] is eye.measures["crae_disc_diameters"] is None
    assert "disc is not in view" in eye.notes
    assert eye.measures["eye"] != "right"
    assert eye.fovea == pytest.approx((352, 349), abs=20)


def test_a_vote_keeps_a_vessel_one_colour_through_a_crossing():
    sheet = Sheet(1024)
    artery = sheet.vessels((straight(-300, 0, 600), 9))
    vein = sheet.vessels((straight(-150 - 260j, 60, 600), 11))
    view = View.within(sheet.fov, (1024, 1024))
    leaning = np.where(view.share(vein) > 0, 0.1, 0.9)
    # The network leans the wrong way on the artery's last third.
    leaning[490:540, 620:] = 0.4
    planes = np.stack([leaning * 0, leaning, 1 - leaning]).astype(np.float32)
    codes = name_vessels(artery | vein, ClassMap(view, planes)).codes
    assert np.mean(codes[artery & ~vein] == ARTERY) > 0.98
    assert np.mean(codes[vein & ~artery] == VEIN) > 0.98
    assert dice(codes == CROSSING, artery & vein) > 0.7


def test_each_column_is_defined_and_the_methods_cite_their_sources(out):
    with (out / "columns.csv").open(encoding="utf-8-sig") as file:
        defined = {row["column"]: row["definition"] for row in csv.DictReader(file)}
    assert {*rows_of(out)["left.png"], *(name for _, name in long_table(out))} == set(defined)
    assert "your own column" not in defined.values()
    methods = (out / "methods.md").read_text("utf-8")
    assert all(
        words in methods for words in (retinaseg.__version__, "3 of 3", "Knudtson", "Grisan")
    )


def test_analyse_gives_the_commands_numbers_and_pictures(cohort, out):
    written, eyes = long_table(out), retinaseg.analyse(cohort / "photos")
    assert len(eyes) == 3
    for eye in eyes:
        assert {
            (eye.image, k): "" if v is None else str(v) for k, v in eye.measures.items()
        }.items() <= written.items()
    eye, named = (
        retinaseg.analyse(load(cohort / "photos/left.png")),
        load(out / "artery_vein/left.png.png"),
    )
    assert np.array_equal(eye.arteries, named[..., :2].any(2))
    assert np.array_equal(eye.veins, named[..., 1:].any(2))
    assert np.array_equal(eye.disc, load(out / "discs/left.png.png") > 0)
    assert np.abs(eye.overlay() - load(out / "overlays/left.png.jpg").astype(int)).mean() < 4
    for mask in (eye.mask, eye.mask * 1, eye.mask * np.uint8(255)):
        given = retinaseg.analyse(cohort / "photos/left.png", mask=mask).measures
        assert given.items() < eye.measures.items()


def test_analyse_goes_on_past_what_it_cannot_use():
    missing, cat = retinaseg.analyse(["gone.png", skimage.data.chelsea()])
    assert (missing.status, cat.status) == ("failed", "rejected")
    with pytest.raises(retinaseg.UserError, match="not a fundus"):
        cat.overlay()
    assert retinaseg.analyse(skimage.data.chelsea(), accept_all=True).mask.shape == (300, 451)


def test_masks_alone_run_no_other_network(cohort, monkeypatch):
    targets, real = [], predictor.probabilities
    monkeypatch.setattr(
        predictor, "probabilities", lambda *a: targets.append(a[1][0].name) or real(*a)
    )
    succeed("predict", cohort / "photos/left.png", "--save=mask", "--accept_all")
    assert targets == ["vessels"]


def test_measure_changes_nothing_unless_something_changed(out, no_network):
    before = contents(out)
    assert "3 skipped" in succeed("measure", out).out
    assert contents(out) == before
    succeed("measure", out, "--pixel_size_um=18", "--min_quality=1")
    row = rows_of(out)["left.png"]
    disc_um = 18 * float(row["disc_diameter_px"])
    assert float(row["crae_um"]) == pytest.approx(
        float(row["crae_disc_diameters"]) * disc_um, rel=1e-3
    )
    assert row["usable"] == "no"
    call("measure", out, "--pixel_size_um=0.018").refused("millimetres")


def test_measure_takes_corrections(out, no_network):
    before, overlay = rows_of(out), load(out / "overlays/left.png.jpg")
    swapped = save(
        out / "artery_vein/left.png.png", load(out / "artery_vein/left.png.png")[..., ::-1]
    )
    kept = swapped.read_bytes()
    save(out / "discs/right.png.png", cv2.erode(load(out / "discs/right.png.png"), np.ones((9, 9))))
    assert "2 measured, 1 skipped" in succeed("measure", out).out
    left, right = (rows_of(out)[name] for name in ("left.png", "right.png"))
    assert left["artery_density_fraction"] == before["left.png"]["vein_density_fraction"]
    assert "arteries and veins were corrected" in left["notes"]
    assert float(right["disc_diameter_px"]) < float(before["right.png"]["disc_diameter_px"]) - 6
    assert swapped.read_bytes() == kept
    assert np.abs(load(out / "overlays/left.png.jpg") - overlay.astype(int)).mean() > 4


def test_measure_takes_a_users_own_masks(cohort, out):
    named = load(out / "artery_vein/left.png.png")
    save(Path("masks/LEFT_manual.tif"), named[..., ::-1])
    save(Path("masks/right.png"), (load(out / "masks/right.png.png") > 0).astype(np.uint8))
    command = ("measure", "masks", "--photos", cohort / "photos", "--out=own")
    assert "1 photographs have no mask" in succeed(*command).out
    own, predicted = rows_of("own"), rows_of(out)
    assert (
        own["left.png"]["vein_density_fraction"] == predicted["left.png"]["artery_density_fraction"]
    )
    for name in ("crae_disc_diameters", "tortuosity_ratio", "fovea_x_px", "quality_score"):
        assert own["right.png"][name] == predicted["right.png"][name] != ""
    save(Path("masks/right.png"), named[1:])
    call(*command).refused("right.png", "--overwrite")
    assert "706×705" in call(*command, "--overwrite").err
    save(Path("masks/nobody.png"), named)
    call(*command).refused("nobody.png")
    call("measure", "masks").refused("--photos")
