"""`retinaseg export`."""

import math
from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Iterator
from pathlib import Path

from retinaseg.cli.console import say
from retinaseg.cohort.listing import find_photos
from retinaseg.data.labels import read_photograph
from retinaseg.errors import UserError
from retinaseg.imaging.photograph import Photograph

PER_FOLDER = 8


def _spread(places: list[Path]) -> Iterator[Photograph]:
    """A few photographs of each place, evenly spaced."""
    for place in places:
        found = [each.path for each in find_photos(place.expanduser())[0] if each.path]
        for path in found[:: math.ceil(len(found) / PER_FOLDER)]:
            yield read_photograph(path)


def run(arguments: list[str]) -> int:
    parser = ArgumentParser("retinaseg export", description="Write weights for use elsewhere.")
    add = parser.add_argument
    add("--ckpt_path", default="default", help="a checkpoint, or the name of shipped weights")
    add("--out", type=Path, required=True, help="a .onnx file, or .pt for half-precision weights")
    add("--network", help="your own network's class, as FILE.py:CLASS")
    add("--style", help="store this style's output layer alone")
    add("--threshold", type=float, help="store this threshold")
    add("--flips", action=BooleanOptionalAction, help="store flip averaging as on or off")
    add("--calibrate", nargs="+", type=Path, help="photographs or folders, for int8 in a .pt file")
    add("--overwrite", action="store_true", help="replace the file if it is there")
    options = parser.parse_args(arguments)
    path = options.out.expanduser()
    if path.suffix.lower() not in (".onnx", ".pt"):
        raise UserError(f"Give --out a name that ends in .onnx or .pt, not {path}.")
    if options.calibrate and path.suffix.lower() != ".pt":
        raise UserError("--calibrate is for a .pt file. ONNX runtimes have their own tools.")
    if path.exists() and not options.overwrite:
        raise UserError(f"{path} is there already. Give another --out, or add --overwrite.")
    from retinaseg.model import Model
    from retinaseg.weights.checkpoint import save_for_sharing
    from retinaseg.weights.onnx_export import save_onnx

    model = Model.open(options.ckpt_path, options.network)
    weights = model.chosen(options.threshold, options.flips, style=options.style).weights
    if options.calibrate:
        weights = weights.calibrated(_spread(options.calibrate))
    save = save_onnx if path.suffix.lower() == ".onnx" else save_for_sharing
    save(weights, path)
    say(f"Written to {path}")
    return 0
