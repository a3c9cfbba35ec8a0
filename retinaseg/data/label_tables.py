"""Points and grades, which come in a sheet with a row for each image."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from retinaseg.data.labels import Label
from retinaseg.errors import UserError
from retinaseg.sheets import Row
from retinaseg.targets import Target


@dataclass(frozen=True)
class Coding:
    """The column that holds a target, if not its own name; and the class that each code means."""

    column: str
    classes: Mapping[str, str] = field(default_factory=dict)


def label_columns(row: Row, target: Target, coding: Coding) -> list[str]:
    """Those of this sheet that hold the target: none, one for a grade, or two for a point."""
    named = [f"{coding.column}_{axis}" for axis in "xy"]
    choices = [named, ["x", "y"]] if target.kind == "point" else [[coding.column], ["grade"]]
    is_own_sheet = row.sheet.stem.lower() == target.name
    found = next((each for each in choices[: 1 + is_own_sheet] if all(map(row.has, each))), [])
    if is_own_sheet and not found:
        raise UserError(f"{row.sheet} needs the columns image, {', '.join(choices[1])}.")
    return found


def read_cells(row: Row, columns: list[str], target: Target, coding: Coding) -> Label:
    try:
        if target.kind == "grade":
            code = row[columns[0]].lower()
            return target.classes.index(coding.classes.get(code, code))
        x, y = columns
        return (row.number(x), row.number(y)) if row[x] or row[y] else None
    except ValueError:
        wanted = " or ".join(coding.classes or target.classes)
        wanted = wanted or "x and y in pixels, or neither if out of view"
        raise UserError(f"{row.place}: give {wanted}.") from None
