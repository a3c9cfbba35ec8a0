"""Fetch and unpack a public dataset. Nothing else in retinaseg uses the network."""

import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO
from urllib.request import urlopen

from retinaseg.data.catalogue import find_public
from retinaseg.data.labels import read_mask
from retinaseg.data.layouts import LAYOUTS, Archive
from retinaseg.data.samples import Sample, load_case
from retinaseg.errors import UserError
from retinaseg.imaging.files import sha256_of_file

MOST_BYTES = 2 << 30


def install(name: str, root: Path, given: list[Path], mirror: str | None) -> None:
    """Unpack the given archives, or downloaded ones. `root` appears only once all is checked."""
    layout = LAYOUTS[name]
    if root.exists() and any(root.iterdir()):
        raise UserError(f"{root} is not empty, and is left as it is. Give another --root.")
    if not given and not layout.archives:
        raise UserError(
            f"{layout.folder} has no public download. Register at {layout.page}, "
            f"then run `retinaseg data {name} --archive FILE`."
        )
    root.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".unpacking-", dir=root.parent) as scratch:
        staging = Path(scratch, layout.folder)
        sums = {archive.sha256 for archive in layout.archives}
        for path in given or [_fetch(each, Path(scratch), mirror) for each in layout.archives]:
            if sums and sha256_of_file(path) not in sums:
                raise UserError(
                    f"{path.name} does not have the SHA-256 of a published {layout.folder} "
                    f"archive. Get it again from {layout.page}; or, if you trust it, "
                    f"unpack it into {root} yourself."
                )
            _unpack(path, staging)
        check(name, staging)
        if root.exists():
            root.rmdir()
        staging.rename(root)


def check(name: str, root: Path) -> list[Sample]:
    """Read every file of a dataset, which must be whole but for DRIVE's test labels."""
    layout, samples = LAYOUTS[name], find_public(name, root)
    if absent := sorted(set(layout.ids) - {sample.id for sample in samples}):
        raise UserError(
            f"{layout.folder} lacks {len(absent)} images, from {absent[0]} on. "
            "Unpack all of its archives again."
        )
    unlabelled = [sample for sample in samples if not sample.labels]
    excused = name == "drive" and [sample.id for sample in unlabelled] == list(layout.ids[:20])
    for sample in samples:
        if sample.labels or not excused:
            shape = load_case(sample).region.shape
            for path in sample.second.values():
                read_mask(path, shape)
    return samples


def _fetch(archive: Archive, folder: Path, mirror: str | None) -> Path:
    url = f"{mirror.rstrip('/')}/{archive.name}" if mirror else archive.url
    path = folder / archive.name
    try:
        with urlopen(url, timeout=60) as response, path.open("wb") as file:
            while file.tell() <= MOST_BYTES and (chunk := response.read(1 << 20)):
                file.write(chunk)
    except (OSError, HTTPException, ValueError) as error:
        raise UserError(
            f"{url} could not be downloaded ({error}). "
            "Get it with a browser, and give it with --archive."
        ) from None
    return path


def _members(path: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """The name, size and content of each plain file."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as bundle:
            for entry in bundle.infolist():
                if not entry.is_dir():
                    yield entry.filename, entry.file_size, bundle.open(entry)
    else:
        with tarfile.open(path) as tar:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    yield member.name, member.size, content


def _unpack(path: Path, folder: Path, nested: bool = True) -> None:
    total = 0
    try:
        for name, size, content in _members(path):
            target, total = folder / PurePosixPath(name), total + size
            if not target.resolve().is_relative_to(folder.resolve()) or total > MOST_BYTES:
                raise UserError(
                    f"{path.name} reaches outside its folder or past 2 GB. Get it again."
                )
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                shutil.copyfileobj(content, file)
            # DRIVE also comes as a zip of training.zip and test.zip.
            if nested and target.suffix.lower() == ".zip" and not target.name.startswith("."):
                _unpack(target, target.parent, nested=False)
                target.unlink()
    except tarfile.TarError, zipfile.BadZipFile, EOFError:
        raise UserError(f"{path.name} is not a whole zip or tar archive. Get it again.") from None
