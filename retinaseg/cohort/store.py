"""An output folder: what made it, and a record of each image that is done.

A record is written after its image's files, so a killed run leaves none for half-done work.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from retinaseg.errors import UserError
from retinaseg.imaging.files import write_bytes

# Raised also when the same weights and options would give other results.
FORMAT_VERSION = 1
MANIFEST = "retinaseg.json"
RECORDS = ".records"
TABLE = "results.csv"
REPORT = "report.html"
# Each kind of file: its folder and suffix.
FILES = {
    "mask": ("masks", ".png"),
    "probability": ("probabilities", ".png"),
    "overlay": ("overlays", ".jpg"),
    "report_photograph": ("report", ".jpg"),
    "report_mask": ("report", ".png"),
}
OUTPUT_NAMES = {MANIFEST, RECORDS, TABLE, REPORT, *(folder for folder, _ in FILES.values())}


def is_output(path: Path) -> bool:
    return path.name in OUTPUT_NAMES and (path.parent / MANIFEST).exists()


@dataclass
class Record:
    """`files` gives each kind's path below the folder and its size in bytes."""

    image: str
    status: Literal["ok", "rejected", "failed"]
    reason: str = ""
    sha256: str = ""
    files: dict[str, tuple[str, int]] = field(default_factory=dict)
    measures: dict[str, float | None] = field(default_factory=dict)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def open(self, method: dict[str, Any], overwrite: bool) -> None:
        """Claim the folder for results made by `method`: the version, weights and options."""
        manifest, wanted = self.folder / MANIFEST, {"format_version": FORMAT_VERSION, **method}
        if self.folder.is_file():
            raise UserError(f"{self.folder} is a file. Give --out a folder.")
        if not manifest.exists():
            if taken := sorted(name for name in OUTPUT_NAMES if (self.folder / name).exists()):
                raise UserError(
                    f"{self.folder / taken[0]} is there already, and `predict` did not make it. "
                    "Give another --out."
                )
        else:
            stored = _read_json(manifest) or {}
            # The weights are known by their hash, wherever the file now lies.
            differences = [
                f"{key} was {stored.get(key)} and is now {value}"
                for key, value in wanted.items()
                if key not in ("weights", "version") and stored.get(key) != value
            ]
            if not differences:
                return
            if not overwrite and any(record.status == "ok" for record in self.records()):
                raise UserError(
                    f"{self.folder} holds results made another way: {'; '.join(differences)}. "
                    "Give another --out, or add --overwrite to replace them all."
                )
            self.discard(list(self.records()))
        write_bytes(manifest, json.dumps(wanted, indent=2).encode() + b"\n")

    def method(self) -> dict[str, Any]:
        return _read_json(self.folder / MANIFEST) or {}

    def _record_path(self, image: str) -> Path:
        return self.folder / RECORDS / f"{hashlib.sha256(os.fsencode(image)).hexdigest()[:32]}.json"

    def record(self, image: str) -> Record | None:
        fields = _read_json(self._record_path(image))
        return Record(**fields) if fields else None

    def records(self) -> Iterator[Record]:
        found = map(_read_json, (self.folder / RECORDS).glob("*.json"))
        return (Record(**fields) for fields in found if fields)

    def save(self, record: Record) -> None:
        write_bytes(self._record_path(record.image), json.dumps(asdict(record)).encode())

    def intact_files(self, record: Record) -> dict[str, tuple[str, int]]:
        return {
            kind: (name, size)
            for kind, (name, size) in record.files.items()
            if (self.folder / name).is_file() and (self.folder / name).stat().st_size == size
        }

    def discard(self, records: list[Record]) -> None:
        """Remove these images' results, and the table and report that show them."""
        for name in (TABLE, REPORT) if records else ():
            (self.folder / name).unlink(missing_ok=True)
        for record in records:
            for name, _ in record.files.values():
                if (self.folder / name).resolve().is_relative_to(self.folder.resolve()):
                    (self.folder / name).unlink(missing_ok=True)
            self._record_path(record.image).unlink(missing_ok=True)


def _read_json(path: Path) -> dict[str, Any] | None:
    """None if it is missing, or was cut short by a power failure."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
