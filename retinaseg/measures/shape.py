"""The shape of the vessel tree, measured with the FOV at one standard diameter."""

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from retinaseg.imaging.fov import FieldOfView
from retinaseg.imaging.view import View
from retinaseg.measures.centreline import Centreline
from retinaseg.measures.definitions import Column, Measure

# All in pixels at the standard diameter.
DIAMETER = 1024
SPECK_AREA = 40
HOLE_AREA = 40
JUNCTION_REACH = 10
LEAST_SEGMENT = 20
BOX_SIDES = (8, 16, 32, 64, 128)

LENGTHS = {
    "centreline_length": "the length of all centrelines",
    "mean_width": "vessel area per unit of centreline, away from ends and junctions",
    "median_width": "the median, by length, of the width over 21 pixels of a segment",
}


def measure_shape(
    mask: np.ndarray, fov: FieldOfView, pixel_size_um: float | None = None
) -> dict[str, float | None]:
    """The measures of a boolean mask of the frame. What cannot be measured is None."""
    view = View.within(fov, (DIAMETER, DIAMETER))
    coverage = np.pad(view.share(mask), 1)
    # Under a half, so that an enlarged diagonal line of single pixels stays in one piece.
    vessels = _tidied((coverage > 100).view(np.uint8))
    line = Centreline.of(vessels)
    steps = line.steps()
    lengths = dict(
        zip(LENGTHS, (steps.sum(), *_widths(line, steps, vessels, coverage)), strict=True)
    )

    def scaled(unit: str, size: float | None) -> dict[str, float | None]:
        return {
            f"{name}_{unit}": None if size is None or length is None else float(length * size)
            for name, length in lengths.items()
        }

    return {
        "vessel_density_fraction": cv2.sumElems(coverage)[0]
        / 255
        / cv2.countNonZero(view.inside()),
        **scaled("fov_diameters", 1 / DIAMETER),
        "fractal_dimension_unitless": _box_dimension(line.points),
        "tortuosity_ratio": _tortuosity(line, steps),
        "branch_points_count": _branch_points(line),
        "fov_diameter_px": fov.diameter,
        "pixel_size_um": pixel_size_um,
        **scaled("um", pixel_size_um and pixel_size_um / view.zoom),
    }


def _tidied(mask: np.ndarray) -> np.ndarray:
    """Without specks, and with the small holes of the light reflex filled."""
    outlines, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index, outline in enumerate(outlines):
        is_hole = bool(family[0, index, 3] >= 0)
        if cv2.contourArea(outline) < (HOLE_AREA if is_hole else SPECK_AREA):
            cv2.drawContours(mask, [outline], 0, (int(is_hole),), cv2.FILLED)
    return mask


def _widths(
    line: Centreline, steps: np.ndarray, vessels: np.ndarray, coverage: np.ndarray
) -> tuple[float | None, float | None]:
    """The mean and median, by length, of area per length. Area goes to its nearest point."""
    if not len(line.path):
        return None, None
    elsewhere = np.ones_like(vessels)
    elsewhere.ravel()[line.pixels] = 0
    nearest = cv2.distanceTransformWithLabels(
        elsewhere, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )[1]
    covered = np.flatnonzero(cv2.dilate(vessels, np.ones((3, 3))).view(bool))
    shares = coverage.ravel()[covered] / 255
    area = np.bincount(nearest.ravel()[covered] - 1, shares, len(line.pixels))[line.path]
    # An end or a junction collects area that lies beyond its own length.
    clear = line.clearance() > 2
    if not clear.any():
        return None, None
    sums = line.averaged(np.column_stack([area, steps]) * clear[:, None], 10)[clear]
    widths, weights = sums[:, 0] / sums[:, 1], steps[clear]
    median = np.quantile(widths, 0.5, weights=weights, method="inverted_cdf")
    return float(area[clear].sum() / weights.sum()), float(median)


def _tortuosity(line: Centreline, steps: np.ndarray) -> float | None:
    first, last = line.ends
    arcs = np.bincount(line.segment, steps)
    chords = np.hypot(*(line.course[last] - line.course[first]).T)
    counted = chords >= LEAST_SEGMENT
    return float(arcs[counted].sum() / chords[counted].sum()) if counted.any() else None


def _branch_points(line: Centreline) -> int:
    """Thinning splits a crossing into junctions close together; those count once."""
    junctions = line.points[line.degree > 2]
    pairs = KDTree(junctions).query_pairs(JUNCTION_REACH, output_type="ndarray").T
    near = coo_array((np.ones(pairs.shape[1]), pairs), (len(junctions),) * 2)
    return int(connected_components(near, directed=False)[0])


def _box_dimension(points: np.ndarray) -> float | None:
    """Box counting on the centreline, averaged over four placings of the grid."""
    if len(points) < max(BOX_SIDES):
        return None

    def boxes(side: int, shift: int) -> int:
        rows, columns = ((points.astype(int) + shift * side // 4) // side).T
        return int(np.count_nonzero(np.bincount(rows * (columns.max() + 1) + columns)))

    counts = [np.mean([boxes(side, shift) for shift in range(4)]) for side in BOX_SIDES]
    return float(-np.polyfit(np.log(BOX_SIDES), np.log(counts), 1)[0])


SHAPE = Measure(
    "shape",
    version=1,
    needs=("vessels",),
    columns=(
        Column("vessel_density_fraction", "fraction", "vessel area over the FOV's area"),
        *(Column(f"{name}_fov_diameters", "FOV diameters", text) for name, text in LENGTHS.items()),
        Column(
            "fractal_dimension_unitless",
            "none",
            f"box counting on the centreline, in boxes of {BOX_SIDES[0]} to {BOX_SIDES[-1]} pixels",
        ),
        Column(
            "tortuosity_ratio",
            "ratio",
            "the segments' summed length over their summed chords, for chords of "
            f"{LEAST_SEGMENT} pixels or more; 1 is straight",
        ),
        Column(
            "branch_points_count",
            "count",
            f"forks and crossings; junctions within {JUNCTION_REACH} pixels count once",
        ),
        Column("fov_diameter_px", "px", "the FOV's diameter in the input"),
        Column(
            "pixel_size_um",
            "µm",
            "a pixel's side on the retina: as given, else a DICOM's plausible PixelSpacing",
        ),
        *(Column(f"{name}_um", "µm", text) for name, text in LENGTHS.items()),
    ),
    compute=lambda findings: measure_shape(
        findings["vessels"].mask, findings.photograph.fov, findings.pixel_size_um
    ),
    reads_masks_only=True,
    reads_pixel_size=True,
)
