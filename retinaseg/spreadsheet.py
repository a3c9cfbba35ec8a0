"""Keep users' names text in a spreadsheet."""

import re
import unicodedata

# A spreadsheet would run the first kind of name, and turn the second into a number or a date.
NOT_TEXT = re.compile(r"""[\s=+\-@'"].*|[\d\s.,:/%e+-]+|true|false""", re.DOTALL | re.IGNORECASE)


def as_text(name: str) -> str:
    """The same path, in a form that a spreadsheet leaves alone."""
    return f"./{name}" if NOT_TEXT.fullmatch(unicodedata.normalize("NFKC", name)) else name


def as_cell(typed: str) -> str:
    """As typed, but with an apostrophe before what a spreadsheet would run."""
    plain = unicodedata.normalize("NFKC", typed).strip()
    is_formula = plain.startswith(tuple("=+-@")) and not re.fullmatch(r"[+-][\d.,]*", plain)
    return f"'{typed}" if is_formula else typed
