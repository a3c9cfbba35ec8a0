"""Find a dataset's files, and split them."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from retinaseg.data.labels import read_named
from retinaseg.data.layouts import LAYOUTS, OWN_FOLDER, Layout, dataset_name
from retinaseg.data.own_folder import find_own
from retinaseg.data.samples import Sample
from retinaseg.errors import UserError
from retinaseg.imaging.discovery import plain_name, walk
from retinaseg.targets import VESSELS, Target


@dataclass(frozen=True)
class Split:
    dataset: str
    name: str
    training: list[Sample]
    test: list[Sample]


def default_root(layout: Layout) -> Path:
    parent = Path(os.environ.get("RETINASEG_DATA") or "data").expanduser()
    present = (path for path in parent.glob("*") if path.name.lower() == layout.folder.lower())
    return next(present, parent / layout.folder)


def find_public(name: str, root: Path) -> list[Sample]:
    """Files are known by name alone, so the folders above them may be anything."""
    layout = LAYOUTS[name]
    files: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in walk(root) if root.is_dir() else ():
        for kind, pattern in layout.patterns.items():
            match = re.fullmatch(pattern, plain_name(path))
            if match and match[1] in layout.ids:
                first = files[match[1]].setdefault(kind, path)
                if first != path and not np.array_equal(read_named(first)[0], read_named(path)[0]):
                    raise UserError(f"{first} and {path} have one name but differ. Keep one.")
    if not files:
        raise UserError(
            f"{layout.folder} is not in {root.absolute()}. Run `retinaseg data {name}`, "
            "or say where it is with --data.root or RETINASEG_DATA."
        )
    for found in files.values():
        if "image" not in found:
            raise UserError(f"{next(iter(found.values()))} has no image. Unpack {name} again.")
    return [_sample(id, files[id], layout) for id in layout.ids if id in files]


def _sample(id: str, files: dict[str, Path], layout: Layout) -> Sample:
    first, second = (
        {VESSELS.name: files[kind]} if kind in files else {} for kind in ("label", "second")
    )
    return Sample(id, id[: layout.subject_length], files["image"], first, second, files.get("fov"))


def open_split(
    dataset: str,
    root: str | Path | None = None,
    split: str | None = None,
    targets: Sequence[Target] = (VESSELS,),
) -> Split:
    """`split` is one that the dataset names, or `fold:K/N` for the Kth of N folds by subject."""
    dataset = dataset_name(dataset)
    folder = Path(root).expanduser() if root else None
    if dataset == OWN_FOLDER:
        if folder is None or not folder.is_dir():
            raise UserError(
                f"There is no folder {folder or 'given'}. "
                "Give --data.root, a folder that holds images/ and labels/."
            )
        samples, held = find_own(folder, targets)
        everything = tuple(sample.id for sample in samples)
        name = "own test folder" if held else "whole folder"
        splits = {name: tuple(id for id in everything if id not in held)}
    else:
        layout = LAYOUTS[dataset]
        samples = find_public(dataset, folder or default_root(layout))
        everything, splits = layout.ids, dict(layout.splits)

    name = split or next(iter(splits))
    training_ids = set(splits[name]) if name in splits else _outside_fold(samples, name, [*splits])
    training = [sample for sample in samples if sample.id in training_ids]
    test = [sample for sample in samples if sample.id not in training_ids]
    if name == "whole folder":
        test = samples
    if len(samples) < len(everything):
        name += f", with only {len(samples)} of the dataset's {len(everything)} images"
    return Split(dataset, name, training, test)


def _outside_fold(samples: list[Sample], split: str, named: list[str]) -> set[str]:
    subjects = list(dict.fromkeys(sample.subject for sample in samples))
    match = re.fullmatch(r"fold:(\d+)/(\d+)", split)
    if (
        not match
        or not 1 <= int(match[1]) <= int(match[2])
        or not 1 < int(match[2]) <= len(subjects)
    ):
        raise UserError(
            f"There is no split '{split}'. Choose {', '.join(named)}, "
            f"or fold:K/N with K from 1 to N and N from 2 to {len(subjects)}."
        )
    held = set(subjects[int(match[1]) - 1 :: int(match[2])])
    return {sample.id for sample in samples if sample.subject not in held}


def hold_out(samples: list[Sample], count: int) -> tuple[list[Sample], list[Sample]]:
    """Take `count` whole subjects, evenly spaced, out of the training images for validation."""
    subjects = list(dict.fromkeys(sample.subject for sample in samples))
    if count >= len(subjects):
        raise UserError(
            f"{count} validation subjects leave none of the {len(subjects)} to train on. "
            "Lower --data.validation_subjects."
        )
    held = {subjects[(2 * index + 1) * len(subjects) // (2 * count)] for index in range(count)}
    return (
        [sample for sample in samples if sample.subject not in held],
        [sample for sample in samples if sample.subject in held],
    )


def require_test_labels(split: Split) -> None:
    if not split.test:
        raise UserError(f"The split '{split.name}' of {split.dataset} has no test images here.")
    if split.dataset == "drive" and not any(sample.labels for sample in split.test):
        raise UserError(
            f"This copy of DRIVE has no test labels (none for {split.test[0].image}): some "
            "downloads leave out test/1st_manual. `fit` and `predict` work without it; "
            "for `test`, add that folder from a full copy."
        )
