"""What is asked of a cohort, and how much of it each photograph still lacks."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from retinaseg.cohort.folder import FILES, PhotoRecord, ResultsFolder
from retinaseg.cohort.listing import PhotoFile
from retinaseg.errors import UserError
from retinaseg.targets import ARTERY_VEIN, DISC, VESSELS, Target

if TYPE_CHECKING:
    from retinaseg.measures.definitions import Measure

Output = Literal["mask", "probability", "overlay", "artery_vein", "disc", "measures", "report"]
DEFAULT_OUTPUTS: list[Output] = [each for each in get_args(Output) if each != "probability"]
# The files that hold a finding whole, and can stand in for it.
SAVED = {"mask": VESSELS.name, "artery_vein": ARTERY_VEIN.name, "disc": DISC.name}
# The finding that each other kind of file needs.
SHOWN = dict.fromkeys(FILES, VESSELS.name) | SAVED


@dataclass(frozen=True)
class Job:
    """What to make of each photograph, and where. `has_own_masks` if the user gives the vessels."""

    folder: ResultsFolder
    targets: Sequence[Target]
    outputs: frozenset[Output]
    pixel_size_um: float | None = None
    min_quality: float | None = None
    accept_all: bool = False
    overwrite: bool = False
    has_own_masks: bool = False

    def __post_init__(self) -> None:
        if unknown := sorted(map(str, self.outputs - set(get_args(Output)))):
            choices = ", ".join(get_args(Output))
            raise UserError(f"There is no output '{unknown[0]}'. Choose from {choices}.")
        if self.pixel_size_um is not None and not 0 < self.pixel_size_um < math.inf:
            raise UserError(f"The pixel size must be above 0, not {self.pixel_size_um}.")
        if self.min_quality is not None and not 0 <= self.min_quality <= 1:
            raise UserError(f"The least quality must be from 0 to 1, not {self.min_quality}.")

    @classmethod
    def asked(
        cls,
        out: Path,
        targets: Sequence[Target],
        save: Iterable[Output] | Output | None = None,
        pixel_size_um: float | None = None,
        **options: Any,
    ) -> Job:
        """From a user's options."""
        given = DEFAULT_OUTPUTS if save is None else save
        outputs: frozenset[Any] = frozenset([given] if isinstance(given, str) else given)
        size = pixel_size_um and float(pixel_size_um)
        return cls(ResultsFolder(out.expanduser()), targets, outputs, size, **options)

    @cached_property
    def measures(self) -> list[Measure]:
        # Imported here: masks alone need not wait for SciPy and scikit-image.
        from retinaseg.measures.catalogue import measures_for

        measures = measures_for(self.targets)
        return [each for each in measures if not (self.has_own_masks and each.reads_probability)]

    @cached_property
    def other_maps(self) -> list[str]:
        return [t.name for t in self.targets if t.is_map and t.name not in SAVED.values()]

    @cached_property
    def kinds(self) -> set[str]:
        """Of file. A report's two pictures are named after it, and other maps come with `mask`."""
        names = {target.name for target in self.targets}
        asked = {
            kind for kind in FILES if kind in self.outputs or kind.partition("_")[0] in self.outputs
        }
        others = set(self.other_maps) if "mask" in self.outputs else set()
        return {kind for kind in asked if SHOWN[kind] in names} | others

    def wants_measures(self, record: PhotoRecord) -> bool:
        """A row that has measures keeps them up to date, asked for or not."""
        return "measures" in self.outputs or bool(record.measured)

    def forget_changed(self, photos: list[PhotoFile]) -> None:
        """Make sure that every record left is of the file that is there now."""
        changed = []
        for photo in photos:
            record = self.folder.record(photo.name)
            if record and record.sha256 and _now_differs(photo, record.sha256):
                changed.append(record)
        names = [record.image for record in changed if record.has_results]
        if names and not self.overwrite:
            raise UserError(
                f"{self.folder.path} holds results for other images of the same name "
                f"({len(names)}, such as {', '.join(names[:5])}). "
                "Give another --out, or add --overwrite to redo those."
            )
        self.folder.discard(changed)


def _now_differs(photo: PhotoFile, sha256: str) -> bool:
    try:
        return bool(photo.path and photo.path.is_file()) and photo.sha256() != sha256
    except OSError:  # That is for the photograph's own row to say.
        return False
