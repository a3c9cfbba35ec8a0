"""The photographs of a folder or a sheet, and the names of their outputs."""

import os
import unicodedata
import zlib
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from PIL import Image

from retinaseg import sheets
from retinaseg.cohort.folder import FILES, is_output
from retinaseg.data.pairing import by_name, images_below, pair, pairing_name, refuse_all
from retinaseg.errors import UserError
from retinaseg.imaging.dicom import is_dicom
from retinaseg.imaging.discovery import has_image_suffix, walk
from retinaseg.imaging.files import sha256_of_file

# File systems allow a name 255 bytes, and an output's suffix takes some.
LONGEST_NAME = 240
SIDES = dict.fromkeys(("left", "l", "os", "le"), "left") | dict.fromkeys(
    ("right", "r", "od", "re"), "right"
)


@dataclass(frozen=True)
class PhotoFile:
    """`name` is the path below the input folder; outputs are named `stem` plus a suffix.

    `cells` and `stated` are from its row of a sheet, and `mask` is a user's own. With no `path`,
    there are only its saved results.
    """

    path: Path | None
    name: str
    stem: str
    cells: dict[str, str] | None = None
    stated: dict[str, Any] = field(default_factory=dict)
    mask: Path | None = None

    def sha256(self) -> str:
        return "+".join(sha256_of_file(path) for path in (self.path, self.mask) if path)


def find_photos(source: Path) -> tuple[list[PhotoFile], int]:
    """The images at or below `source`, and how many other files were passed over."""
    if not source.exists():
        raise UserError(f"There is no file or folder {source}. Check the path.")
    if any(map(is_output, (source.resolve(), *source.resolve().parents))):
        raise UserError(f"{source} holds results of `predict`. Give the photographs themselves.")
    if not source.is_dir():
        is_sheet = source.suffix.lower() in sheets.SUFFIXES
        return _from_sheet(source) if is_sheet else _named({source.name: source}), 0
    files = [path for path in walk(source, is_output) if not is_output(path)]
    images = [path for path in files if _is_image(path)]
    if not images:
        raise UserError(f"There are no images in {source}. Give a folder of photographs.")
    named = {path.relative_to(source).as_posix(): path for path in images}
    return _named(named), len(files) - len(images)


def with_masks(photos: list[PhotoFile], masks: Path) -> list[PhotoFile]:
    """Those that have a mask of their name at or below `masks`."""
    names = [pairing_name(Path(each.name).parent.parts, Path(each.name)) for each in photos]
    images = by_name(zip(names, (Path(each.name) for each in photos), strict=True))
    given = {pairing_name((), masks): masks} if masks.is_file() else images_below(masks)
    if not (paired := pair(given, images)):
        raise UserError(f"There are no masks in {masks}. Check the path.")
    return [replace(p, mask=paired[n]) for n, p in zip(names, photos, strict=True) if n in paired]


def _from_sheet(sheet: Path) -> list[PhotoFile]:
    rows: dict[str, sheets.Row] = {}
    problems = []
    for row in sheets.read_sheet(sheet):
        name = PurePosixPath(row["image"].replace("\\", "/")).as_posix()
        if not row["image"] or "\0" in name:
            problems.append(f"{row.place} names no image. Fill it in, or delete the row.")
        elif (first := rows.setdefault(name, row)) is not row:
            problems.append(f"{row.place} repeats {name} from line {first.line}. Keep one.")
    refuse_all(problems if rows or problems else [f"{sheet} lists no images. Add a row for each."])
    photos = _named({name: _as_stored(row.path("image")) for name, row in rows.items()})
    return [
        replace(photo, cells=row.cells, stated=_stated(row))
        for photo, row in zip(photos, rows.values(), strict=True)
    ]


def _as_stored(path: Path) -> Path:
    """A Mac stores an accent apart from its letter, and a spreadsheet joins them."""
    forms = (Path(unicodedata.normalize(form, str(path))) for form in ("NFC", "NFD"))
    return next(filter(os.path.exists, (path, *forms)), path)


def _stated(row: sheets.Row) -> dict[str, Any]:
    stated: dict[str, Any] = {
        "side": SIDES.get(sheets.column_key(row["eye"]).strip(".").removesuffix("_eye"))
    }
    if row["pixel_size_um"]:
        try:
            stated["sheet_size_um"] = row.number("pixel_size_um")
        except ValueError:
            stated["doubt"] = "no micrometres: the sheet's pixel_size_um is not a number"
    return {key: value for key, value in stated.items() if value is not None}


def _is_image(path: Path) -> bool:
    """By suffix, else by content. What cannot be opened counts, so that it gets its row."""
    if has_image_suffix(path) or os.path.isdir(path):  # noqa: PTH112
        return True
    try:
        if path.is_file() and not is_dicom(path):
            Image.open(path).close()
    except PermissionError, Image.DecompressionBombError:
        return True
    except OSError, ValueError:
        return False
    return path.is_file()


def _named(paths: dict[str, Path]) -> list[PhotoFile]:
    def folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    names = [*paths]
    # Many disks take a.jpg and A.JPG for one file.
    alike = Counter(map(folded, names))
    # The mask of a.png cannot be a file where those of a.png.png/ need a folder.
    folders = {folded(str(parent)) for name in names for parent in PurePosixPath(name).parents}
    photos = []
    for name, path in paths.items():
        stem, parts = name, PurePosixPath(name).parts or (name,)
        is_blocked = any(folded(name) + suffix in folders for _, suffix in FILES.values())
        # A sheet may point anywhere, and the outputs stay in their folder.
        is_outside = name.startswith("/") or ".." in parts or parts[0].endswith(":")
        encoded = os.fsencode(parts[-1])
        if is_outside or is_blocked or alike[folded(name)] > 1 or len(encoded) > LONGEST_NAME:
            short = encoded[: LONGEST_NAME - 9].decode(errors="ignore")
            parent = "" if is_outside else name.removesuffix(parts[-1])
            stem = f"{parent}{short}~{zlib.crc32(os.fsencode(name)):08x}"
        photos.append(PhotoFile(path, name, stem))
    return photos
