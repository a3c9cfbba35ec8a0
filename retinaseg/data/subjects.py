"""Which of a user's images must stay on one side of a split."""

import re
from dataclasses import replace

from retinaseg.data.labels import read_photograph
from retinaseg.data.samples import Sample
from retinaseg.imaging.likeness import LEAST_AGREEMENT, Gallery, Likeness
from retinaseg.threads import in_threads

# As in 12_left, image_07l, "star 01_osc" and 31_r2.
SIDE = re.compile(r"(?:[ _.-]|(?<=\d))(?:left|right|o[ds]c?|[lr])[ _-]?\d?$")


def person(name: str) -> str:
    """A lower-case name without the eye that it ends in."""
    return SIDE.sub("", name)


def with_copies_joined(samples: list[Sample]) -> list[Sample]:
    """Subjects that share a photograph, even a resized or compressed one, become one subject."""
    # Imported here: `predict` need not wait for SciPy.
    from scipy.cluster.hierarchy import DisjointSet

    looks = in_threads(lambda s: Likeness.of(read_photograph(s.image)), samples)
    gallery = Gallery(each.signature() for each in looks)
    subjects = DisjointSet(sample.subject for sample in samples)
    for sample, look in zip(samples, looks, strict=True):
        for index in (gallery.agreement(look) > LEAST_AGREEMENT).nonzero()[0]:
            subjects.merge(sample.subject, samples[index].subject)
    return [replace(sample, subject=subjects[sample.subject]) for sample in samples]
