"""Find a dataset's files, and split them."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from retinaseg.data.labels import read_named
from retinaseg.data.layouts import FOLDERS, LAYOUTS, OWN_FOLDER, Layout, dataset_name
from retinaseg.data.own_folder import Folders, as_path, find_own
from retinaseg.data.pairing import images_below, pair, pairing_name
from retinaseg.data.presets import PRESETS
from retinaseg.data.samples import Sample
from retinaseg.data.subjects import with_copies_joined
from retinaseg.errors import UserError
from retinaseg.imaging.discovery import plain_name, walk
from retinaseg.targets import (
    ARTERY_VEIN,
    CLARITY,
    DISC_CENTRE,
    EYE,
    FOVEA,
    PICTURE,
    VESSELS,
    Target,
)

WHOLE = "whole folder"


@dataclass(frozen=True)
class Split:
    dataset: str
    name: str
    training: list[Sample]
    test: list[Sample]


def default_root(folder: str, parent: Path | None = None) -> Path:
    parent = parent or Path(os.environ.get("RETINASEG_DATA") or "data").expanduser()
    present = (path for path in parent.glob("*") if path.name.lower() == folder.lower())
    return next(present, parent / folder)


def find_public(name: str, root: Path) -> list[Sample]:
    """Files are known by name alone, so the folders above them may be anything."""
    layout = LAYOUTS[name]
    files: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in walk(root) if root.is_dir() else ():
        for kind, pattern in layout.patterns.items():
            match = re.fullmatch(pattern, plain_name(path))
            if match and match[1] in layout.ids:
                first = files[match[1]].setdefault(kind, path)
                if first != path and not np.array_equal(read_named(first), read_named(path)):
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


# The training ids of each named split, the default first; and how many images there should be.
Found = tuple[list[Sample], dict[str, tuple[str, ...]], int]


def _find(dataset: str, folders: Folders, targets: Sequence[Target]) -> Found:
    root = folders.root or (default_root(FOLDERS[dataset]) if dataset in FOLDERS else None)
    if root and dataset in LAYOUTS:
        return find_public(dataset, root), dict(LAYOUTS[dataset].splits), len(LAYOUTS[dataset].ids)
    if root and not root.is_dir():
        raise UserError(f"There is no folder {root}. Say where it is with --data.root.")
    if not (root or folders.images or folders.sheets):
        raise UserError(
            "There is no folder given. Give --data.images DIR --data.labels DIR, "
            "or --data.root, a folder that holds images/ and labels/."
        )
    if root and (preset := PRESETS.get(dataset)):
        if preset.photographs:
            return _with_arteries_and_veins(preset.photographs, root)
        folders = Folders(root, sheets=[root / n for n in preset.sheets], codings=preset.codings)
    samples, held = find_own(folders, targets)
    training = tuple(sample.id for sample in samples if sample.id not in held)
    return samples, {"own test folder" if held else WHOLE: training}, len(samples)


def _with_arteries_and_veins(dataset: str, root: Path) -> Found:
    beside = Folders(default_root(FOLDERS[dataset], root.absolute().parent))
    samples, splits, count = _find(dataset, beside, ())
    named = {pairing_name((), sample.image): sample for sample in samples}
    labels = pair(images_below(root), {name: sample.image for name, sample in named.items()})
    samples = [
        replace(sample, labels={ARTERY_VEIN.name: labels[name]}, second={})
        for name, sample in named.items()
        if name in labels
    ]
    return samples, splits, count


def _with_implied_labels(sample: Sample) -> Sample:
    """Every sample shows a fundus, and one whose vessels an expert could trace is clear enough."""
    implied = {PICTURE.name: PICTURE.classes.index("fundus")}
    implied |= (
        {CLARITY.name: CLARITY.classes.index("fair")} if VESSELS.name in sample.labels else {}
    )
    return replace(sample, labels={**implied, **sample.labels})


def _with_implied_eye(sample: Sample) -> Sample:
    match sample.labels.get(DISC_CENTRE.name), sample.labels.get(FOVEA.name):
        case (disc_x, _), (fovea_x, _):
            side = EYE.classes.index("left" if fovea_x > disc_x else "right")
            return replace(sample, labels={EYE.name: side, **sample.labels})
    return sample


def open_split(
    dataset: str,
    root: str | Path | Folders | None = None,
    split: str | None = None,
    targets: Sequence[Target] = (VESSELS,),
) -> Split:
    """`split` is one that the dataset names, `fold:K/N` or `first:N`, which count subjects."""
    dataset = dataset_name(dataset)
    folders = root if isinstance(root, Folders) else Folders(as_path(root))
    samples, splits, count = _find(dataset, folders, targets)
    if dataset == OWN_FOLDER and split and split not in splits:
        samples = with_copies_joined(samples)
    if PICTURE in targets:
        samples = [*map(_with_implied_labels, samples)]
    if EYE in targets:
        samples = [*map(_with_implied_eye, samples)]
    name = split or (PRESETS[dataset].split if dataset in PRESETS else None) or next(iter(splits))
    training_ids = set(splits[name]) if name in splits else _by_subject(samples, name, [*splits])
    test = [sample for sample in samples if sample.id not in training_ids]
    # A copy of a test image, or that person's other eye, would flatter the score.
    tested = {sample.subject for sample in test}
    training = [s for s in samples if s.id in training_ids and s.subject not in tested]
    if name == WHOLE:
        test = samples
    if left_out := len(training_ids & {sample.id for sample in samples}) - len(training):
        name += f", less {left_out} training images of test subjects"
    if dataset in PRESETS and any(sample.labels for sample in samples):
        # IDRiD has outlines for some photographs, and centres for others.
        training, test = ([each for each in part if each.labels] for part in (training, test))
    if len(samples) < count:
        name += f", with only {len(samples)} of the dataset's {count} images"
    return Split(dataset, name, training, test)


def _by_subject(samples: list[Sample], split: str, named: list[str]) -> set[str]:
    subjects = list(dict.fromkeys(sample.subject for sample in samples))
    fold, first = re.fullmatch(r"fold:(\d+)/(\d+)", split), re.fullmatch(r"first:(\d+)", split)
    if first and 0 < int(first[1]) < len(subjects):
        held = set(subjects[int(first[1]) :])
    elif fold and 1 <= int(fold[1]) <= int(fold[2]) and 1 < int(fold[2]) <= len(subjects):
        held = set(subjects[int(fold[1]) - 1 :: int(fold[2])])
    else:
        raise UserError(
            f"There is no split '{split}'. Choose {', '.join(named)}; fold:K/N with K from 1 to N "
            f"and N from 2 to {len(subjects)}; or first:N to train on the first N subjects."
        )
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
