"""A photograph's way from its file to its outputs: decode, predict, measure and write."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from retinaseg.cohort.folder import PhotoRecord, output_name
from retinaseg.cohort.job import Job
from retinaseg.cohort.listing import PhotoFile
from retinaseg.cohort.pictures import overlay, preview
from retinaseg.cohort.screening import objection
from retinaseg.errors import UnreadableImage
from retinaseg.imaging.dicom import pixel_size_um
from retinaseg.imaging.files import read_image, sha256_of_file, write_image
from retinaseg.imaging.intensity import to_16_bits
from retinaseg.imaging.photograph import Photograph
from retinaseg.inference.findings import Findings, SavedMask
from retinaseg.inference.predictor import Predictor
from retinaseg.inference.result import Prepared, prepare
from retinaseg.targets import VESSELS

if TYPE_CHECKING:
    from retinaseg.measures.definitions import Measure


@dataclass
class Work:
    """What one photograph lacks: `kinds` of file and `measures`. Later stages fill in the rest."""

    photo: PhotoFile
    record: PhotoRecord
    kinds: set[str]
    measures: list["Measure"] = field(default_factory=list)
    findings: Findings = field(init=False)
    prepared: Prepared = field(init=False)

    @property
    def is_ok(self) -> bool:
        return self.record.status == "ok"


def decode(job: Job, photo: PhotoFile) -> Work | None:
    """None if nothing is missing. Only here can a photograph fail: by not being readable."""
    earlier = job.folder.record(photo.name)
    if earlier and earlier.status == "rejected":
        return None
    record = earlier if earlier and earlier.status == "ok" else PhotoRecord(photo.name, "ok")
    record.files = job.folder.intact_files(record)
    work = Work(photo, record, job.kinds - set(record.files))
    measures = job.measures if job.wants_measures(record) else []
    try:
        size = job.pixel_size_um or (pixel_size_um(photo.path) if measures else None)
        work.measures = [m for m in measures if record.measured.get(m.name) != m.fingerprint(size)]
        if record is earlier and not work.kinds and not work.measures:
            return None
        pixels, record.sha256 = read_image(photo.path), sha256_of_file(photo.path)
    except (UnreadableImage, OSError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        work.record = PhotoRecord(photo.name, "failed", reason, record.sha256, record.files)
        return work
    work.findings = Findings(Photograph.of(pixels), size)
    return work


def predict(job: Job, batch: Sequence[Work], predictor: Predictor) -> None:
    """Add the findings: from the saved mask where that is enough, else from the network."""
    waiting = [work for work in batch if work.is_ok and not _take_saved_mask(job, work)]
    for work in waiting:
        work.prepared = prepare(work.findings.photograph, predictor.settings)
    for work, found in zip(waiting, predictor.run([w.prepared for w in waiting]), strict=True):
        work.findings.found.update(found)
        vessels = work.findings[VESSELS.name] if VESSELS in job.targets else None
        if reason := objection(work.prepared, vessels):
            work.record.status, work.record.reason = "rejected", reason


def _take_saved_mask(job: Job, work: Work) -> bool:
    suffices = all(m.reads_masks_only and m.needs == (VESSELS.name,) for m in work.measures)
    if work.kinds or not suffices or "mask" not in work.record.files:
        return False
    try:
        pixels = read_image(job.folder.path / work.record.files["mask"][0])
    except UnreadableImage:
        work.kinds.add("mask")
        return False
    work.findings.found[VESSELS.name] = SavedMask(pixels[..., 0] > 127)
    return True


def measure(work: Work) -> None:
    for each in work.measures if work.is_ok else ():
        work.record.measures |= each.of(work.findings)
        work.record.measured[each.name] = each.fingerprint(work.findings.pixel_size_um)


def write(job: Job, work: Work) -> None:
    """The files, and then the record that vouches for them."""
    images = _images(job, work) if work.is_ok else {}
    for kind in sorted(work.kinds & set(images)):
        name = output_name(kind, work.photo.stem)
        work.record.files[kind] = (name, write_image(job.folder.path / name, images[kind]))
    job.folder.save(work.record)


def _images(job: Job, work: Work) -> dict[str, np.ndarray]:
    images = {
        target.name: getattr(work.findings[target.name], "classes" if target.classes else "mask")
        for target in job.targets
        if target.name in work.kinds
    }
    if not (kinds := work.kinds - set(images)):
        return images
    vessels = work.findings[VESSELS.name]
    images["mask"] = vessels.mask
    if "probability" in kinds:
        images["probability"] = to_16_bits(vessels.probability)
    if kinds - {"mask", "probability"}:
        photograph, share = preview(work.prepared, vessels.mask)
        images |= {"report_photograph": photograph, "report_mask": share > 127}
        images["overlay"] = overlay(photograph, share)
    return images
