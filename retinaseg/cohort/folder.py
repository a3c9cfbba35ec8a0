"""An output folder: what made it, and a record of each image that is done.

A record is written after its image's files, so a killed run leaves none for half-done work.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from retinaseg.errors import UserError
from retinaseg.imaging.files import write_bytes
from retinaseg.ownership import Ledger
from retinaseg.upgrade import FOLDER_FORMAT, upgrade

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
# The map of any other target is a kind of file too, in a folder of its name below this one.
FINDINGS = "findings"
OUTPUT_NAMES = {MANIFEST, RECORDS, TABLE, REPORT, FINDINGS, *(name for name, _ in FILES.values())}
# The weights are known by their hash, wherever the file now lies.
NOT_COMPARED = ("weights", "version")
PIXEL_SIZE = "pixel_size_um"


def output_name(kind: str, stem: str) -> str:
    folder, suffix = FILES.get(kind, (f"{FINDINGS}/{kind}", ".png"))
    return f"{folder}/{stem}{suffix}"


def is_output(path: Path) -> bool:
    return path.name in OUTPUT_NAMES and (path.parent / MANIFEST).exists()


# A file as it was written: its path below the folder, its size and its CRC-32.
Written = tuple[str, int, int | None]


@dataclass
class PhotoRecord:
    """`files` are by kind, and `notes` by topic. `corrected` is the checksum of the user's mask.

    `measures` holds each column's value, and `measured` the fingerprint of each measure.
    """

    image: str
    status: Literal["ok", "rejected", "failed"]
    reason: str = ""
    sha256: str = ""
    files: dict[str, Written] = field(default_factory=dict)
    measures: dict[str, float | str | None] = field(default_factory=dict)
    measured: dict[str, list[float | None]] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    corrected: int | None = None


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.ledger = Ledger(path / RECORDS / "written")

    def check_is_ours(self) -> None:
        if self.path.is_file():
            raise UserError(f"{self.path} is a file. Give --out a folder.")
        taken = sorted(name for name in OUTPUT_NAMES if (self.path / name).exists())
        if taken and MANIFEST not in taken:
            raise UserError(
                f"{self.path / taken[0]} is there already, and `predict` did not make it. "
                "Give another --out."
            )

    def open(self, method: dict[str, Any], overwrite: bool) -> None:
        """Claim the folder for results made by `method`: the version, weights and options."""
        manifest, wanted = self.path / MANIFEST, {"format_version": FOLDER_FORMAT, **method}
        if manifest.exists():
            stored = self.method()
            changed = [
                key
                for key in wanted | stored
                if key not in NOT_COMPARED and stored.get(key) != wanted.get(key)
            ]
            # Each row states its pixel size, so a new one only has its measures done again.
            is_remeasured = changed == [PIXEL_SIZE] and (overwrite or wanted[PIXEL_SIZE])
            if not changed or is_remeasured:
                wanted = stored | {PIXEL_SIZE: wanted[PIXEL_SIZE]}
            elif overwrite or not any(
                record.status == "ok" or record.files for record in self.records()
            ):
                self.discard(list(self.records()))
            else:
                ways = (
                    f"{key} was {stored.get(key)} and is now {wanted.get(key)}" for key in changed
                )
                raise UserError(
                    f"{self.path} holds results made another way: {'; '.join(ways)}. "
                    "Give another --out, or add --overwrite to replace them all."
                )
        write_bytes(manifest, json.dumps(wanted, indent=2).encode() + b"\n")

    def method(self) -> dict[str, Any]:
        stored = _read_json(self.path / MANIFEST)
        return upgrade("manifest", stored, self.path) if stored else {}

    def _record_path(self, image: str) -> Path:
        return self.path / RECORDS / f"{hashlib.sha256(os.fsencode(image)).hexdigest()[:32]}.json"

    def record(self, image: str) -> PhotoRecord | None:
        fields = _read_json(self._record_path(image))
        return PhotoRecord(**upgrade("record", fields)) if fields else None

    def records(self) -> Iterator[PhotoRecord]:
        found = map(_read_json, (self.path / RECORDS).glob("*.json"))
        return (PhotoRecord(**upgrade("record", fields)) for fields in found if fields)

    def save(self, record: PhotoRecord) -> None:
        write_bytes(self._record_path(record.image), json.dumps(asdict(record)).encode())

    def present_files(self, record: PhotoRecord) -> dict[str, Written]:
        """An empty file is what a power failure leaves, and holds nobody's work."""
        paths = {kind: self.path / name for kind, (name, *_) in record.files.items()}
        present = [kind for kind, path in paths.items() if path.is_file() and path.stat().st_size]
        return {kind: record.files[kind] for kind in present}

    def changed_checksum(self, written: Written) -> int | None:
        """Of a file that differs from what was written; else None."""
        name, size, checksum = written
        content = (self.path / name).read_bytes()
        now = zlib.crc32(content)
        return None if len(content) == size and checksum in (None, now) else now

    def would_lose(self, name: str, content: bytes, earlier: Written | None) -> bool:
        """Whether writing this would replace something of a user's."""
        path = self.path / name
        if not path.is_file() or path.read_bytes() in (b"", content):
            return False
        return earlier is None or self.changed_checksum(earlier) is not None

    def write(self, name: str, content: bytes) -> Written:
        write_bytes(self.path / name, content)
        return name, len(content), zlib.crc32(content)

    def discard(self, records: list[PhotoRecord]) -> None:
        """Remove these images' results, and an unchanged table and report that show them."""
        for path in (self.path / TABLE, self.path / REPORT) if records else ():
            if not self.ledger.is_changed(path):
                path.unlink(missing_ok=True)
                self.ledger.note(path)
        for record in records:
            for name, *_ in record.files.values():
                if (self.path / name).resolve().is_relative_to(self.path.resolve()):
                    (self.path / name).unlink(missing_ok=True)
            self._record_path(record.image).unlink(missing_ok=True)


def _read_json(path: Path) -> dict[str, Any] | None:
    """None if it is missing, or was cut short by a power failure."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
