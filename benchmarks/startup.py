"""Time the wait for a first answer, beside Python's own start and the libraries' imports."""

import sys
from statistics import median
from tempfile import TemporaryDirectory

from measuring import DEMO_PHOTOGRAPH, RETINASEG, row, start_table, timed

PYTHON = [sys.executable, "-c"]
PREDICT = [*RETINASEG, "predict", str(DEMO_PHOTOGRAPH), "--out", "{out}"]
COMMANDS = {
    "Python alone": [*PYTHON, ""],
    "`retinaseg --help`": [*RETINASEG, "--help"],
    "`retinaseg --version`": [*RETINASEG, "--version"],
    "`import torch`": [*PYTHON, "import torch"],
    "the Python API, one image": [
        *PYTHON,
        "import sys, retinaseg; retinaseg.load().segment(sys.argv[1]).mask",
        str(DEMO_PHOTOGRAPH),
    ],
    "`import lightning`": [*PYTHON, "import lightning"],
    "`predict`, one image, masks": [*PREDICT, "--save", "[mask]"],
    "`predict`, one image, default outputs": PREDICT,
}


def once(command: list[str]) -> tuple[float, float]:
    with TemporaryDirectory() as out:
        return timed(*(word.format(out=out) for word in command))


if __name__ == "__main__":
    start_table("The median of three starts", "command", "seconds", "peak MB")
    # In rounds, so that a slow minute weighs on every command alike.
    rounds = [{name: once(command) for name, command in COMMANDS.items()} for _ in range(3)]
    for name in COMMANDS:
        seconds, peak = map(median, zip(*(each[name] for each in rounds), strict=True))
        row(name, f"{seconds:.2f}", f"{peak:.0f}")
