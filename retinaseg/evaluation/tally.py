"""One test image as sums, and the scores of any selection of such images."""

import hashlib
import io
import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from retinaseg.data.samples import Case, read_mask
from retinaseg.evaluation.metrics import areas, count, histogram, rates, ratio
from retinaseg.evaluation.structure import Reference, structure_scores
from retinaseg.imaging.files import write_bytes

REGIONS = ("fov", "frame")
SECOND = "second "

Sums = dict[str, np.ndarray]
Scores = dict[str, dict[str, np.ndarray]]


@dataclass(frozen=True)
class Tally:
    """`reference` hashes the label and the FOV. The second observer's sums start with `SECOND`."""

    id: str
    subject: str
    reference: str
    seconds: float | None
    sums: Sums

    @classmethod
    def of(
        cls, case: Case, probability: np.ndarray, mask: np.ndarray, seconds: float | None = None
    ) -> "Tally":
        structure, sums = Reference(case), {}
        masks = {"": mask}
        if case.sample.second:
            masks[SECOND] = read_mask(case.sample.second, case.image.shape)
        selections: tuple[np.ndarray | slice, ...] = (case.region, slice(None))
        for region, where in zip(REGIONS, selections, strict=True):
            label = case.label[where]
            sums[f"{region} histogram"] = histogram(probability[where], label)
            for observer, each in masks.items():
                sums[f"{observer}{region} counts"] = counts = count(each[where], label)
                tp, fp, _, fn = counts
                sums[f"{observer}{region} dice"] = np.array([ratio(2 * tp, 2 * tp + fp + fn), 1])
        sums |= {f"{observer}structure": structure.tally(each) for observer, each in masks.items()}
        reference = hashlib.sha256(np.packbits([case.label, case.region]).data).hexdigest()
        return cls(case.sample.id, case.sample.subject, reference, seconds, sums)


def stacked(tallies: list[Tally]) -> Sums:
    """The sums that every image has, with the image as first dimension."""
    keys = [key for key in tallies[0].sums if all(key in tally.sums for tally in tallies)]
    return {key: np.stack([tally.sums[key] for tally in tallies]) for key in keys}


def pooled(tallies: list[Tally]) -> Sums:
    return {key: values.sum(0) for key, values in stacked(tallies).items()}


def scores_of(sums: Sums, observer: str = "") -> Scores:
    scores = {}
    for region in REGIONS:
        dice = sums[f"{observer}{region} dice"]
        scores[region] = rates(sums[f"{observer}{region} counts"])
        if not observer:
            scores[region] |= areas(sums[f"{region} histogram"])
        scores[region]["mean_dice"] = ratio(dice[..., 0], dice[..., 1])
    scores["fov"] |= structure_scores(sums[f"{observer}structure"])
    return scores


def save_tallies(path: Path, tallies: list[Tally]) -> None:
    arrays = {f"{i}/{key}": v for i, tally in enumerate(tallies) for key, v in tally.sums.items()}
    images = json.dumps([vars(replace(tally, sums={})) for tally in tallies])
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, images=images, **arrays)
    write_bytes(path, buffer.getvalue())


def load_tallies(path: Path) -> list[Tally]:
    with np.load(path) as arrays:
        tallies = [Tally(**fields) for fields in json.loads(arrays["images"].item())]
        for name in arrays:
            index, _, key = name.partition("/")
            if key:
                tallies[int(index)].sums[key] = arrays[name]
    return tallies
