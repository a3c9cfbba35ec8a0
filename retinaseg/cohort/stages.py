"""A photograph's way from its file to its outputs: decode, predict, measure and write."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

import numpy as np

from retinaseg.cohort.folder import PhotoRecord, output_name
from retinaseg.cohort.job import Job
from retinaseg.cohort.listing import PhotoFile
from retinaseg.cohort.pictures import overlay, preview
from retinaseg.cohort.screening import objection
from retinaseg.errors import UnreadableImage
from retinaseg.imaging.dicom import pixel_size_um
from retinaseg.imaging.files import encode_image, sha256_of_file
from retinaseg.imaging.intensity import to_16_bits
from retinaseg.imaging.masks import brightest_channel, marked, shows_a_picture
from retinaseg.imaging.photograph import Photograph
from retinaseg.imaging.reading import read_image
from retinaseg.inference.findings import Findings, SavedMask
from retinaseg.inference.predictor import Predictor
from retinaseg.inference.result import Prepared, prepare
from retinaseg.targets import VESSELS

if TYPE_CHECKING:
    from retinaseg.measures.definitions import Measure

PICTURES = {"overlay", "report_photograph", "report_mask"}


@dataclass
class Work:
    """What one photograph lacks: `kinds` of file and `measures`. Later stages fill in the rest."""

    photo: PhotoFile
    record: PhotoRecord
    kinds: set[str]
    measures: list["Measure"] = field(default_factory=list)
    pixel_size_um: float | None = None
    saved_mask: SavedMask | None = None
    findings: Findings = field(init=False)
    prepared: Prepared = field(init=False)

    @property
    def is_ok(self) -> bool:
        return self.record.status == "ok"

    @property
    def needs_network(self) -> bool:
        from_mask = all(m.reads_masks_only and m.needs == (VESSELS.name,) for m in self.measures)
        return not (self.saved_mask and from_mask and self.kinds <= PICTURES)

    def failed(self, reason: str) -> "Work":
        """Its files stay, since they may hold a user's work, but it has no measures."""
        kept = self.record
        self.record = PhotoRecord(kept.image, "failed", reason, kept.sha256, kept.files)
        return self


def decode(job: Job, photo: PhotoFile) -> Work | None:
    """None if nothing is missing. A photograph that cannot be read fails here."""
    earlier = job.folder.record(photo.name)
    if earlier and earlier.status == "rejected":
        return None
    record = replace(earlier, status="ok", reason="") if earlier else PhotoRecord(photo.name, "ok")
    try:
        work = _lacking(job, photo, record)
        was_done = earlier and (earlier.status, earlier.corrected) == ("ok", record.corrected)
        if was_done and not work.kinds and not work.measures:
            return None
        pixels, record.sha256 = read_image(photo.path), sha256_of_file(photo.path)
    except (UnreadableImage, OSError) as error:
        return Work(photo, record, set()).failed(getattr(error, "strerror", None) or str(error))
    work.findings = Findings(Photograph.of(pixels), work.pixel_size_um)
    return work


def _lacking(job: Job, photo: PhotoFile, record: PhotoRecord) -> Work:
    record.files = job.folder.present_files(record)
    work = Work(photo, record, job.kinds - set(record.files))
    mask = record.files.get("mask")
    corrected = job.folder.changed_checksum(mask) if mask else None
    is_redrawn, record.corrected = corrected != record.corrected, corrected
    if is_redrawn:
        work.kinds |= PICTURES & set(record.files)
    if job.wants_measures(record):
        size, note = (job.pixel_size_um, "") if job.pixel_size_um else pixel_size_um(photo.path)
        work.pixel_size_um, record.notes = size, {"pixel size": note} if note else {}
        work.measures = [
            each
            for each in job.measures
            if record.measured.get(each.name) != each.fingerprint(size)
            or (is_redrawn and each.reads_masks_only)
        ]
    return work


def predict(job: Job, batch: Sequence[Work], predictor: Predictor) -> None:
    """Add the findings: from the saved mask where that is enough, else from the network."""
    for work in batch:
        if work.is_ok and "mask" in work.record.files:
            _read_saved_mask(job, work)
        if work.is_ok and (work.needs_network or work.kinds & PICTURES):
            work.prepared = prepare(work.findings.photograph, predictor.settings)
    waiting = [work for work in batch if work.is_ok and work.needs_network]
    for work, found in zip(waiting, predictor.run([w.prepared for w in waiting]), strict=True):
        work.findings.found.update(found)
        vessels = work.findings[VESSELS.name] if VESSELS in job.targets else None
        # What has outputs was let through before, and may have been worked on since.
        is_new = not work.record.files
        if is_new and (reason := objection(work.findings.photograph, work.prepared, vessels)):
            work.record = PhotoRecord(work.photo.name, "rejected", reason, work.record.sha256)


def _read_saved_mask(job: Job, work: Work) -> None:
    name = work.record.files["mask"][0]
    try:
        level = brightest_channel(read_image(job.folder.path / name))
        if level.shape != work.findings.photograph.fov.shape or shows_a_picture(level):
            raise UnreadableImage("it is no longer a plain mask of the photograph's size")
    except UnreadableImage as error:
        work.failed(f"{name} was changed: {error}. Mend it, or delete it to have it made again")
        return
    work.saved_mask = SavedMask(marked(level) & work.findings.photograph.fov.mask())


def measure(work: Work) -> None:
    """A saved mask, which a user may have corrected, goes before the network's."""
    for each in work.measures if work.is_ok else ():
        findings = work.findings
        if work.saved_mask and each.reads_masks_only:
            findings = replace(findings, found=findings.found | {VESSELS.name: work.saved_mask})
        work.record.measures |= each.of(findings)
        work.record.measured[each.name] = each.fingerprint(findings.pixel_size_um)


def write(job: Job, work: Work) -> None:
    """The files, and then the record that vouches for them."""
    images, files = _images(job, work) if work.is_ok else {}, work.record.files
    for kind in sorted(work.kinds & set(images)):
        name = files[kind][0] if kind in files else output_name(kind, work.photo.stem)
        content = encode_image(PurePosixPath(name).suffix, images[kind])
        try:
            if job.overwrite or not job.folder.would_lose(name, content, files.get(kind)):
                files[kind] = job.folder.write(name, content)
            elif kind not in files:
                work.failed(f"{name} is there, and is not from this folder's runs. Move it away")
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            work.failed(f"another file or folder is in the way of {name}. Rename the photograph")
    job.folder.save(work.record)


def _images(job: Job, work: Work) -> dict[str, np.ndarray]:
    images = {
        target.name: getattr(work.findings[target.name], "classes" if target.classes else "mask")
        for target in job.targets
        if target.name in work.kinds
    }
    if not (kinds := work.kinds - set(images)):
        return images
    vessels = work.saved_mask or work.findings[VESSELS.name]
    images["mask"] = vessels.mask
    if "probability" in kinds:
        images["probability"] = to_16_bits(work.findings[VESSELS.name].probability)
    if kinds & PICTURES:
        photograph, share = preview(work.prepared, vessels.mask)
        images |= {"report_photograph": photograph, "report_mask": share > 127}
        images["overlay"] = overlay(photograph, share)
    return images
