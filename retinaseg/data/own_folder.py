"""Images and labels in any folders, paired by name or by a sheet."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from retinaseg.data.label_tables import Coding, label_columns, read_cells
from retinaseg.data.labels import Label
from retinaseg.data.pairing import by_name, images_below, pair, pairing_name
from retinaseg.data.samples import Sample
from retinaseg.data.subjects import person
from retinaseg.errors import UserError
from retinaseg.imaging.discovery import has_image_suffix, walk
from retinaseg.sheets import Row, read_sheet
from retinaseg.targets import VESSELS, Target

# Users of other tools call labels "masks"; beside a folder of labels, masks are fields of view.
KINDS = {
    "image": ("images", "image", "img", "imgs", "photos", "original"),
    "label": (
        "labels",
        "label",
        "manual",
        "manual1",
        "1st_manual",
        "annotations",
        "gt",
        "ground truth",
    ),
    "fov": ("fov", "fovs", "fov_masks"),
    "mask": ("masks", "mask"),
}
TEST_WORDS = {"test", "testing"}
TRAINING_WORDS = {"", "train", "training"}


def as_path(typed: str | Path | None) -> Path | None:
    return Path(typed).expanduser() if typed else None


@dataclass(frozen=True)
class Folders:
    """Where a dataset lies. Below `root`, folders are known by their names; the others are given.

    `labels` and `codings` are by target.
    """

    root: Path | None = None
    images: Path | None = None
    labels: Mapping[str, Path] = field(default_factory=dict)
    fov: Path | None = None
    sheets: Sequence[Path] = ()
    codings: Mapping[str, Coding] = field(default_factory=dict)

    @classmethod
    def typed(
        cls,
        targets: Sequence[Target],
        root: str | None = None,
        images: str | None = None,
        labels: str | Mapping[str, str] | None = None,
        fov: str | None = None,
        sheet: str | None = None,
    ) -> Folders:
        """From a user's options. One folder of labels belongs to the first target."""
        named = {targets[0].name: labels} if isinstance(labels, str) else labels or {}
        if unknown := set(named) - {target.name for target in targets if target.is_map}:
            raise UserError(
                f"--data.labels names '{min(unknown)}', which is no map among the targets."
            )
        folders = {name: Path(folder).expanduser() for name, folder in named.items()}
        sheets = [Path(sheet).expanduser()] if sheet else []
        return cls(
            None if images else as_path(root), as_path(images), folders, as_path(fov), sheets
        )


def find_own(folders: Folders, targets: Sequence[Target]) -> tuple[list[Sample], set[str]]:
    """The samples, and the ids of the test images: those that a folder or a sheet calls so."""
    paths = [*walk(folders.root)] if folders.root else []
    files = _files_by_kind(folders, paths, targets)
    tables = {f"{target.name}.csv" for target in targets if not target.is_map}
    sheets = dict.fromkeys([*folders.sheets, *(p for p in paths if p.name.lower() in tables)])
    listing = _Listing(files["image"], folders.root)
    rows = [(listing.owner(row, "image"), row) for sheet in sheets for row in read_sheet(sheet)]
    images = listing.images
    files[VESSELS.name] = files[VESSELS.name] or files["label"]
    as_labels = not files[VESSELS.name] and not any(row["label"] for _, row in rows)
    role = VESSELS.name if as_labels else "fov"
    files[role] = files[role] or files["mask"]
    if not images:
        raise UserError(_not_understood(folders, paths))

    labels: dict[str, dict[str, Label]] = defaultdict(dict)
    for kind in ("fov", *(target.name for target in targets if target.is_map)):
        for name, path in pair(files[kind], images).items():
            labels[name][kind] = path
    subjects, held = {name: person(name) for name in images}, set()
    for name, row in rows:
        _add_row(labels[name], row, targets, folders.codings)
        subjects[name] = row["participant"] or row["subject"] or subjects[name]
        if row["split"].lower() not in TEST_WORDS | TRAINING_WORDS:
            raise UserError(f"{row.place}: give the split as train or test.")
        held |= {name} if row["split"].lower() in TEST_WORDS else set()
    for name, row in rows:
        if row["same_as"]:
            merged = {subjects[listing.owner(row, "same_as")]: subjects[name]}
            subjects = {each: merged.get(own, own) for each, own in subjects.items()}

    samples = []
    for name in dict.fromkeys([*(name for name, _ in rows), *images]):
        fov = labels[name].pop("fov", None)
        sample = Sample(name, subjects[name], images[name], labels[name])
        samples.append(replace(sample, fov=fov) if isinstance(fov, Path) else sample)
    return samples, held | {name for name in images if TEST_WORDS & set(name.split("/")[:-1])}


def _files_by_kind(
    folders: Folders, paths: list[Path], targets: Sequence[Target]
) -> dict[str, dict[str, Path]]:
    kinds = {t.name: (t.name,) for t in targets if t.is_map and t != VESSELS} | KINDS
    found = defaultdict(list)
    for path in filter(has_image_suffix, paths):
        parts = path.relative_to(folders.root or "").parent.parts
        marks = [(i, k) for i, part in enumerate(parts) for k in kinds if part.lower() in kinds[k]]
        if marks:
            index, kind = max(marks, key=lambda mark: mark[0])
            found[kind].append((pairing_name([*parts[:index], *parts[index + 1 :]], path), path))
    files = defaultdict(dict, {kind: by_name(named) for kind, named in found.items()})
    given = {"image": folders.images, "fov": folders.fov, **folders.labels}
    return files | {kind: images_below(folder) for kind, folder in given.items() if folder}


class _Listing:
    """The images by name, to which a sheet may add."""

    def __init__(self, images: dict[str, Path], root: Path | None) -> None:
        self.images, self.root = dict(images), root
        self.names = {path.resolve(): name for name, path in images.items()}

    def owner(self, row: Row, column: str) -> str:
        """A cell gives a path from the sheet, or the name of an image that was found."""
        path = row.path(column)
        if known := self.names.get(path.resolve()):
            return known
        base = self.root if self.root and path.is_relative_to(self.root) else row.sheet.parent
        parts = (path.relative_to(base) if path.is_relative_to(base) else path).parent.parts
        name = pairing_name(parts, path)
        if path.is_file():
            self.images |= by_name([(name, self.images.get(name, path)), (name, path)])
            self.names[path.resolve()] = name
        if name not in self.images:
            raise UserError(f"{row.place} names '{row[column]}', which is no image. Mend it.")
        return name


def _add_row(
    labels: dict[str, Label], row: Row, targets: Iterable[Target], codings: Mapping[str, Coding]
) -> None:
    found: dict[str, Label] = {"fov": row.path("fov")} if row["fov"] else {}
    for target in targets:
        coding = codings.get(target.name, Coding(target.name))
        if target.is_map:
            column = "label" if target == VESSELS and row["label"] else coding.column
            found |= {target.name: row.path(column)} if row[column] else {}
        elif columns := label_columns(row, target, coding):
            found[target.name] = read_cells(row, columns, target, coding)
    if any(labels.get(name, label) != label for name, label in found.items()):
        raise UserError(f"{row.place}: {row['image']} has another label already. Keep one.")
    labels |= found


def _not_understood(folders: Folders, paths: list[Path]) -> str:
    if folders.images or not folders.root:
        return f"There are no images in {folders.images or folders.sheets[0]}. Check the path."
    holding = dict.fromkeys(str(path.parent) for path in paths if has_image_suffix(path))
    found = f" Its images are in: {', '.join([*holding][:12])}." if holding else ""
    return (
        f"{folders.root} has no images/ folder with images in it.{found} Name the folders with "
        "--data.images DIR --data.labels DIR, and --data.fov DIR if there are FOV masks."
    )
