"""The photographs of a folder, and the names of their outputs."""

import os
import unicodedata
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from PIL import Image

from retinaseg.cohort.folder import FILES, is_output
from retinaseg.errors import UserError
from retinaseg.imaging.dicom import is_dicom
from retinaseg.imaging.discovery import has_image_suffix, walk

# File systems allow a name 255 bytes, and an output's suffix takes some.
LONGEST_NAME = 240


@dataclass(frozen=True)
class PhotoFile:
    """`name` is the path below the input folder; outputs are named `stem` plus a suffix."""

    path: Path
    name: str
    stem: str


def find_photos(source: Path) -> tuple[list[PhotoFile], int]:
    """The images at or below `source`, and how many other files were passed over."""
    if not source.exists():
        raise UserError(f"There is no file or folder {source}. Check the path.")
    if any(map(is_output, (source.resolve(), *source.resolve().parents))):
        raise UserError(f"{source} holds results of `predict`. Give the photographs themselves.")
    if not source.is_dir():
        return _named([source], source.parent), 0
    files = [path for path in walk(source, is_output) if not is_output(path)]
    images = [path for path in files if _is_image(path)]
    if not images:
        raise UserError(f"There are no images in {source}. Give a folder of photographs.")
    return _named(images, source), len(files) - len(images)


def _is_image(path: Path) -> bool:
    """By suffix, else by content. What cannot be opened counts, so that it gets its row."""
    if has_image_suffix(path) or os.path.isdir(path):  # noqa: PTH112
        return True
    try:
        if path.is_file() and not is_dicom(path):
            Image.open(path).close()
    except (PermissionError, Image.DecompressionBombError):
        return True
    except (OSError, ValueError):
        return False
    return path.is_file()


def _named(paths: list[Path], root: Path) -> list[PhotoFile]:
    def folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    names = [path.relative_to(root).as_posix() for path in paths]
    # Many disks take a.jpg and A.JPG for one file.
    alike = Counter(map(folded, names))
    # The mask of a.png cannot be a file where those of a.png.png/ need a folder.
    folders = {folded(str(parent)) for name in names for parent in PurePosixPath(name).parents}
    photos = []
    for path, name in zip(paths, names, strict=True):
        stem, encoded = name, os.fsencode(path.name)
        is_blocked = any(folded(name) + suffix in folders for _, suffix in FILES.values())
        if is_blocked or alike[folded(name)] > 1 or len(encoded) > LONGEST_NAME:
            short = encoded[: LONGEST_NAME - 9].decode(errors="ignore")
            stem = f"{name.removesuffix(path.name)}{short}~{zlib.crc32(os.fsencode(name)):08x}"
        photos.append(PhotoFile(path, name, stem))
    return photos
