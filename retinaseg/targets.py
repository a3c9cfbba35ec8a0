"""What a network can be trained to find."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from retinaseg.errors import UserError

Kind = Literal["mask", "classes", "point", "grade"]

# A target names a folder of labels and a column of results.csv, where these mean something else.
TAKEN = {"file", "image", "images", "status", "reason", "probability", "overlay"}
TAKEN |= {"label", "labels", "mask", "masks", "fov", "report_mask", "report_photograph"}
TAKEN |= {"measures", "report", "notes"}


@dataclass(frozen=True)
class Target:
    """One thing to find in a photograph.

    Args:
        name: In lower-case letters, digits and underscores.
        kind: A mask; classes, one for each pixel; a point; or a grade, one class for the image.
        classes: Their names, for the kinds classes and grade.
    """

    name: str
    kind: Kind = "mask"
    classes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "classes", tuple(self.classes))
        names = (self.name, *self.classes)
        if self.name in TAKEN or not all(re.fullmatch(r"[a-z][a-z0-9_]*", each) for each in names):
            raise UserError(
                f"Name the target '{self.name}' and its classes in lower-case letters, digits and "
                f"underscores, and the target not as any of: {', '.join(sorted(TAKEN))}."
            )
        if self.name == "vessels" and self.kind != "mask":
            raise UserError("The target 'vessels' is a mask. Give the other one another name.")
        count, has_classes = len(self.classes), self.kind in ("classes", "grade")
        if count != len(set(self.classes)) or not (1 < count < 100 if has_classes else count == 0):
            wanted = "2 to 99 different" if has_classes else "no"
            raise UserError(f"The {self.kind} target '{self.name}' takes {wanted} classes.")

    @property
    def channels(self) -> int:
        """Of a network's output: one for each class, or one map."""
        return len(self.classes) or 1

    @property
    def is_map(self) -> bool:
        return self.kind in ("mask", "classes")


VESSELS = Target("vessels")
ARTERY_VEIN = Target("artery_vein", "classes", ("background", "artery", "vein"))
DISC = Target("disc")
DISC_CENTRE = Target("disc_centre", "point")
FOVEA = Target("fovea", "point")
# In a left eye the fovea lies right of the disc, so a mirror image has the other class.
EYE = Target("eye", "grade", ("left", "right"))
# A grader's verdict on the whole photograph, and whether its vessels can be made out.
OVERALL = Target("overall", "grade", ("bad", "good"))
CLARITY = Target("clarity", "grade", ("poor", "fair"))
PICTURE = Target("picture", "grade", ("fundus", "other", "ultra_wide", "negative", "swapped"))


def channel_count(targets: Sequence[Target]) -> int:
    return sum(target.channels for target in targets)


def channel_slices(targets: Sequence[Target]) -> dict[Target, slice]:
    """Where each target lies among a network's output channels."""
    ends = accumulate(target.channels for target in targets)
    return {t: slice(end - t.channels, end) for t, end in zip(targets, ends, strict=True)}
