"""Terminal output. Markup is off, so that a file's name is always shown as it is."""

import sys

from rich.console import Console

# A log file has no width to fit, so its tables are not squeezed.
WIDTH = None if sys.stdout.isatty() else 160
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, width=WIDTH)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def printable(text: object) -> str:
    """Escape control characters and undecodable bytes, which names can hold."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in str(text))


def say(text: object) -> None:
    out.print(printable(text))


def complain(text: object) -> None:
    err.print(printable(text), style="red")
