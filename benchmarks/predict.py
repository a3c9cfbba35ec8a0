"""Time `predict` and the Python API from file to mask, beside peers in the same run.

A peer is a command line with {photos} and {out} in it. Each tool's start-up, which is its time
for one image, is taken off.
"""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import torch
from measuring import DEMO_PHOTOGRAPH, RETINASEG, matrix_rate, operations, row, start_table, timed

from retinaseg.cohort.listing import find_photos
from retinaseg.imaging.files import write_image
from retinaseg.imaging.reading import read_image
from retinaseg.inference.engine import Engine
from retinaseg.model import Model

API = [sys.executable, str(Path(__file__).with_name("api_masks.py")), "{photos}", "{out}"]
PREDICT = [*RETINASEG, "predict", "{photos}", "--out", "{out}"]
WAYS = ("masks", "all", "api")


def run(command: list[str], photographs: list[Path], count: int) -> tuple[float, float]:
    """Seconds, and peak memory in MB, for a folder of `count` photographs."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "photos")
        folder.mkdir()
        for index, path in enumerate(islice(cycle(photographs), count)):
            (folder / f"{index}{path.suffix}").symlink_to(path.resolve())
        return timed(*(word.format(photos=folder, out=f"{scratch}/out") for word in command))


def tools(options: Namespace, photograph: Path) -> Iterator[tuple[str, list[str], list[int], int]]:
    """Each one's name, command, numbers of images, and its network's operations on an image."""
    for weights in options.weights:
        # torch counts no operations in int8.
        predictor = Model.open(weights).predictor(Engine(torch.device("cpu"), torch.float32))
        work = operations(lambda: predictor.segment(photograph))  # noqa: B023
        predict = [*PREDICT, "--ckpt_path", weights]
        commands = {
            "masks": ("masks", [*predict, "--save", "[mask]"]),
            "fp32": ("masks in fp32", [*predict, "--save=[mask]", "--trainer.precision=32-true"]),
            "all": ("default outputs", predict),
            "api": ("Python API", [*API, weights]),
        }
        for title, command in (commands[way] for way in options.ways):
            yield f"`{weights}`, {title}", command, options.counts, work
    for name, command in options.peer:
        yield name, shlex.split(command), [options.peer_count], 0


def compare(options: Namespace, photographs: list[Path]) -> None:
    height, width = read_image(photographs[0]).shape[:2]
    start_table(
        f"Photographs of {width}×{height}",
        *(
            "tool",
            "images",
            "one image, s",
            "each further, ms",
            "ratio",
            "peak MB",
            "share of peak",
        ),
    )
    baseline = None
    for name, command, counts, work in tools(options, photographs[0]):
        first = min(run(command, photographs, 1)[0] for _ in range(2))
        for count in counts:
            seconds, peak = run(command, photographs, count)
            each = (seconds - first) / (count - 1)
            baseline = baseline or each
            times = f"{first:.1f}", f"{1000 * each:.0f}", f"{each / baseline:.1f}×"
            share = f"{work / each / matrix_rate():.0%}" if work else ""
            row(name, count, *times, f"{peak:.0f}", share)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("photos", nargs="*", type=Path, default=[DEMO_PHOTOGRAPH])
    add("--weights", nargs="+", default=["default"])
    add("--ways", nargs="+", choices=(*WAYS, "fp32"), default=WAYS)
    add("--counts", type=int, nargs="+", default=[200])
    add("--megapixels", type=float, help="time the first photograph, enlarged to this size")
    add("--peer", nargs=2, action="append", default=[], metavar=("NAME", "COMMAND"))
    add("--peer_count", type=int, default=20)
    options = parser.parse_args()
    photographs = [photo.path for path in options.photos for photo in find_photos(path)[0]]
    with TemporaryDirectory() as scratch:
        if options.megapixels:
            image, photographs = read_image(photographs[0]), [Path(scratch, "large.jpg")]
            zoom = (options.megapixels * 1e6 / image[..., 0].size) ** 0.5
            write_image(photographs[0], cv2.resize(image, None, fx=zoom, fy=zoom))
        compare(options, photographs)


if __name__ == "__main__":
    main()
