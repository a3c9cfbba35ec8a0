"""Pictures for people. All are cut to the FOV and black outside it, where cameras write names."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from retinaseg.anatomy.canvas import Canvas
from retinaseg.imaging.photograph import Photograph
from retinaseg.imaging.view import resize
from retinaseg.targets import ARTERY_VEIN, FOVEA

if TYPE_CHECKING:
    from retinaseg.anatomy.eye import Eye

# Apart in lightness as well as hue, and from an orange retina, whatever a reader's colour vision.
VESSEL, ARTERY, VEIN, LANDMARK = (0, 255, 255), (255, 255, 255), (20, 60, 255), (0, 255, 120)
# At this size no lettering can be read.
ILLEGIBLE_SIDE = 40
OUTLINE_POINTS = 24


def backdrop(photograph: Photograph, is_fundus: bool = True) -> np.ndarray:
    """The photograph on the canvas. A rejected picture with no round FOV may be a document."""
    fov = photograph.fov
    # Without the notch, in case it is lettering that touches the rim.
    view, inside = Canvas(fov).view, Canvas(replace(fov, notch=None)).inside
    picture = cv2.copyTo(photograph.shown(view), inside)
    if is_fundus or fov.is_round:
        return picture
    tiny = tuple(max(1, round(side * ILLEGIBLE_SIDE / max(view.shape))) for side in view.shape)
    return resize(resize(picture, tiny), view.shape)


def layers(eye: Eye) -> np.ndarray:
    """Arteries in the red channel, all vessels in the green, and veins in the blue: 0 or 255."""
    vessels = eye.vessels().coverage
    named = [
        eye.vessels(k).coverage if ARTERY_VEIN.name in eye.found else vessels * 0
        for k in ("artery", "vein")
    ]
    return cv2.threshold(cv2.merge([named[0], vessels, named[1]]), 127, 255, cv2.THRESH_BINARY)[1]


def drawing(eye: Eye, measures: Mapping[str, Any]) -> dict[str, Any]:
    """Shapes on the canvas, in whole pixels. `calibres` are the points that made CRAE and CRVE."""
    from retinaseg.measures.calibres import EQUIVALENTS, Widest

    def flat(points: Any) -> list[int]:
        return (
            np.rint(np.column_stack([np.real(points), np.imag(points)]))
            .astype(int)
            .ravel()
            .tolist()
        )

    shapes: dict[str, Any] = {"size": [*eye.canvas.view.shape[::-1]]}
    shapes["is_named"] = ARTERY_VEIN.name in eye.found and eye.has_named_vessels
    if FOVEA.name in eye.found and eye.fovea is not None:
        shapes["fovea"] = flat(eye.fovea)
    if disc := eye.disc:
        shapes["disc"] = [*flat(disc.centre), round(disc.diameter)]
        shapes["outline"] = flat(disc.outline[:: max(1, len(disc.outline) // OUTLINE_POINTS)])
        shapes["calibres"] = {
            kind: flat(np.concatenate(Widest.of(eye, kind).points[1::4]))
            for kind, name in EQUIVALENTS.items()
            if shapes["is_named"] and measures.get(f"{name}_disc_diameters")
        }
    return shapes


def overlay(photograph: np.ndarray, layers: np.ndarray, shapes: Mapping[str, Any]) -> np.ndarray:
    arteries, vessels, veins = cv2.split(layers)
    picture = photograph.copy()
    for layer, colour in ((vessels, VESSEL), (veins, VEIN), (arteries, ARTERY)):
        tint = np.column_stack([np.eye(3), colour]) * (0.25, 0.25, 0.25, 0.75)
        cv2.copyTo(cv2.transform(photograph, tint), layer, picture)
    if "outline" in shapes:
        cv2.polylines(
            picture, [np.reshape(shapes["outline"], (-1, 2))], True, LANDMARK, 2, cv2.LINE_AA
        )
    if "fovea" in shapes:
        cv2.drawMarker(picture, shapes["fovea"], LANDMARK, cv2.MARKER_CROSS, 28, 2)
    return picture
