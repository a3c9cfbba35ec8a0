"""report.html: one page that needs no network."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from retinaseg.cohort.folder import PhotoRecord
from retinaseg.cohort.results_csv import rounded
from retinaseg.imaging.files import write_bytes

if TYPE_CHECKING:
    from retinaseg.measures.definitions import Column

TEMPLATE = Path(__file__).with_name("report.html")


def write_report(
    path: Path, records: list[PhotoRecord], columns: list["Column"], method: dict[str, Any]
) -> None:
    columns = [
        column
        for column in columns
        if any(record.measures.get(column.name) is not None for record in records)
    ]
    rows = [
        {
            "image": record.image,
            "status": record.status,
            "reason": record.reason,
            "values": [rounded(record.measures.get(column.name)) for column in columns],
            "pictures": [
                quote(os.fsencode(record.files[kind][0]))
                for kind in ("report_photograph", "report_mask")
                if kind in record.files
            ],
        }
        for record in records
    ]
    # With no "<" left, no name can end the script element that holds the data.
    content = {"method": method, "columns": [*map(asdict, columns)], "rows": rows}
    data = json.dumps(content).replace("<", "\\u003c")
    write_bytes(path, TEMPLATE.read_bytes().replace(b"{{data}}", data.encode()))


def is_a_report(path: Path) -> bool:
    return b"<title>retinaseg report</title>" in path.read_bytes()
