"""results.csv."""

import csv
import io
from pathlib import Path, PurePosixPath

from retinaseg.cohort.store import Record
from retinaseg.imaging.files import write_bytes
from retinaseg.spreadsheet import as_text

FILE_COLUMNS = ("mask", "probability", "overlay")


def measure_columns(records: list[Record]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record.measures))


def write_table(path: Path, records: list[Record]) -> None:
    text, columns = io.StringIO(), measure_columns(records)
    # With every cell quoted, a spreadsheet that splits on semicolons cannot start one mid-name.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    text.write(",".join(["file", "image", "status", "reason", *FILE_COLUMNS, *columns]) + "\r\n")
    for record in records:
        names = map(as_text, (PurePosixPath(record.image).name, record.image))
        files = (record.files[kind][0] if kind in record.files else "" for kind in FILE_COLUMNS)
        values = (rounded(record.measures.get(column)) for column in columns)
        writer.writerow([*names, record.status, record.reason, *files, *values])
    # Excel needs the mark to read other scripts; `file` comes first so that `image` never bears it.
    content = text.getvalue()
    write_bytes(
        path, content.encode("utf-8" if content.isascii() else "utf-8-sig", "backslashreplace")
    )


def rounded(value: float | None) -> float | None:
    return float(f"{value:.6g}") if isinstance(value, float) else value
