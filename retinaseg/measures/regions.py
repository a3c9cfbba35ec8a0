"""All vessels, arteries and veins, over the whole field of view and in zone C."""

from collections.abc import Iterator

import cv2
import numpy as np

from retinaseg.anatomy.canvas import DIAMETER
from retinaseg.anatomy.curves import at
from retinaseg.anatomy.eye import KINDS, Eye, Kind
from retinaseg.measures import geometry
from retinaseg.measures.definitions import NOTE, Column, Measure, Values
from retinaseg.measures.geometry import times
from retinaseg.measures.shape import DEFINITIONS, THIN_VESSELS
from retinaseg.targets import ARTERY_VEIN, DISC, VESSELS

# From the disc's edge, in disc diameters.
ZONE_C = (0.5, 2.0)
PLURALS = {"vessel": "all vessels", "artery": "arteries", "vein": "veins"}
NO_DISC = "the disc is not in view"
# Each name and unit, in which {} stands for the region's unit of length.
QUANTITIES = {
    "density_fraction": ("fraction", "vessel area over the region's area"),
    "mean_width_{}": ("{}", "the mask's mean width across the centreline, outside junctions"),
    "mean_width_um": ("µm", "the mask's mean width across the centreline, outside junctions"),
    "fractal_dimension_unitless": ("none", DEFINITIONS["fractal_dimension"]),
    "tortuosity_ratio": ("ratio", DEFINITIONS["tortuosity"]),
    "local_tortuosity_ratio": ("ratio", DEFINITIONS["local_tortuosity"]),
    "curvature_per_{}": ("radians per {}", "total absolute turning over total length"),
    "tortuosity_density_per_{}": ("per {}", "Grisan's density, averaged over vessels by length"),
    "forks_count": ("count", "forks, without crossings"),
    "fork_angle_degrees": ("degrees", "the mean angle between a fork's two closest arms"),
}
# `shape` gives these for all vessels over the whole field.
IN_SHAPE = [*QUANTITIES][:6]
REGIONS = {"": ("the FOV", "fov_diameters"), "zone_c_": ("zone C", "disc_diameters")}


def _names(kind: Kind, region: str) -> Iterator[tuple[str, str]]:
    for quantity in QUANTITIES:
        if kind != "vessel" or region or quantity not in IN_SHAPE:
            yield quantity, f"{kind}_{region}{quantity.format(REGIONS[region][1])}"


def _columns() -> Iterator[Column]:
    for kind in KINDS:
        for region, (place, length) in REGIONS.items():
            for quantity, name in _names(kind, region):
                unit, text = QUANTITIES[quantity]
                unit = unit.format(length.replace("_", " ").replace("fov", "FOV"))
                is_usual = not region and quantity in ("density_fraction", "mean_width_{}")
                yield Column(
                    name, unit, f"{PLURALS[kind]} in {place}: {text}", is_usual, THIN_VESSELS
                )


def _in_region(eye: Eye, kind: Kind, region: np.ndarray, unit: float) -> Values:
    vessels = eye.vessels(kind)
    tree, points = eye.tree(kind).within(region), vessels.line.points
    width = geometry.mean_width(tree)
    values = (
        cv2.mean(vessels.coverage, region.view(np.uint8))[0] / 255,
        times(width, 1 / unit),
        times(width, eye.um_per_point),
        geometry.box_dimension(points[at(region, points)]),
        geometry.arc_over_chord(tree),
        geometry.local_arc_over_chord(tree),
        times(geometry.curvature(tree), unit),
        times(geometry.tortuosity_density(tree), unit),
        geometry.fork_count(tree),
        geometry.fork_angle(tree),
    )
    return dict(zip(QUANTITIES, values, strict=True))


def _regions(eye: Eye) -> Values:
    regions = {"": (eye.canvas.inside.view(bool), float(DIAMETER))}
    values: Values = {NOTE: NO_DISC}
    if disc := eye.disc:
        regions["zone_c_"] = (ring := disc.ring(eye.canvas, ZONE_C), disc.diameter)
        values = {"zone_c_in_view_fraction": disc.share_in_view(ring, ZONE_C)}
    for kind in KINDS if eye.has_named_vessels else KINDS[:1]:
        for region, (pixels, unit) in regions.items():
            found = _in_region(eye, kind, pixels, unit)
            values |= {name: found[quantity] for quantity, name in _names(kind, region)}
    return values


REGIONAL = Measure(
    "regions",
    version=2,
    needs=(VESSELS.name, ARTERY_VEIN.name, DISC.name),
    columns=(
        *_columns(),
        Column("zone_c_in_view_fraction", "fraction", "the share of zone C inside the FOV", False),
    ),
    compute=_regions,
    options=("pixel_size_um",),
    needs_detail=True,
    method="Arteries and veins were named by a network and a vote along the tree, unless the masks "
    "named them. Zone C lies 0.5 to 2 disc diameters from the disc's edge. Tortuosity is arc over "
    "chord and mean absolute curvature (Hart et al., 1999), and the density of Grisan et al. "
    f"(2008). Local tortuosity is the {DEFINITIONS['local_tortuosity']}.",
    references=(
        "Hart et al. Measurement and classification of retinal vascular tortuosity. "
        "Int J Med Inform 53, 1999.",
        "Grisan, Foracchia, Ruggeri. A novel method for the automatic grading of retinal vessel "
        "tortuosity. IEEE Trans Med Imaging 27, 2008.",
    ),
)
