"""The whole tree over the whole field of view."""

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from retinaseg.anatomy.canvas import DIAMETER
from retinaseg.anatomy.centreline import Centreline
from retinaseg.anatomy.eye import Eye
from retinaseg.anatomy.tracing import LEAST_CHORD, PERIOD
from retinaseg.measures import geometry
from retinaseg.measures.definitions import Column, Measure, Values
from retinaseg.targets import DISC, VESSELS

JUNCTION_REACH = 10
LENGTHS = {
    "centreline_length": "the length of all centrelines",
    "mean_width": "the mask's mean width across the centreline, outside the disc and junctions",
    "median_width": "the median of that width, taken over 21 pixels of a vessel",
}
THIN_VESSELS = "A poor or coarse photograph shows fewer thin vessels, which changes this."
ANGLE = "It does not compare between camera angles."
DEFINITIONS = {
    "fractal_dimension": "box counting on the centreline, in boxes of "
    f"{geometry.BOX_SIDES[0]} to {geometry.BOX_SIDES[-1]} pixels",
    "tortuosity": "summed length over summed chords, of vessels from fork to fork with chords of "
    f"{LEAST_CHORD} pixels or more; 1 is straight",
    "local_tortuosity": f"arc over chord of every stretch of {geometry.STRETCH} pixels: 1 plus the "
    "geometric mean of the excess, weighted by width",
}


def _shape(eye: Eye) -> Values:
    vessels = eye.vessels()
    line, tree = vessels.line, eye.tree()
    length = float(line.segments.smoothed(PERIOD).lengths.sum())
    lengths = (length, geometry.mean_width(tree), geometry.median_width(tree))
    area = cv2.sumElems(vessels.coverage)[0] / 255
    whole: Values = {
        "vessel_density_fraction": area / cv2.countNonZero(eye.canvas.inside),
        "fractal_dimension_unitless": geometry.box_dimension(line.points),
        "tortuosity_ratio": geometry.arc_over_chord(tree),
        "local_tortuosity_ratio": geometry.local_arc_over_chord(tree),
        "branch_points_count": _branch_points(line),
    }
    return whole | {
        f"{name}_{unit}": geometry.times(value, size)
        for name, value in zip(LENGTHS, lengths, strict=True)
        for unit, size in (("fov_diameters", 1 / DIAMETER), ("um", eye.um_per_point))
    }


def _branch_points(line: Centreline) -> int:
    """Thinning splits a crossing into junctions close together; those count once."""
    junctions = line.points[line.degree > 2]
    places = KDTree(np.column_stack([junctions.real, junctions.imag]))
    pairs = places.query_pairs(JUNCTION_REACH, output_type="ndarray").T
    near = coo_array((np.ones(pairs.shape[1]), pairs), (len(junctions),) * 2)
    return int(connected_components(near, directed=False)[0])


SHAPE = Measure(
    "shape",
    version=3,
    needs=(VESSELS.name, DISC.name),
    columns=(
        Column(
            "vessel_density_fraction",
            "fraction",
            "vessel area over the FOV's area",
            caveat=THIN_VESSELS,
        ),
        *(
            Column(f"{name}_fov_diameters", "FOV diameters", text, caveat=f"{THIN_VESSELS} {ANGLE}")
            for name, text in LENGTHS.items()
        ),
        Column(
            "fractal_dimension_unitless",
            "none",
            DEFINITIONS["fractal_dimension"],
            caveat=THIN_VESSELS,
        ),
        Column(
            "tortuosity_ratio",
            "ratio",
            DEFINITIONS["tortuosity"],
            caveat="It changes with the branches that are found; the local one repeats better.",
        ),
        Column("local_tortuosity_ratio", "ratio", DEFINITIONS["local_tortuosity"]),
        Column(
            "branch_points_count",
            "count",
            f"forks and crossings; junctions within {JUNCTION_REACH} pixels count once",
            caveat=THIN_VESSELS,
        ),
        *(Column(f"{name}_um", "µm", text, caveat=THIN_VESSELS) for name, text in LENGTHS.items()),
    ),
    compute=_shape,
    options=("pixel_size_um",),
    needs_detail=True,
    method=f"Masks were measured with the field of view at {DIAMETER} pixels across, and vessels "
    "traced through crossings, outside the optic disc.",
)

SCALE = Measure(
    "scale",
    version=1,
    needs=(),
    columns=(
        Column("fov_diameter_px", "px", "the FOV's diameter in the input"),
        Column(
            "pixel_size_um",
            "µm",
            "a pixel's side on the retina: from the sheet, the option, or a DICOM's PixelSpacing",
        ),
    ),
    compute=lambda eye: {"fov_diameter_px": eye.fov.diameter, "pixel_size_um": eye.pixel_size_um},
    options=("pixel_size_um",),
)
