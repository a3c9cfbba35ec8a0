"""Pair masks or labels with their photographs by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from retinaseg.errors import UserError
from retinaseg.imaging.discovery import SUFFIXES, has_image_suffix, plain_name, walk

_WORDS = r"labels?|masks?|(av)?manual1?|gt|seg|vessels?|fov(_mask)?|av|1stho|ah|od"
ENDINGS = re.compile(rf"[ _.-]({_WORDS})$")
# DRIVE's 21_training.tif has the label 21_manual1.gif.
IMAGE_ENDINGS = re.compile(r"[ _.-](training|test|image|img|original)$")
MOST_PROBLEMS = 30


def pairing_name(folders: Sequence[str], path: Path) -> str:
    """In lower case, and without suffixes: `predict` writes the mask a.jpg.png for a.jpg."""
    stem = Path(plain_name(path))
    while stem.suffix in SUFFIXES:
        stem = Path(stem.stem)
    return unicodedata.normalize("NFC", "/".join([*map(str.lower, folders), stem.name]))


def by_name(named: Iterable[tuple[str, Path]]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for name, path in named:
        if files.setdefault(name, path) != path:
            raise UserError(f"{files[name]} and {path} have one name. Rename one.")
    return files


def images_below(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise UserError(f"There is no folder {folder}. Check the path.")
    paths = filter(has_image_suffix, walk(folder))
    return by_name((pairing_name(p.relative_to(folder).parent.parts, p), p) for p in paths)


def refuse_all(problems: Sequence[str]) -> None:
    if problems:
        more = len(problems) - MOST_PROBLEMS
        raise UserError("\n".join([*problems[:MOST_PROBLEMS], *[f"And {more} more."] * (more > 0)]))


def pair(masks: Mapping[str, Path], images: Mapping[str, Path]) -> dict[str, Path]:
    """Each mask under its image's name. Subfolders count only where names repeat."""
    owners = defaultdict(set)
    for name in images:
        for form in (name, IMAGE_ENDINGS.sub("", name)):
            owners[form].add(name)
            owners["*/" + form.rpartition("/")[2]].add(name)
    paired: dict[str, Path] = {}
    problems = []
    for name, path in masks.items():
        forms = [name, ENDINGS.sub("", name)]
        forms += ["*/" + form.rpartition("/")[2] for form in forms]
        found = {name} if name in images else next((owners[f] for f in forms if f in owners), set())
        if len(found) != 1:
            cause = "several images" if found else "no image"
            problems.append(f"{path} has {cause} of the same name. Rename it, or move it away.")
        elif (first := paired.setdefault(min(found), path)) != path:
            problems.append(f"{first} and {path} belong to one image. Keep one.")
    refuse_all(problems)
    return paired
