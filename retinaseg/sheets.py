"""Read a user's sheet, CSV or Excel, that has a row for each image."""

import csv
import datetime
import io
import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any

from retinaseg.errors import UserError

SUFFIXES = (".csv", ".tsv", ".xlsx")
# A title and remarks may stand above the columns' names.
TITLE_ROWS = 20
MOST_BYTES = 200_000_000


@lru_cache(1024)
def column_key(name: str) -> str:
    """`Pixel size um ` and `pixel_size_um` are one column."""
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFKC", name).strip().lower())


@dataclass(frozen=True)
class Row:
    """`cells` are as typed, by their column's name as typed."""

    sheet: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, key: str) -> str:
        """A cell without its padding; empty if there is no such column."""
        return next((v.strip() for k, v in self.cells.items() if column_key(k) == key), "")

    def has(self, key: str) -> bool:
        return key in map(column_key, self.cells)

    @property
    def place(self) -> str:
        return f"{self.sheet}, line {self.line}"

    def number(self, key: str) -> float:
        """With a decimal point or comma. Raises ValueError."""
        number = float(unicodedata.normalize("NFKC", self[key]).replace(",", "."))
        if not math.isfinite(number):
            raise ValueError(key)
        return number

    def path(self, key: str) -> Path:
        """Relative to the sheet, whichever way its slashes lean."""
        return self.sheet.parent / Path(PureWindowsPath(self[key]).as_posix()).expanduser()


def read_sheet(path: Path) -> list[Row]:
    """The rows that hold anything, under the first that names a column `image`."""
    if path.stat().st_size > MOST_BYTES:
        raise UserError(f"{path} is over {MOST_BYTES // 10**6} MB. Split it.")
    lines = _excel_lines(path) if path.suffix.lower() == ".xlsx" else _text_lines(path)
    filled = [(n, cells) for n, cells in enumerate(lines, start=1) if any(map(str.strip, cells))]
    start = next((n for n, (_, cells) in enumerate(filled[:TITLE_ROWS]) if _is_header(cells)), None)
    if start is None:
        raise UserError(f"{path} has no column `image`. Name the photographs' column so.")
    header = filled[start][1]
    keys = [column_key(name) for name in header]
    if doubled := [key for key in keys if key and keys.count(key) > 1]:
        raise UserError(f"{path} has two columns named {doubled[0]}. Rename one.")
    rows = []
    for line, cells in filled[start + 1 :]:
        if any(cell.strip() for i, cell in enumerate(cells) if i >= len(keys) or not keys[i]):
            raise UserError(
                f"{path}, line {line}: a cell has no column name above it. "
                "Name the column, or put a cell that holds a comma in quotes."
            )
        padded = zip(header, [*cells, *[""] * len(header)], strict=False)
        rows.append(Row(path, line, {name.strip(): cell for name, cell in padded if name.strip()}))
    return rows


def _is_header(cells: Iterable[str]) -> bool:
    return "image" in map(column_key, cells)


def _text_lines(path: Path) -> list[list[str]]:
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as CSV UTF-8, or as .xlsx.") from None
    # Where decimals have commas, spreadsheets put semicolons between the cells.
    tops = text[:100_000].splitlines()[:TITLE_ROWS]
    header = next((line for line in tops if _is_header(re.split('[,;\t"]', line))), "")
    first = re.sub('".*?"', "", header)
    try:
        return [
            *csv.reader(io.StringIO(text, ""), delimiter=max(",;\t", key=first.count), strict=True)
        ]
    except csv.Error as error:
        raise UserError(f"{path} is not valid CSV ({error}). Check its quotes.") from None


def _excel_lines(path: Path) -> list[list[str]]:
    import openpyxl

    try:
        with path.open("rb") as file:
            sheet = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets[0]
            sheet.reset_dimensions()
            return [[_as_shown(cell) for cell in row] for row in sheet.iter_rows()]
    except Exception as error:  # Foreign bytes make the reader raise almost anything.
        raise UserError(f"{path} is damaged, or is no Excel workbook. Save it again.") from error


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime):
        return str(value.date() if value.time() == datetime.time() else value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)
