"""results.csv, and the columns that a user adds to it."""

import csv
import io
import math
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from retinaseg.cohort.folder import PhotoRecord
from retinaseg.imaging.files import write_bytes
from retinaseg.spreadsheet import as_text

if TYPE_CHECKING:
    from retinaseg.measures.definitions import Column

FILE_COLUMNS = ("mask", "probability", "overlay")
CORRECTED = "the mask was corrected by the user"

Cell = float | str | None
# Each column's cells, by `image` cell.
Table = dict[str, dict[str, Cell]]


def results_table(
    records: list[PhotoRecord], other_maps: list[str], columns: list["Column"]
) -> Table:
    kinds, measures = [*FILE_COLUMNS, *other_maps], [column.name for column in columns]
    header = ["file", "image", "status", "reason", *kinds, *measures, "notes"]
    table: Table = {name: {} for name in header}
    for record in records:
        file, image = (
            _storable(as_text(n)) for n in (PurePosixPath(record.image).name, record.image)
        )
        files = (_storable(record.files[kind][0]) if kind in record.files else "" for kind in kinds)
        values = (rounded(record.measures.get(name)) for name in measures)
        notes = "; ".join([CORRECTED] * (record.corrected is not None) + [*record.notes.values()])
        row = [file, image, record.status, _storable(record.reason), *files, *values, notes]
        for name, cell in zip(header, row, strict=True):
            table[name][image] = cell
    return table


def _storable(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()


def rounded(value: Cell) -> Cell:
    return float(f"{value:.6g}") if isinstance(value, float) else value


def write_results(path: Path, table: Table) -> None:
    text = io.StringIO()
    csv.writer(text).writerow(table)
    # With every cell quoted, a spreadsheet that splits on semicolons cannot start one mid-name.
    rows = ([cells.get(image, "") for cells in table.values()] for image in table["image"])
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    # Excel needs the mark to read other scripts; `file` comes first so that `image` never bears it.
    content = text.getvalue()
    write_bytes(path, content.encode("utf-8" if content.isascii() else "utf-8-sig"))


def read_results(path: Path) -> Table:
    """Raises ValueError, with the cause, unless it is one row for each image under one header."""
    try:
        header, *rows = [*csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), ""))] or [
            []
        ]
    except (UnicodeDecodeError, csv.Error):
        raise ValueError("it is no longer CSV in UTF-8") from None
    if "image" not in header:
        raise ValueError("it has no column `image`, or no commas between its columns")
    rows = [row + [""] * (len(header) - len(row)) for row in rows if any(row)]
    images = [row[header.index("image")] for row in rows]
    if len(set(header)) < len(header) or any(any(row[len(header) :]) for row in rows):
        raise ValueError("a column has no name of its own")
    if len(set(images)) < len(images):
        raise ValueError("an image has two rows")
    return {
        name: {image: row[index] for image, row in zip(images, rows, strict=True)}
        for index, name in enumerate(header)
    }


def first_edit(found: Table, written: Table) -> str | None:
    """How a table differs in the columns that were written, beyond a spreadsheet's rounding."""
    if set(found["image"]) != set(written["image"]):
        return "rows were added or removed"
    for name in filter(found.__contains__, written):
        for image, cell in written[name].items():
            if not _is_same(str(found[name][image]), cell):
                return f"{name} was edited for {image}"
    return None


def _is_same(text: str, cell: Cell) -> bool:
    if cell is None or isinstance(cell, str):
        return text == (cell or "")
    try:
        return math.isclose(float(text), cell, rel_tol=1e-5, abs_tol=1e-9)
    except ValueError:
        return False
