"""Walk a folder the way people keep one."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".gif", ".webp"}
SUFFIXES |= {".ppm", ".pgm", ".pnm", ".jp2", ".avif", ".dcm", ".dicom"}
# Images that cannot be read here are listed all the same, so that each is reported.
UNSUPPORTED = {".heic", ".heif", ".jxl", ".cr2", ".cr3", ".nef", ".arw", ".dng"}
UNSUPPORTED |= {".e2e", ".fda", ".fds"}
SUFFIXES |= UNSUPPORTED
SYSTEM_NAMES = {
    "__macosx",
    ".ds_store",
    "thumbs.db",
    "desktop.ini",
    "@eadir",
    "$recycle.bin",
    "dicomdir",
}


def plain_name(path: Path) -> str:
    """The file's name in lower case, as it would be once unzipped."""
    return path.name.lower().removesuffix(".gz")


def has_image_suffix(path: Path) -> bool:
    return Path(plain_name(path)).suffix in SUFFIXES


def walk(root: Path, skip: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """Every file below `root` in order of name, but for system files and hidden folders.

    Links to folders are followed once. A folder that cannot be listed is given as if a file.
    """

    def visit(folder: Path, visited: set[Path]) -> Iterator[Path]:
        if folder.resolve() in visited:
            return
        visited.add(folder.resolve())
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except PermissionError:
            yield folder
            return
        for entry in entries:
            # Unlike the entry's own method, this takes a link that cannot be followed for a file.
            is_folder = os.path.isdir(entry)  # noqa: PTH112
            if (
                entry.name.startswith("." if is_folder else "._")
                or entry.name.lower() in SYSTEM_NAMES
            ):
                continue
            if not is_folder:
                yield Path(entry)
            elif not skip(Path(entry)):
                yield from visit(Path(entry), visited)

    return visit(root, set())
