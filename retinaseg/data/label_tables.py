"""Points and grades, which come as a table with a row for each image."""

import csv
import math
from pathlib import Path

from retinaseg.data.labels import Label
from retinaseg.errors import UserError
from retinaseg.targets import Target


def read_label_table(path: Path, target: Target) -> dict[str, Label]:
    """Each row's label, by its `image` cell."""
    columns = ("image", "x", "y") if target.kind == "point" else ("image", "grade")
    try:
        header, *rows = [*csv.reader(path.read_text("utf-8-sig").splitlines())] or [[]]
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    header = [cell.strip().lower() for cell in header]
    if not set(columns) <= set(header):
        raise UserError(f"{path} needs the columns {', '.join(columns)}, with commas between.")
    labels: dict[str, Label] = {}
    for line, row in enumerate(rows, start=2):
        if not any(map(str.strip, row)):
            continue
        cells = dict(zip(header, row, strict=False))
        image, *values = (cells.get(column, "").strip() for column in columns)
        if image in labels:
            raise UserError(f"{path}, line {line}: {image} has a row already. Keep one.")
        try:
            if any(row[len(header) :]):
                raise ValueError
            labels[image] = _label(values, target)
        except ValueError:
            wanted = " or ".join(target.classes) or "x and y in pixels, or neither if out of view"
            raise UserError(f"{path}, line {line}: give {wanted}.") from None
    return labels


def _label(values: list[str], target: Target) -> Label:
    if target.kind == "grade":
        return target.classes.index(values[0].lower())
    if not any(values):
        return None
    x, y = map(float, values)
    if not math.isfinite(x + y):
        raise ValueError
    return x, y
