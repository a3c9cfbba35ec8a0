"""report.html: one page that needs no network."""

import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from retinaseg.cohort.store import Record
from retinaseg.cohort.table import measure_columns, rounded
from retinaseg.imaging.files import write_bytes

TEMPLATE = Path(__file__).with_name("report.html")


def write_report(path: Path, records: list[Record], method: dict[str, Any]) -> None:
    columns = [
        column
        for column in measure_columns(records)
        if any(record.measures.get(column) is not None for record in records)
    ]
    rows = [
        {
            "image": record.image,
            "status": record.status,
            "reason": record.reason,
            "values": [rounded(record.measures.get(column)) for column in columns],
            "pictures": [
                quote(os.fsencode(record.files[kind][0]))
                for kind in ("report_photograph", "report_mask")
                if kind in record.files
            ],
        }
        for record in records
    ]
    # With no "<" left, no name can end the script element that holds the data.
    data = json.dumps({"method": method, "columns": columns, "rows": rows}).replace("<", "\\u003c")
    write_bytes(path, TEMPLATE.read_bytes().replace(b"{{data}}", data.encode()))
