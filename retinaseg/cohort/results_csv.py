"""results.csv."""

import csv
import io
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from retinaseg.cohort.folder import PhotoRecord
from retinaseg.imaging.files import write_bytes
from retinaseg.spreadsheet import as_text

if TYPE_CHECKING:
    from retinaseg.measures.definitions import Column

FILE_COLUMNS = ("mask", "probability", "overlay")


def write_results(
    path: Path, records: list[PhotoRecord], other_maps: list[str], columns: list["Column"]
) -> None:
    text, kinds = io.StringIO(), [*FILE_COLUMNS, *other_maps]
    # With every cell quoted, a spreadsheet that splits on semicolons cannot start one mid-name.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    header = ["file", "image", "status", "reason", *kinds, *(column.name for column in columns)]
    text.write(",".join(header) + "\r\n")
    for record in records:
        names = map(as_text, (PurePosixPath(record.image).name, record.image))
        files = (record.files[kind][0] if kind in record.files else "" for kind in kinds)
        values = (rounded(record.measures.get(column.name)) for column in columns)
        writer.writerow([*names, record.status, record.reason, *files, *values])
    # Excel needs the mark to read other scripts; `file` comes first so that `image` never bears it.
    content = text.getvalue()
    write_bytes(
        path, content.encode("utf-8" if content.isascii() else "utf-8-sig", "backslashreplace")
    )


def rounded(value: float | str | None) -> float | str | None:
    return float(f"{value:.6g}") if isinstance(value, float) else value
