"""Where the disc and the fovea lie, which eye it is, and the angle of its arcades."""

import numpy as np

from retinaseg.anatomy.curves import unit
from retinaseg.anatomy.eye import Eye
from retinaseg.measures.definitions import NOTE, Column, Measure, Values
from retinaseg.measures.geometry import times
from retinaseg.measures.regions import NO_DISC
from retinaseg.targets import DISC, EYE, FOVEA, VESSELS

# The fovea names the side only if it lies within about 60° of level from the disc.
LEAST_LEAN = 0.5
LEAST_BELIEF = 0.75


def _side(eye: Eye) -> str | None:
    """A left eye's fovea lies right of its disc. Without both, the network goes by the rest."""
    if eye.disc and eye.fovea is not None:
        lean = float(unit(np.array(eye.fovea - eye.disc.centre)).real)
        return None if abs(lean) < LEAST_LEAN else "left" if lean > 0 else "right"
    chances = eye.found[EYE.name].probabilities
    return EYE.classes[chances.argmax()] if chances.max() > LEAST_BELIEF else None


def _arcade_angle(eye: Eye) -> float | None:
    assert eye.disc is not None
    assert eye.fovea is not None
    tree, axis, angles = eye.tree(), eye.fovea - eye.disc.centre, []
    for share in np.linspace(0.6, 1, 9):
        places, widths = tree.crossing_a_circle(eye.disc.centre, share * abs(axis))
        turns = np.angle((tree.vessels.points[places] - eye.disc.centre) / axis, deg=True)
        sides = [(side * turns > 20) & (side * turns < 90) for side in (1, -1)]
        if all(side.any() for side in sides):
            # The artery and the vein of an arcade can be equally wide, so both have a say.
            angles.append(sum(np.average(abs(turns[s]), weights=widths[s] ** 4) for s in sides))
    return float(np.median(angles)) if len(angles) > 4 else None


def _landmarks(eye: Eye) -> Values:
    values: Values = {"eye": (side := _side(eye))}
    notes = [] if eye.fovea is not None else ["the fovea is not in view"]
    if side and eye.side and side != eye.side:
        notes.append(f"the file or sheet says {eye.side}, but this looks like a {side} eye")
    if not (disc := eye.disc):
        return values | {NOTE: "; ".join([NO_DISC, *notes])}
    values["disc_x_px"], values["disc_y_px"] = eye.canvas.in_frame(disc.centre)
    values["disc_diameter_px"] = disc.diameter / eye.canvas.view.zoom
    values["disc_diameter_um"] = times(disc.diameter, eye.um_per_point)
    if eye.fovea is not None:
        distance = abs(eye.fovea - disc.centre)
        values["disc_to_fovea_disc_diameters"] = distance / disc.diameter
        values["disc_to_fovea_um"] = times(distance, eye.um_per_point)
        values["arcade_angle_degrees"] = _arcade_angle(eye)
    return values | {NOTE: "; ".join(notes)}


LANDMARKS = Measure(
    "landmarks",
    version=1,
    needs=(VESSELS.name, DISC.name, FOVEA.name, EYE.name),
    columns=(
        Column(
            "eye",
            "left or right",
            "from the fovea's side of the disc; if either is not in view, as a network judges",
            caveat="A mirrored photograph gets the other side.",
        ),
        Column("disc_x_px", "px", "the column of the disc's centre in the upright input"),
        Column("disc_y_px", "px", "the row of the disc's centre in the upright input"),
        Column("disc_diameter_px", "px", "that of a circle with the disc's area"),
        Column("disc_diameter_um", "µm", "that of a circle with the disc's area", False),
        Column(
            "disc_to_fovea_disc_diameters",
            "disc diameters",
            "from the disc's centre to the fovea",
            False,
        ),
        Column("disc_to_fovea_um", "µm", "from the disc's centre to the fovea", False),
        Column(
            "arcade_angle_degrees",
            "degrees",
            "at the disc's centre, between the widest upper and lower temporal vessels, at 0.6 "
            "to 1 times the fovea's distance",
            False,
        ),
    ),
    compute=_landmarks,
    options=("pixel_size_um", "side"),
    method="A network outlined the optic disc and placed the fovea.",
)
