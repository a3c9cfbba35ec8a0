"""Time `predict` from file to mask, beside a peer in the same run; and its growth with a cohort.

A peer is a command line with {photos} and {out} in it. Each tool's start-up, which is its time
for one image, is taken off.
"""

import os
import shlex
import subprocess
import sys
import time
from argparse import ArgumentParser
from importlib.resources import files
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from retinaseg.cohort.photographs import find_photos

OURS = f"{shlex.quote(sys.executable)} -m retinaseg predict {{photos}} --out {{out}}"


def run(command: str, photographs: list[Path], count: int) -> tuple[float, float]:
    """Seconds, and peak memory in MB, for a folder of `count` photographs."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "photos")
        folder.mkdir()
        for index, path in enumerate(islice(cycle(photographs), count)):
            (folder / f"{index}{path.suffix}").symlink_to(path.resolve())
        words = [word.format(photos=folder, out=f"{scratch}/out") for word in shlex.split(command)]
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"Failed: {shlex.join(words)}")
        return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "photos", nargs="?", type=Path, default=files("skimage") / "data/retina.jpg"
    )
    parser.add_argument("--counts", type=int, nargs="+", default=[200])
    parser.add_argument("--peer", nargs=2, action="append", default=[], metavar=("NAME", "COMMAND"))
    parser.add_argument("--peer_count", type=int, default=20)
    options = parser.parse_args()
    photographs = [photo.path for photo in find_photos(options.photos)[0]]
    tools = [
        ("retinaseg, masks", f"{OURS} --save [mask]", options.counts[:1]),
        ("retinaseg, default outputs", OURS, options.counts),
        *((name, command, [options.peer_count]) for name, command in options.peer),
    ]
    print("| tool | images | first image, s | each further, ms | against the first row | peak MB |")
    print("|---|---|---|---|---|---|")
    baseline = None
    for name, command, counts in tools:
        first = min(run(command, photographs, 1)[0] for _ in range(2))
        for count in counts:
            seconds, peak = run(command, photographs, count)
            each = (seconds - first) / (count - 1)
            baseline = baseline or each
            cells = (
                f"{count} | {first:.1f} | {1000 * each:.0f} | {each / baseline:.2f}× | {peak:.0f}"
            )
            print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
