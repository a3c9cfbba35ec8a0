"""results.csv, and the columns that a user adds to it."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from retinaseg.cohort.folder import PhotoRecord
from retinaseg.imaging.files import write_bytes
from retinaseg.sheets import column_key
from retinaseg.spreadsheet import as_cell, as_text

if TYPE_CHECKING:
    from retinaseg.measures.definitions import Measure

FILE_COLUMNS = ("mask", "probability", "overlay", "artery_vein", "disc")
CORRECTED = {
    "mask": "the mask was",
    "artery_vein": "arteries and veins were",
    "disc": "the disc was",
}
STALE = "some measures follow an earlier definition: give this photograph to `predict` again"

Cell = float | str | None
# Each column's cells, by `image` cell.
Table = dict[str, dict[str, Cell]]


def image_cell(name: str) -> str:
    return _storable(as_text(name))


def notes_of(records: Sequence[PhotoRecord], measures: Sequence[Measure]) -> list[str]:
    """Each record's own notes, and which other photograph it repeats."""
    alike = defaultdict(list)
    for record in records:
        alike[record.pixels].append(record.image)
    cells = []
    for record in records:
        notes = [f"{CORRECTED[kind]} corrected by the user" for kind in record.corrected]
        twins = [name for name in alike[record.pixels][:2] if name != record.image]
        if record.pixels and twins:
            notes.append(f"identical to {twins[0]}")
        if any(record.measured.get(m.name, [])[:1] not in ([], [m.version]) for m in measures):
            notes.append(STALE)
        # Several measures may give one reason.
        notes += "; ".join(record.notes.values()).split("; ")
        cells.append(_storable("; ".join(dict.fromkeys(filter(None, notes)))))
    return cells


def results_table(
    records: Sequence[PhotoRecord], other_maps: list[str], measures: Sequence[Measure]
) -> Table:
    kinds = [*FILE_COLUMNS, *other_maps]
    names = [column.name for each in measures for column in each.columns if column.is_usual]
    header = ["file", "image", "status", "reason", *kinds, *names, "notes"]
    table: Table = {name: {} for name in header}
    for record, notes in zip(records, notes_of(records, measures), strict=True):
        file, image = map(image_cell, (PurePosixPath(record.image).name, record.image))
        files = (_storable(record.files[kind][0]) if kind in record.files else "" for kind in kinds)
        values = (rounded(record.measures.get(name)) for name in names)
        row = [
            file,
            image,
            record.status,
            as_cell(_storable(record.reason)),
            *files,
            *values,
            notes,
        ]
        for name, cell in zip(header, row, strict=True):
            table[name][image] = cell
        for name, typed in record.cells.items():
            if column_key(name) != "image":
                table.setdefault(_free_name(name, header, record), {})[image] = as_cell(typed)
    return table


def _free_name(name: str, header: list[str], record: PhotoRecord) -> str:
    """A sheet's column keeps its name, unless a result has it."""
    free = name
    while free in header or (free != name and free in record.cells):
        free = f"sheet_{free}"
    return as_cell(free)


def _storable(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()


def rounded(value: Cell) -> Cell:
    return float(f"{value:.6g}") if isinstance(value, float) else value


def write_results(path: Path, table: Table) -> None:
    write_csv(
        path,
        table,
        ([cells.get(image, "") for cells in table.values()] for image in table["image"]),
    )


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[Cell]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerow(header)
    # With every cell quoted, a spreadsheet that splits on semicolons cannot start one mid-name.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    # Excel needs the mark to read other scripts; `file` comes first so that `image` never bears it.
    content = text.getvalue()
    write_bytes(path, content.encode("utf-8" if content.isascii() else "utf-8-sig"))


def read_results(path: Path) -> Table:
    """Raises ValueError, with the cause, unless it is one row for each image under one header."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
        header, *rows = [*csv.reader(io.StringIO(text, ""))] or [[]]
    except UnicodeDecodeError, csv.Error:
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
