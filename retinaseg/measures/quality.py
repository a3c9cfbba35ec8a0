"""How far to trust a photograph's measures, judged without labels."""

from retinaseg.anatomy.eye import Eye
from retinaseg.measures.definitions import LEAST_DIAMETER, Column, Measure, Values
from retinaseg.targets import CLARITY, OVERALL, VESSELS

MIN_QUALITY = 0.25


def _quality(eye: Eye) -> Values:
    good, clear = (float(eye.found[each.name].probabilities[1]) for each in (OVERALL, CLARITY))
    score, least = (
        clear * (1 + good) / 2,
        MIN_QUALITY if eye.min_quality is None else eye.min_quality,
    )
    is_usable = score >= least and eye.fov.diameter >= LEAST_DIAMETER
    return {"quality_score": score, "usable": "yes" if is_usable else "no"}


QUALITY = Measure(
    "quality",
    version=2,
    needs=(OVERALL.name, CLARITY.name),
    columns=(
        Column(
            "quality_score",
            "0 to 1",
            "the learnt chance that the vessels can be made out, times the mean of 1 and the "
            "chance that graders call the photograph good",
        ),
        Column(
            "usable",
            "yes or no",
            f"whether quality_score reaches --min_quality, by default {MIN_QUALITY}, and the "
            f"FOV is at least {LEAST_DIAMETER} px across",
        ),
    ),
    compute=_quality,
    options=("min_quality",),
    method="Quality was scored from 0 to 1 by a network trained on the grades of DeepDRiD (Liu et "
    f"al., 2022); by default a photograph is usable from {MIN_QUALITY}.",
    references=(
        "Liu et al. DeepDRiD: Diabetic Retinopathy Grading and Image Quality Estimation "
        "Challenge. Patterns 3, 2022.",
    ),
)

UNCERTAINTY = Measure(
    "uncertainty",
    version=1,
    needs=(VESSELS.name,),
    columns=(
        Column(
            "uncertainty_fraction",
            "fraction",
            "one minus the Dice that the network's probabilities expect of its mask",
            caveat="It overlooks vessels of which no trace is left.",
        ),
    ),
    compute=lambda eye: {"uncertainty_fraction": eye.found[VESSELS.name].uncertainty},
    reads_probability=True,
)
