"""Shipped weights, and the checkpoint format."""

import os
from pathlib import Path

from retinaseg.errors import UserError

SUFFIX = ".pt"


def shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob(f"*{SUFFIX}"))}


def locate(source: str | os.PathLike[str]) -> Path:
    """A local file, else the shipped weights of that name. Never an address."""
    if Path(source).is_file():
        return Path(source).resolve()
    if str(source) in shipped():
        return shipped()[str(source)]
    raise UserError(
        f"There are no weights at '{source}'. "
        f"Give a local checkpoint file, or one of: {', '.join(shipped())}."
    )
