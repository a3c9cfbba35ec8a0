"""The tables of the anatomy, its steadiness, and int8."""

import numpy as np

from experiments.provenance import RESULTS, read_json
from experiments.tables import table
from retinaseg.data.layouts import FOLDERS

RESOLUTIONS = ("768 px", "540 px", "410 px")
SAME_RESOLUTION = ("mirrored", "turned 15°", "JPEG 75", "green alone")


def _with_interval(target: dict, key: str) -> str:
    low, high = target["intervals"][key]
    return f"{target['scores'][key]:.4f} ({low:.3f}–{high:.3f})"


def _left_out(name: str) -> dict:
    return read_json(RESULTS / f"anatomy-left-out/{name}.json")["targets"]


def arteries_and_veins() -> str:
    results, keys = read_json(RESULTS / "anatomy.json"), ("named_rightly", "f1_artery", "f1_vein")
    rows = (
        [name, weights, *(_with_interval(found["artery_vein"], key) for key in keys)]
        for name, other in (("RITE", "HRF-AV"), ("HRF-AV", "RITE"))
        for weights, found in {
            "`artery-vein`": results[name.lower()],
            "Little W-Net, trained on it": _left_out(f"lwnet-{name.lower()}"),
            f"`artery_vein.yaml`, on {other} alone": _left_out(name.lower()),
        }.items()
    )
    header = ["test split", "weights", "found pixels named rightly", "artery Dice", "vein Dice"]
    return table(header, rows)


def landmarks_and_quality() -> str:
    results = read_json(RESULTS / "anatomy.json")
    idrid, discs, deep = (results[key] for key in ("idrid", "discs", "deepdrid"))
    fovea = idrid["fovea"]["scores"]
    usable = ", ".join(f"{yes} of {count}" for yes, count in results["usable"].values())
    centre = f"{discs['centre_error']:.2%}, found in {discs['centres_found']} of 103"
    offset = f"{discs['offset']:.2%}; {discs['scatter']:.2%}"
    point = f"{fovea['error_fov_diameters']:.2%}, found rightly in {fovea['sensitivity']:.0%}"
    rows = {
        "IDRiD: mean disc Dice": _with_interval(idrid["disc"], "mean_dice"),
        "the same with the disc at half the retina's brightness": discs["dark_dice"],
        "Drishti-GS, left out of a shorter run: mean disc Dice": _with_interval(
            _left_out("drishti")["disc"], "mean_dice"
        ),
        "IDRiD: mean error of the disc's centre, of the FOV's diameter": centre,
        "the part of it that is one fixed offset; the error without that": offset,
        "IDRiD: mean error of the fovea": point,
        "DeepDRiD: `eye` is right; is empty": f"{deep['eye_right']:.1%}; {deep['eye_empty']:.1%}",
        "DeepDRiD: AUC of `quality_score` for the graders' verdict": deep["quality_auc"],
        "DeepDRiD: `usable`": f"{deep['usable']:.0%}",
        "DRIVE, CHASE_DB1, HRF and FIVES: `usable`": usable,
    }
    return table(["test split", "result"], rows.items())


def lesions() -> str:
    shares = read_json(RESULTS / "anatomy.json")["lesions"]
    return " and ".join(f"{share:.1%} of the pixels of {name}" for name, share in shares.items())


def _cell(figures: dict | None, *keys: str) -> str:
    forms = {"change": "{:+.1%}", "icc": "{:.2f}", "r": "{:.2f}", "eyes": "{}"}
    return " / ".join(forms[key].format(figures[key]) for key in keys) if figures else ""


def between_copies() -> str:
    copies = read_json(RESULTS / "steadiness.json")["between_copies"]["all"]
    kinds = (*RESOLUTIONS, *SAME_RESOLUTION)
    rows = (
        [f"`{name}`", *(_cell(copies[kind].get(name), "change", "icc") for kind in kinds)]
        for name in copies["mirrored"]
    )
    return table(["change in the mean / ICC", *kinds], rows)


def by_dataset() -> str:
    copies = read_json(RESULTS / "steadiness.json")["between_copies"]
    names = ("mean_width_fov_diameters", "vessel_density_fraction")
    kinds = (*RESOLUTIONS[:2], "green alone")
    rows = (
        [
            title,
            *(
                " / ".join(_cell(copies[title.lower()][k][n], "change") for n in names)
                for k in kinds
            ),
        ]
        for title in ("HRF", "IDRiD", "FIVES")
    )
    return table(["mean width / density", *kinds], rows)


def agreement() -> str:
    results = read_json(RESULTS / "steadiness.json")
    experts, fields = results["against_experts"], results["between_fields"]
    rows = (
        [
            f"`{name}`",
            *(_cell(part[name], "change", "r") for part in experts.values()),
            _cell(fields.get(name), "icc", "eyes"),
        ]
        for name in experts["all"]
        if name not in ("quality_score", "zone_b_in_view_fraction")
    )
    header = ["against experts: bias / r", "the 10 healthy eyes", "the 20 diseased"]
    return table(["measure", *header, "two fields: ICC / eyes"], rows)


def integers() -> str:
    results, names = (
        read_json(RESULTS / "integers.json"),
        ("vessel_density_fraction", "mean_width_fov_diameters"),
    )
    cameras = results["cameras"]
    everything = {"dices": [d for each in cameras.values() for d in each["dices"]]} | results
    rows = []
    for camera, own in (
        {FOLDERS[name]: each for name, each in cameras.items()} | {"all": everything}
    ).items():
        changes = own["changes"]
        worst = max(changes, key=lambda name: abs(changes[name]))
        largest = f"{changes[worst]:+.2%} ± {own['standard_errors'][worst]:.2%}, `{worst}`"
        dices = f"{np.mean(own['dices']):.4f} ({min(own['dices']):.4f})"
        cells = (f"{changes[name]:+.2%}" for name in names)
        rows.append([camera, len(own["dices"]), dices, *cells, largest])
    return table(
        ["camera", "images", "mean (least) Dice", "density", "mean width", "largest change"], rows
    )


TABLES = (
    integers,
    arteries_and_veins,
    landmarks_and_quality,
    lesions,
    between_copies,
    by_dataset,
    agreement,
)
