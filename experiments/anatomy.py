"""Score the shipped weights for arteries and veins, landmarks and quality; and look at lesions."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

import retinaseg
from experiments.provenance import RESULTS, origin_of_shipped, read_json, write_json
from retinaseg.anatomy.disc import one_disc
from retinaseg.anatomy.eye import Eye
from retinaseg.cli.resumable import call
from retinaseg.data.catalogue import open_split
from retinaseg.data.degrade import dim_disc
from retinaseg.data.samples import load_case
from retinaseg.evaluation.metrics import count, rates
from retinaseg.measures.quality import QUALITY
from retinaseg.targets import DISC, DISC_CENTRE, OVERALL, Target

TESTS = {
    "rite": ("--ckpt_path=artery-vein", "--style=drive"),
    # `default` has seen these photographs' vessels. The weights that name them have not.
    "hrf-av": ("--ckpt_path=artery-vein", "--style=hrf", "--data.dataset=hrf-av", "--allow_seen"),
    "idrid": ("--ckpt_path=landmarks",),
}


def tested(*options: str, command: str = "test") -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        call(command, *options, f"--out={folder}")
        targets = read_json(Path(folder, "metrics.json"))["targets"]
    return {
        name: {"scores": scores[region], "intervals": scores["intervals"][region]}
        for name, scores in targets.items()
        for region in ["fov" if "fov" in scores else "frame"]
    }


def discs() -> dict[str, float]:
    """On IDRiD: the error of results.csv's centre, and Dice with the disc made dark.

    `offset` is the part of that error which all images share, and `scatter` the rest.
    """
    finder, offsets, counts = retinaseg.load("landmarks"), [], []
    for sample in open_split("idrid", targets=[DISC, DISC_CENTRE]).test:
        case = load_case(sample, [DISC, DISC_CENTRE])
        pixels, fov = case.photograph.pixels, case.photograph.fov
        if DISC in case.labels:
            dark = dim_disc(pixels, case.labels[DISC], fov.mask(), 0.5, 0.25)
            counts.append(count(one_disc(finder.find(dark)["disc"]).mask, case.labels[DISC]))
            continue
        eye = Eye(fov, {"disc": one_disc(finder.find(case.photograph)["disc"])})
        if eye.disc:
            offset = np.subtract(eye.canvas.in_frame(eye.disc.centre), case.labels[DISC_CENTRE])
            offsets.append(complex(*offset) / fov.diameter)
    dice = float(rates(np.array(counts))["f1"].mean())
    errors = np.array(offsets)
    return {
        "centre_error": abs(errors).mean(),
        "centres_found": len(errors),
        "offset": abs(errors.mean()),
        "scatter": abs(errors - errors.mean()).mean(),
        "dark_dice": dice,
    }


def deepdrid() -> dict[str, float]:
    samples = open_split("deepdrid", targets=[OVERALL]).test
    eyes = [eye.measures for eye in retinaseg.analyse([s.image for s in samples], accept_all=True)]
    sides = [{"l": "left", "r": "right"}[sample.id[-2]] for sample in samples]
    verdicts = [sample.labels[OVERALL.name] for sample in samples]
    return {
        "eye_right": float(np.mean([eye["eye"] == s for eye, s in zip(eyes, sides, strict=True)])),
        "eye_empty": float(np.mean([eye["eye"] is None for eye in eyes])),
        "quality_auc": float(roc_auc_score(verdicts, [eye["quality_score"] for eye in eyes])),
        "usable": float(np.mean([eye["usable"] == "yes" for eye in eyes])),
    }


def usable() -> dict[str, list[int]]:
    """How many of each dataset's test images are usable, and of how many."""
    grader, shares = retinaseg.load("quality"), {}
    for dataset in ("drive", "chase", "hrf", "fives"):
        found = (grader.find(sample.image) for sample in open_split(dataset).test)
        answers = Counter(QUALITY.compute(Eye(f.photograph.fov, f.found))["usable"] for f in found)
        shares[dataset] = [answers["yes"], answers.total()]
    return shares


def lesions() -> dict[str, float]:
    """The share of IDRiD's outlined lesions that `default` marks as vessel."""
    kinds, finder = [Target("bleeds"), Target("exudates")], retinaseg.load()
    sums = dict.fromkeys(kinds, np.zeros(2))
    for sample in open_split("idrid", targets=kinds).test:
        case = load_case(sample, kinds)
        mask = finder.segment(case.photograph).mask
        sums |= {
            kind: sums[kind] + (mask[own].sum(), own.sum()) for kind, own in case.labels.items()
        }
    return {kind.name: float(marked / pixels) for kind, (marked, pixels) in sums.items()}


if __name__ == "__main__":
    results = {name: tested(*options) for name, options in TESTS.items()}
    results |= {part.__name__: part() for part in (discs, deepdrid, usable, lesions)}
    write_json(RESULTS / "anatomy.json", origin_of_shipped() | results)
