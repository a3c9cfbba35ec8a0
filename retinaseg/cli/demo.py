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
    folder = parser.parse_args(arguments).out
    from retinaseg.cli import predict

    photograph = files("skimage") / "data" / "retina.jpg"
    status = predict.run([str(photograph), f"--out={folder}"])
    say(f"The pictures are in {folder / 'overlays'} and {folder / 'masks'}.")
    return status
