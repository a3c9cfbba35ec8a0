"""A user's own images and labels, paired by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from retinaseg.data.label_tables import read_label_table
from retinaseg.data.labels import Label
from retinaseg.data.samples import Sample
from retinaseg.errors import UserError
from retinaseg.imaging.discovery import has_image_suffix, plain_name, walk
from retinaseg.targets import VESSELS, Target

# Users of other tools call labels "masks"; beside a folder of labels, masks are fields of view.
KINDS = {
    "image": ("images", "image", "img", "imgs", "photos"),
    "label": ("labels", "label", "manual", "manual1", "1st_manual", "annotations", "gt"),
    "fov": ("fov", "fovs", "fov_masks"),
    "mask": ("masks", "mask"),
}
ENDINGS = re.compile(r"[ _.-](labels?|masks?|manual1?|gt|seg|vessels?|fov|fov_mask)$")
TEST_FOLDERS = {"test", "testing"}


def find_own(root: Path, targets: Sequence[Target]) -> tuple[list[Sample], set[str]]:
    """The samples below `root`, and the ids of those in a folder named `test`.

    Beside images/, a target other than vessels has a folder of its name, or a table NAME.csv.
    """
    maps = [target.name for target in targets if target.is_map and target != VESSELS]
    kinds = {name: (name,) for name in maps} | KINDS
    paths = list(walk(root))
    files: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in filter(has_image_suffix, paths):
        if found := _identify(path.relative_to(root), kinds):
            kind, name = found
            if files[kind].setdefault(name, path) != path:
                raise UserError(f"{files[kind][name]} and {path} have one name. Rename one.")
    images = files["image"]
    if not images:
        raise UserError(
            f"{root} has no images/ folder with images in it. "
            "Put photographs in images/ and their labels, under the same names, in labels/."
        )
    labels: dict[str, Mapping[str, Label]] = {name: _pair(files[name], images) for name in maps}
    labels[VESSELS.name] = _pair(files["label"] or files["mask"], images)
    labels |= {t.name: _from_tables(t, root, paths, images) for t in targets if not t.is_map}
    fovs = _pair(files["fov"] or (files["mask"] if files["label"] else {}), images)
    samples = []
    for name, path in images.items():
        own = {target: each[name] for target, each in labels.items() if name in each}
        samples.append(Sample(name, name, path, own, fov=fovs.get(name)))
    return samples, {name for name in images if TEST_FOLDERS & set(name.split("/")[:-1])}


def _id(folders: Sequence[str], path: Path) -> str:
    stem = Path(plain_name(path)).stem if has_image_suffix(path) else plain_name(path)
    return unicodedata.normalize("NFC", "/".join([*map(str.lower, folders), stem]))


def _identify(path: Path, kinds: Mapping[str, tuple[str, ...]]) -> tuple[str, str] | None:
    """The kind of a file, and its path without that kind's folder and without a suffix."""
    folders = path.parent.parts
    for index in reversed(range(len(folders))):
        for kind, names in kinds.items():
            if folders[index].lower() in names:
                return kind, _id([*folders[:index], *folders[index + 1 :]], path)
    return None


def _pair(masks: dict[str, Path], images: dict[str, Path]) -> dict[str, Path]:
    paired: dict[str, Path] = {}
    for name, path in masks.items():
        owner = name if name in images else ENDINGS.sub("", name)
        if owner not in images:
            raise UserError(f"{path} has no image of the same name. Add it, or move this away.")
        if paired.setdefault(owner, path) != path:
            raise UserError(f"{paired[owner]} and {path} belong to one image. Keep one.")
    return paired


def _from_tables(
    target: Target, root: Path, paths: list[Path], images: dict[str, Path]
) -> dict[str, Label]:
    labels: dict[str, Label] = {}
    for table in (path for path in paths if path.name.lower() == f"{target.name}.csv"):
        for image, label in read_label_table(table, target).items():
            path = table.parent.relative_to(root) / image
            owner = _id(path.parent.parts, path)
            if owner not in images or owner in labels:
                raise UserError(f"{table} names '{image}', which is no image or has a row already.")
            labels[owner] = label
    return labels
