"""What one photograph still lacks, judged from its record."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from retinaseg.cohort import pixel_size
from retinaseg.cohort.folder import PhotoRecord
from retinaseg.cohort.job import SAVED, SHOWN, Job
from retinaseg.cohort.listing import PhotoFile
from retinaseg.imaging.dicom import read_header
from retinaseg.imaging.fov import FieldOfView
from retinaseg.inference.findings import Findings
from retinaseg.inference.result import Segmentation
from retinaseg.targets import VESSELS

if TYPE_CHECKING:
    from retinaseg.anatomy.eye import Eye
    from retinaseg.measures.definitions import Measure

# These show the findings, so a correction has them drawn again.
DRAWN = {"overlay", "report_mask"}


@dataclass
class Work:
    """`kinds` of file and `measures` to make. Later stages fill in the rest.

    `found` is by target: first what was saved or given, then what networks add. `findings` holds
    the photograph, if it had to be read, until only its `backdrop` is needed. `segmented` is
    None unless the vessels' network ran.
    """

    job: Job
    photo: PhotoFile
    record: PhotoRecord
    kinds: set[str] = field(default_factory=set)
    measures: list[Measure] = field(default_factory=list)
    is_new: bool = True
    found: dict[str, Any] = field(default_factory=dict)
    findings: Findings | None = None
    segmented: Segmentation | None = None
    backdrop: np.ndarray | None = None

    @classmethod
    def lacking(cls, job: Job, photo: PhotoFile, record: PhotoRecord, is_new: bool) -> Work:
        """This brings `record` up to date with the sheet, the file's header and the saved files."""
        if photo.path:
            header = read_header(photo.path)
            own = {"file_size_um": header.pixel_size_um, "side": header.side, "doubt": header.doubt}
            kept = record.stated if photo.cells is None and record.cells else photo.stated
            record.stated = {key: value for key, value in own.items() if value} | kept
        record.files = job.folder.present_files(record)
        checksums = {
            k: job.folder.changed_checksum(record.files[k]) for k in SAVED if k in record.files
        }
        corrected = {kind: each for kind, each in checksums.items() if each is not None}
        is_redrawn, record.corrected = corrected != record.corrected, corrected
        # What was rejected before has only a blurred picture.
        work = cls(
            job, photo, record, job.kinds - set(() if is_new else record.files), is_new=is_new
        )
        work.kinds |= DRAWN & set(record.files) if is_redrawn else set()
        for each in job.measures if job.wants_measures(record) else ():
            reads_files = not each.reads_probability and set(each.needs) & {*SAVED.values()}
            is_current = record.measured.get(each.name) == each.fingerprint(work.options)
            work.measures += [] if is_current and not (is_redrawn and reads_files) else [each]
        return work

    @property
    def is_ok(self) -> bool:
        return self.record.status == "ok"

    @property
    def options(self) -> dict[str, Any]:
        """The Eye's. A row's own pixel size goes before the option, and that before the file's."""
        stated = self.record.stated
        size = stated.get("sheet_size_um", self.job.pixel_size_um or stated.get("file_size_um"))
        return {
            "pixel_size_um": size,
            "min_quality": self.job.min_quality,
            "side": stated.get("side"),
        }

    @property
    def needs(self) -> set[str]:
        """The findings behind its files and measures."""
        needs = {SHOWN.get(kind, kind) for kind in self.kinds}
        return needs.union(*(each.needs for each in self.measures))

    @property
    def needs_probability(self) -> bool:
        return "probability" in self.kinds or any(m.reads_probability for m in self.measures)

    @property
    def needs_segmenting(self) -> bool:
        is_lacking = VESSELS in self.job.targets and VESSELS.name not in self.found
        return self.needs_probability or is_lacking

    @cached_property
    def fov(self) -> FieldOfView:
        return (
            self.findings.photograph.fov
            if self.findings
            else FieldOfView.restored(self.record.fov or {})
        )

    @cached_property
    def eye(self) -> Eye:
        from retinaseg.anatomy.eye import Eye

        options, size, note = self.options, self.options["pixel_size_um"], ""
        if size is None:
            note = self.record.stated.get("doubt", "")
        elif not pixel_size.is_possible(size, self.fov.diameter):
            note = f"no micrometres: {pixel_size.implied(size, self.fov.diameter)}"
            options["pixel_size_um"] = None
        if self.measures:
            self.record.notes["pixel size"] = note
        return Eye(self.fov, self.found, **options)

    def ended(self, status: Any, reason: str) -> Work:
        """Its files stay, since they may hold a user's work, but it has no measures."""
        kept = self.record
        self.record = PhotoRecord(
            kept.image,
            status,
            reason,
            kept.sha256,
            kept.files,
            cells=kept.cells,
            stated=kept.stated,
            fov=kept.fov,
            found=kept.found,
            pixels=kept.pixels,
        )
        return self
