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
from retinaseg.imaging.files import sha256_of_file
from retinaseg.targets import VESSELS, Target

if TYPE_CHECKING:
    from retinaseg.measures.definitions import Measure

Output = Literal["mask", "probability", "overlay", "measures", "report"]
DEFAULT_OUTPUTS: list[Output] = ["mask", "overlay", "measures", "report"]


@dataclass(frozen=True)
class Job:
    """What to make of each photograph, and where."""

    folder: ResultsFolder
    targets: Sequence[Target]
    outputs: frozenset[Output]
    pixel_size_um: float | None = None
    overwrite: bool = False

    @classmethod
    def asked(
        cls,
        out: Path,
        targets: Sequence[Target],
        save: Iterable[Output] | Output | None,
        pixel_size_um: float | None,
        overwrite: bool,
    ) -> "Job":
        """From a user's options."""
        given = DEFAULT_OUTPUTS if save is None else save
        outputs: frozenset[Any] = frozenset([given] if isinstance(given, str) else given)
        if unknown := sorted(map(str, outputs - set(get_args(Output)))):
            choices = ", ".join(get_args(Output))
            raise UserError(f"There is no output '{unknown[0]}'. Choose from {choices}.")
        if pixel_size_um is not None and not 0 < pixel_size_um < math.inf:
            raise UserError(f"The pixel size must be above 0, not {pixel_size_um}.")
        size = pixel_size_um and float(pixel_size_um)
        return cls(ResultsFolder(out.expanduser()), targets, outputs, size, overwrite)

    @cached_property
    def measures(self) -> list["Measure"]:
        # Imported here: masks alone need not wait for SciPy and scikit-image.
        from retinaseg.measures.catalogue import measures_for

        return measures_for(self.targets)

    @cached_property
    def other_maps(self) -> list[str]:
        return [target.name for target in self.targets if target.is_map and target != VESSELS]

    @cached_property
    def kinds(self) -> set[str]:
        """Of file. A report's two pictures are named after it, and other maps come with `mask`."""
        kinds = {kind for kind in FILES if kind.partition("_")[0] in self.outputs}
        others = set(self.other_maps) if "mask" in self.outputs else set()
        return kinds | others if VESSELS in self.targets else others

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
        names = [record.image for record in changed if record.status == "ok" or record.files]
        if names and not self.overwrite:
            raise UserError(
                f"{self.folder.path} holds results for other images of the same name "
                f"({len(names)}, such as {', '.join(names[:5])}). "
                "Give another --out, or add --overwrite to redo those."
            )
        self.folder.discard(changed)


def _now_differs(photo: PhotoFile, sha256: str) -> bool:
    try:
        return photo.path.is_file() and sha256_of_file(photo.path) != sha256
    except OSError:  # That is for the photograph's own row to say.
        return False
