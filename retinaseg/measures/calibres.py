"""The central retinal equivalents, CRAE and CRVE, and their ratio."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from retinaseg.anatomy.eye import Eye, Kind
from retinaseg.measures.definitions import NOTE, Column, Measure, Values
from retinaseg.measures.geometry import times
from retinaseg.measures.regions import NO_DISC, PLURALS
from retinaseg.targets import ARTERY_VEIN, DISC

# From the disc's edge, in disc diameters.
ZONE_B = (0.5, 1.0)
CIRCLES = 16
MOST_VESSELS, LEAST_VESSELS = 6, 4
LEAST_IN_VIEW = 0.5
EQUIVALENTS: dict[Kind, str] = {"artery": "crae", "vein": "crve"}

# A trunk's width from its narrower and its wider branch. Hubbard's take micrometres.
Formula = Callable[[float, float], float]
KNUDTSON: dict[Kind, Formula] = {
    "artery": lambda a, b: 0.88 * math.hypot(a, b),
    "vein": lambda a, b: 0.95 * math.hypot(a, b),
}
HUBBARD: dict[Kind, Formula] = {
    "artery": lambda a, b: math.sqrt(max(0, 0.87 * a**2 + 1.01 * b**2 - 0.22 * a * b - 10.76)),
    "vein": lambda a, b: math.sqrt(0.72 * a**2 + 0.91 * b**2 + 450.05),
}


def equivalent(widths: Iterable[float], formula: Formula) -> float:
    """Pair the widest with the narrowest, carry an odd one over, and repeat until one is left."""
    left = sorted(widths)
    while len(left) > 1:
        half = len(left) // 2
        left = sorted([*(formula(left[i], left[-1 - i]) for i in range(half)), *left[half:-half]])
    return left[0]


@dataclass(frozen=True)
class Widest:
    """On each circle through zone B that cuts enough vessels: the widest, and where they lie."""

    count: int
    widths: list[np.ndarray]
    points: list[np.ndarray]

    @classmethod
    def of(cls, eye: Eye, kind: Kind) -> Widest:
        tree, disc, cuts = eye.tree(kind), eye.disc, []
        assert disc is not None
        for distance in np.linspace(*ZONE_B, CIRCLES):
            places, widths = tree.crossing_a_circle(disc.centre, disc.radius_at(distance))
            widest = np.argsort(-widths)[:MOST_VESSELS]
            cuts.append((widths[widest], tree.vessels.points[places[widest]]))
        count = sorted(len(widths) for widths, _ in cuts)[CIRCLES // 2]
        cuts = [cut for cut in cuts if len(cut[0]) >= count >= LEAST_VESSELS]
        return cls(count, [widths for widths, _ in cuts], [points for _, points in cuts])

    def equivalent(self, formula: Formula, size: float | None) -> float | None:
        """The mean over the middle half of the circles, so that a gap or merger is left out."""
        if not (self.widths and size):
            return None
        values = sorted(equivalent(widths * size, formula) for widths in self.widths)
        return float(np.mean(values[len(values) // 4 : len(values) - len(values) // 4]))


def _calibres(eye: Eye) -> Values:
    if not eye.has_named_vessels:
        return {NOTE: "no vessel is named artery or vein"}
    if not (disc := eye.disc):
        return {NOTE: NO_DISC}
    share = disc.share_in_view(disc.ring(eye.canvas, ZONE_B), ZONE_B)
    values: Values = {"zone_b_in_view_fraction": share}
    if share < LEAST_IN_VIEW:
        return values | {NOTE: "no CRAE or CRVE: under half of zone B is in view"}
    notes = []
    for kind, name in EQUIVALENTS.items():
        widest = Widest.of(eye, kind)
        knudtson = widest.equivalent(KNUDTSON[kind], 1)
        values |= {
            f"{name}_vessels_count": widest.count,
            f"{name}_disc_diameters": times(knudtson, 1 / disc.diameter),
            f"{name}_um": times(knudtson, eye.um_per_point),
            f"{name}_hubbard_um": widest.equivalent(HUBBARD[kind], eye.um_per_point),
        }
        if knudtson is None:
            notes.append(f"no {name.upper()}: under {LEAST_VESSELS} {PLURALS[kind]} cross zone B")
    for column, unit in (("avr_ratio", "disc_diameters"), ("avr_hubbard_ratio", "hubbard_um")):
        crae, crve = values[f"crae_{unit}"], values[f"crve_{unit}"]
        values[column] = float(crae) / float(crve) if crae and crve else None
    return values | {NOTE: "; ".join(notes)}


def _columns(kind: Kind, name: str) -> list[Column]:
    text = f"{name.upper()}: the {MOST_VESSELS} widest {PLURALS[kind]} in zone B, combined by"
    return [
        Column(
            f"{name}_disc_diameters",
            "disc diameters",
            f"{text} Knudtson's formula",
            caveat="A larger disc makes it smaller.",
        ),
        Column(f"{name}_um", "µm", f"{text} Knudtson's formula"),
        Column(f"{name}_hubbard_um", "µm", f"{text} Hubbard's formula", False),
        Column(
            f"{name}_vessels_count", "count", f"the {PLURALS[kind]} that made {name.upper()}", False
        ),
    ]


CALIBRES = Measure(
    "calibres",
    version=1,
    needs=(ARTERY_VEIN.name, DISC.name),
    columns=(
        *(column for pair in EQUIVALENTS.items() for column in _columns(*pair)),
        Column(
            "avr_ratio",
            "ratio",
            "AVR: Knudtson's CRAE over CRVE",
            caveat="One wide vessel that is named wrongly moves it by about a tenth.",
        ),
        Column("avr_hubbard_ratio", "ratio", "Hubbard's CRAE over CRVE", False),
        Column("zone_b_in_view_fraction", "fraction", "the share of zone B inside the FOV"),
    ),
    compute=_calibres,
    options=("pixel_size_um",),
    needs_detail=True,
    method="The central retinal artery and vein equivalents (CRAE, CRVE) combine the six widest "
    "arteries and veins in zone B, 0.5 to 1 disc diameter from the disc's edge, by the formulas of "
    f"Knudtson et al. (2003) and Hubbard et al. (1999), averaged over the middle half of {CIRCLES} "
    "circles through the zone.",
    references=(
        "Knudtson et al. Revised formulas for summarizing retinal vessel diameters. "
        "Curr Eye Res 27, 2003.",
        "Hubbard et al. Methods for evaluation of retinal microvascular abnormalities associated "
        "with hypertension/sclerosis in the Atherosclerosis Risk in Communities Study. "
        "Ophthalmology 106, 1999.",
    ),
)
