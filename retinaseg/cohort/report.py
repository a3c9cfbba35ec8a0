"""report.html: one page that needs no network. Its parts are in page/."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from retinaseg.cohort import pictures, review
from retinaseg.cohort.folder import PhotoRecord
from retinaseg.cohort.results_csv import Table, image_cell, rounded
from retinaseg.imaging.files import write_bytes

if TYPE_CHECKING:
    from retinaseg.measures.definitions import Measure

PAGE = Path(__file__).with_name("page")
SCRIPTS = ("data", "decisions", "list", "measures", "viewer", "main")


def write_report(
    path: Path,
    records: Sequence[PhotoRecord],
    measures: Sequence[Measure],
    table: Table,
    method: dict[str, Any],
) -> None:
    columns = [
        column
        for each in measures
        for column in each.columns
        if column.is_usual and any(r.measures.get(column.name) is not None for r in records)
    ]

    def row(record: PhotoRecord) -> dict[str, Any]:
        cell, kinds = image_cell(record.image), ("report_photograph", "report_mask")
        return {
            "image": record.image,
            "cell": cell,
            "status": record.status,
            "notes": "; ".join(filter(None, [record.reason, str(table["notes"][cell])])),
            "given": record.cells,
            "pixels": record.pixels[:12],
            "values": [rounded(record.measures.get(column.name)) for column in columns],
            "pictures": [
                quote(os.fsencode(record.files[k][0])) for k in kinds if k in record.files
            ],
            "drawing": record.drawing,
            "review": [
                table.get(name, {}).get(cell, "") for name in (review.DECISION, review.NOTE)
            ],
        }

    content = {
        "method": {k: v for k, v in method.items() if not isinstance(v, dict | list | None)},
        "colours": {
            "vessel": pictures.VESSEL,
            "artery": pictures.ARTERY,
            "vein": pictures.VEIN,
            "landmark": pictures.LANDMARK,
        },
        "columns": [*map(asdict, columns)],
        "rows": [*map(row, records)],
    }
    parts = {
        "style": (PAGE / "report.css").read_bytes(),
        "script": b"\n".join((PAGE / f"{name}.js").read_bytes() for name in SCRIPTS),
        # With no "<" left, no name can end the script element that holds the data.
        "data": json.dumps(content, separators=(",", ":")).replace("<", "\\u003c").encode(),
    }
    page = (PAGE / "report.html").read_bytes()
    for name, part in parts.items():
        page = page.replace(b"{{%s}}" % name.encode(), part, 1)
    write_bytes(path, page)


def is_a_report(path: Path) -> bool:
    return b"<title>retinaseg report</title>" in path.read_bytes()
