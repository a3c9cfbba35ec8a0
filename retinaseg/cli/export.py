"""`retinaseg export`."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path

from retinaseg.cli.console import say
from retinaseg.errors import UserError


def run(arguments: list[str]) -> int:
    parser = ArgumentParser("retinaseg export", description="Write weights for use elsewhere.")
    add = parser.add_argument
    add("--ckpt_path", default="default", help="a checkpoint, or the name of shipped weights")
    add("--out", type=Path, required=True, help="a .onnx file, or .pt for half-precision weights")
    add("--network", help="your own network's class, as FILE.py:CLASS")
    add("--style", help="store this style's output layer alone")
    add("--threshold", type=float, help="store this threshold")
    add("--flips", action=BooleanOptionalAction, help="store flip averaging as on or off")
    add("--overwrite", action="store_true", help="replace the file if it is there")
    options = parser.parse_args(arguments)
    path = options.out.expanduser()
    if path.suffix.lower() not in (".onnx", ".pt"):
        raise UserError(f"Give --out a name that ends in .onnx or .pt, not {path}.")
    if path.exists() and not options.overwrite:
        raise UserError(f"{path} is there already. Give another --out, or add --overwrite.")
    from retinaseg.model import Model
    from retinaseg.weights.checkpoint import save_for_sharing
    from retinaseg.weights.onnx_export import save_onnx

    model = Model.open(options.ckpt_path, options.network)
    weights = model.chosen(options.threshold, options.flips, style=options.style).weights
    save = save_onnx if path.suffix.lower() == ".onnx" else save_for_sharing
    save(weights, path)
    say(f"Written to {path}")
    return 0
