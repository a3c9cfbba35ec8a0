"""`retinaseg demo`."""

from argparse import ArgumentParser
from importlib.resources import files
from pathlib import Path

from retinaseg.cli.console import say


def run(arguments: list[str]) -> int:
    parser = ArgumentParser(
        "retinaseg demo", description="Segment scikit-image's retina photograph."
    )
    parser.add_argument("--out", type=Path, default=Path("demo"), help="the folder for the results")
    parser.add_argument("--overwrite", action="store_true", help="replace other weights' results")
    options = parser.parse_args(arguments)
    folder = options.out
    from retinaseg.cli import predict

    photograph = files("skimage") / "data" / "retina.jpg"
    status = predict.run([str(photograph), f"--out={folder}", *["--overwrite"] * options.overwrite])
    say(f"The pictures are in {folder / 'overlays'} and {folder / 'masks'}.")
    return status
