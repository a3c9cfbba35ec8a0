"""One image as sums, for each target, region and observer."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from retinaseg.data.labels import labelled_region, read_mask
from retinaseg.data.samples import Case
from retinaseg.evaluation.structure import Reference
from retinaseg.evaluation.sums import ClassSums, MaskSums, PointSums, Sums, total
from retinaseg.targets import VESSELS, Target

Region = Literal["fov", "frame"]
REGIONS: tuple[Region, ...] = ("fov", "frame")
Observer = Literal["result", "second"]


class Place(NamedTuple):
    target: Target
    region: Region = "fov"
    observer: Observer = "result"


def main_sums(case: Case, found: Mapping[str, Any]) -> dict[Place, Sums]:
    """Each labelled target's result: a map's inside the FOV, and the others' on the frame."""
    sums: dict[Place, Sums] = {}
    for target, label in case.labels.items():
        finding, where = found[target.name], labelled_region(label, case.region, target)
        place = Place(target, "fov" if target.is_map else "frame")
        match target.kind:
            case "mask":
                planes = (label, finding.mask, finding.probability)
                sums[place] = MaskSums.of(*(plane[where] for plane in planes))
            case "classes":
                # A crossing is both an artery and a vein, in a result as in a label.
                where = where & (finding.classes < target.channels)
                sums[place] = ClassSums.of(label[where], finding.classes[where], target.channels)
            case "grade":
                sums[place] = ClassSums.of_grade(label, finding.probabilities)
            case "point":
                sums[place] = PointSums.of(label, finding.position, case.photograph.fov.diameter)
    return sums


def _all_sums(case: Case, found: Mapping[str, Any]) -> dict[Place, Sums]:
    """A mask also has the frame and the second observer, and the vessels their structure."""
    sums: dict[Place, Any] = main_sums(case, found)
    for target, label in case.labels.items():
        if target.kind != "mask":
            continue
        masks: dict[Observer, np.ndarray] = {"result": found[target.name].mask}
        probability = found[target.name].probability
        sums[Place(target, "frame")] = MaskSums.of(label, masks["result"], probability)
        if path := case.sample.second.get(target.name):
            masks["second"] = second = read_mask(path, label.shape)
            inside = MaskSums.of(label[case.region], second[case.region])
            sums[Place(target, "fov", "second")] = inside
            sums[Place(target, "frame", "second")] = MaskSums.of(label, second)
        if target == VESSELS:
            reference = Reference(case)
            for observer, mask in masks.items():
                place = Place(target, "fov", observer)
                sums[place] = replace(sums[place], structure=reference.tally(mask))
    return sums


@dataclass(frozen=True)
class Tally:
    """`reference` hashes the vessels' label and the FOV. `file` is the photograph's name."""

    id: str
    subject: str
    reference: str
    seconds: float | None
    sums: dict[Place, Sums]
    file: str | None = None

    @classmethod
    def of(cls, case: Case, found: Mapping[str, Any], seconds: float | None = None) -> Tally:
        planes = [case.labels.get(VESSELS, case.region), case.region]
        reference = hashlib.sha256(np.packbits(planes).data).hexdigest()
        sample, sums = case.sample, _all_sums(case, found)
        return cls(sample.id, sample.subject, reference, seconds, sums, sample.image.name)


def pooled(images: Sequence[Mapping[Place, Sums]]) -> dict[Place, Any]:
    """Over the images that have each target. A second observer must have drawn all of those."""
    sums = {}
    for place in dict.fromkeys(place for image in images for place in image):
        labelled = [image for image in images if place._replace(observer="result") in image]
        if all(place in image for image in labelled):
            sums[place] = total([image[place] for image in labelled])
    return sums
