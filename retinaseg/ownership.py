"""Tell the files that a command wrote from those that a user made or changed."""

import json
from collections.abc import Iterable
from pathlib import Path

from retinaseg.errors import UserError
from retinaseg.imaging.files import read_json, sha256_of_file, write_bytes


def refuse_to_replace(paths: Iterable[Path]) -> None:
    for path in paths:
        raise UserError(
            f"{path} is there already, and would be lost. "
            "Move it, give another --out, or add --overwrite."
        )


class Ledger:
    """The hash of each file as it was written, for files that a command writes again."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def lists(self, file: Path) -> bool:
        return file.name in read_json(self.path)

    def is_changed(self, file: Path) -> bool:
        """Also true of a file that was never noted."""
        return file.exists() and sha256_of_file(file) != read_json(self.path).get(file.name)

    def note(self, *files: Path) -> None:
        """As they are now; one that is gone is forgotten."""
        entries = read_json(self.path)
        for file in files:
            entries.pop(file.name, None)
            entries |= {file.name: sha256_of_file(file)} if file.exists() else {}
        write_bytes(self.path, json.dumps(entries, sort_keys=True).encode())
