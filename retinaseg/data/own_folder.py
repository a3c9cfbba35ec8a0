"""A user's own images and labels, paired by name."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from retinaseg.data.samples import Sample
from retinaseg.errors import UserError
from retinaseg.imaging.discovery import has_image_suffix, plain_name, walk

# Users of other tools call labels "masks"; beside a folder of labels, masks are fields of view.
KINDS = {
    "image": ("images", "image", "img", "imgs", "photos"),
    "label": ("labels", "label", "manual", "manual1", "1st_manual", "annotations", "gt"),
    "fov": ("fov", "fovs", "fov_masks"),
    "mask": ("masks", "mask"),
}
ENDINGS = re.compile(r"[ _.-](labels?|masks?|manual1?|gt|seg|vessels?|fov|fov_mask)$")
TEST_FOLDERS = {"test", "testing"}


def find_own(root: Path) -> tuple[list[Sample], set[str]]:
    """The samples below `root`, and the ids of those in a folder named `test`."""
    files: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in filter(has_image_suffix, walk(root)):
        if found := _identify(path.relative_to(root)):
            kind, name = found
            if files[kind].setdefault(name, path) != path:
                raise UserError(f"{files[kind][name]} and {path} have one name. Rename one.")
    images = files["image"]
    if not images:
        raise UserError(
            f"{root} has no images/ folder with images in it. "
            "Put photographs in images/ and their labels, under the same names, in labels/."
        )
    labels = _pair(files["label"] or files["mask"], images)
    fovs = _pair(files["fov"] or (files["mask"] if files["label"] else {}), images)
    samples = [
        Sample(name, name, path, labels.get(name), fov=fovs.get(name))
        for name, path in images.items()
    ]
    return samples, {name for name in images if TEST_FOLDERS & set(name.split("/")[:-1])}


def _identify(path: Path) -> tuple[str, str] | None:
    """The kind of a file, and its path without that kind's folder and without a suffix."""
    folders = [part.lower() for part in path.parent.parts]
    for index in reversed(range(len(folders))):
        for kind, names in KINDS.items():
            if folders[index] in names:
                parts = [*folders[:index], *folders[index + 1 :], Path(plain_name(path)).stem]
                return kind, unicodedata.normalize("NFC", "/".join(parts))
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
