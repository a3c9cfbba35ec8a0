"""An output folder: what made it, and a record of each image that is done.

A record is written after its image's files, so a killed run leaves none for half-done work.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from retinaseg.errors import UserError
from retinaseg.imaging.files import read_json, write_bytes
from retinaseg.ownership import Ledger
from retinaseg.upgrade import FOLDER_FORMAT, upgrade

MANIFEST = "retinaseg.json"
RECORDS = ".records"
TABLE = "results.csv"
REPORT = "report.html"
LONG_TABLE, DICTIONARY, METHODS = "measures.csv", "columns.csv", "methods.md"
SUMMARIES = (TABLE, REPORT, LONG_TABLE, DICTIONARY, METHODS)
REVIEW = "review.csv"
# Each kind of file: its folder and suffix.
FILES = {
    "mask": ("masks", ".png"),
    "probability": ("probabilities", ".png"),
    "overlay": ("overlays", ".jpg"),
    "artery_vein": ("artery_vein", ".png"),
    "disc": ("discs", ".png"),
    "report_photograph": ("report", ".jpg"),
    "report_mask": ("report", ".png"),
}
# The map of any other target is a kind of file too, in a folder of its name below this one.
FINDINGS = "findings"
OUTPUT_NAMES = {MANIFEST, RECORDS, FINDINGS, *SUMMARIES, *(name for name, _ in FILES.values())}
# The weights are known by their hash, wherever the file now lies.
NOT_COMPARED = ("weights", "version", "targets")
# These options change the measures alone.
MEASURE_OPTIONS = ("pixel_size_um", "min_quality")
ANATOMY_HASHES = "anatomy_sha256"


def output_name(kind: str, stem: str) -> str:
    folder, suffix = FILES.get(kind, (f"{FINDINGS}/{kind}", ".png"))
    return f"{folder}/{stem}{suffix}"


def is_output(path: Path) -> bool:
    return path.name in OUTPUT_NAMES and (path.parent / MANIFEST).exists()


# A file as it was written: its path below the folder, its size and its CRC-32.
Written = tuple[str, int, int | None]


@dataclass
class PhotoRecord:
    """What is known of one photograph, and what was written for it.

    Args:
        sha256: Of its file.
        files: By kind.
        measures: Each column's value.
        measured: The fingerprint of each measure.
        notes: By topic.
        corrected: By kind, the checksum of each file that a user has corrected.
        cells: Its row of a sheet.
        stated: Its own pixel size and side, as the sheet or the file gives them.
        fov: With `found`, its points and grades, this lets it be measured without the photograph.
        pixels: A hash, by which identical photographs are known.
        drawing: The report's shapes.
    """

    image: str
    status: Literal["ok", "rejected", "failed"]
    reason: str = ""
    sha256: str = ""
    files: dict[str, Written] = field(default_factory=dict)
    measures: dict[str, float | str | None] = field(default_factory=dict)
    measured: dict[str, list[float | str | None]] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    corrected: dict[str, int] = field(default_factory=dict)
    cells: dict[str, str] = field(default_factory=dict)
    stated: dict[str, Any] = field(default_factory=dict)
    fov: dict[str, Any] | None = None
    found: dict[str, list[float] | None] = field(default_factory=dict)
    pixels: str = ""
    drawing: dict[str, Any] = field(default_factory=dict)

    @property
    def has_results(self) -> bool:
        """A rejected image has only its picture in the report."""
        return self.status == "ok" or (bool(self.files) and self.status != "rejected")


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
            # Weights that have made nothing here yet cannot differ from those that did.
            stored[ANATOMY_HASHES] = wanted[ANATOMY_HASHES] | stored.get(ANATOMY_HASHES, {})
            changed = [
                key
                for key in wanted | stored
                if key not in NOT_COMPARED and stored.get(key) != wanted.get(key)
            ]
            # A new value only has the measures done again; a missing one may have been forgotten.
            if all(k in MEASURE_OPTIONS and (overwrite or wanted[k] is not None) for k in changed):
                wanted = stored | {key: wanted[key] for key in (*MEASURE_OPTIONS, "targets")}
            elif overwrite or not any(record.has_results for record in self.records()):
                self.discard(list(self.records()))
            else:
                ways = (
                    f"{key} was {stored.get(key)} and is now {wanted.get(key)}" for key in changed
                )
                raise UserError(
                    f"{self.path} holds results made another way: {'; '.join(ways)}. "
                    "Give another --out, or add --overwrite to replace them all."
                )
        self.save_method(wanted)

    def save_method(self, method: dict[str, Any]) -> None:
        write_bytes(self.path / MANIFEST, json.dumps(method, indent=2).encode() + b"\n")

    def method(self) -> dict[str, Any]:
        stored = read_json(self.path / MANIFEST)
        return upgrade("manifest", stored, self.path) if stored else {}

    def _record_path(self, image: str) -> Path:
        return self.path / RECORDS / f"{hashlib.sha256(os.fsencode(image)).hexdigest()[:32]}.json"

    def record(self, image: str) -> PhotoRecord | None:
        fields = read_json(self._record_path(image))
        return PhotoRecord(**upgrade("record", fields)) if fields else None

    def records(self) -> Iterator[PhotoRecord]:
        found = map(read_json, (self.path / RECORDS).glob("*.json"))
        return (PhotoRecord(**upgrade("record", fields)) for fields in found if fields)

    def save(self, record: PhotoRecord) -> None:
        # In order of name, so that a run in several parts ends with the same bytes.
        ordered = {
            n: dict(sorted(getattr(record, n).items())) for n in ("files", "found", "corrected")
        }
        write_bytes(self._record_path(record.image), json.dumps(vars(record) | ordered).encode())

    def present_files(self, record: PhotoRecord) -> dict[str, Written]:
        """An empty file is what a power failure leaves, and holds nobody's work."""
        paths = {kind: self.path / name for kind, (name, *_) in record.files.items()}
        present = [kind for kind, path in paths.items() if path.is_file() and path.stat().st_size]
        return {kind: record.files[kind] for kind in present}

    def changed_checksum(self, written: Written) -> int | None:
        """Of a file that differs from what was written; else None."""
        return _changed_checksum((self.path / written[0]).read_bytes(), written)

    def would_lose(self, name: str, content: bytes, earlier: Written | None) -> bool:
        """Whether writing this would replace something of a user's."""
        path = self.path / name
        if not path.is_file() or (there := path.read_bytes()) in (b"", content):
            return False
        return earlier is None or _changed_checksum(there, earlier) is not None

    def write(self, name: str, content: bytes) -> Written:
        write_bytes(self.path / name, content)
        return name, len(content), zlib.crc32(content)

    def discard(self, records: list[PhotoRecord]) -> None:
        """Remove these images' results, and the unchanged summaries that show them."""
        for path in (self.path / name for name in SUMMARIES if records):
            if not self.ledger.is_changed(path):
                path.unlink(missing_ok=True)
                self.ledger.note(path)
        for record in records:
            for name, *_ in record.files.values():
                if (self.path / name).resolve().is_relative_to(self.path.resolve()):
                    (self.path / name).unlink(missing_ok=True)
            self._record_path(record.image).unlink(missing_ok=True)


def _changed_checksum(content: bytes, written: Written) -> int | None:
    _, size, checksum = written
    now = zlib.crc32(content)
    return None if len(content) == size and checksum in (None, now) else now
