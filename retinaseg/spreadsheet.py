"""Keep users' names text in a spreadsheet."""

import re
import unicodedata

# A spreadsheet would run the first kind of name, and turn the second into a number or a date.
NOT_TEXT = re.compile(r"""[\s=+\-@'"].*|[\d\s.,:/%e+-]+|true|false""", re.DOTALL | re.IGNORECASE)


def as_text(name: str) -> str:
    """The same path, in a form that a spreadsheet leaves alone."""
    return f"./{name}" if NOT_TEXT.fullmatch(unicodedata.normalize("NFKC", name)) else name
