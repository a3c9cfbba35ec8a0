"""A photograph's way from its file to its outputs: decode, predict, measure and write."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

import numpy as np

from retinaseg.cohort import pictures
from retinaseg.cohort.folder import PhotoRecord, output_name
from retinaseg.cohort.job import SAVED, Job
from retinaseg.cohort.listing import PhotoFile
from retinaseg.cohort.saved import as_stored, read_saved
from retinaseg.cohort.screening import objection
from retinaseg.cohort.work import DRAWN, Work
from retinaseg.errors import UnreadableImage
from retinaseg.imaging.files import encode_image
from retinaseg.imaging.intensity import to_16_bits
from retinaseg.imaging.photograph import Photograph
from retinaseg.imaging.reading import read_image
from retinaseg.inference.findings import Findings
from retinaseg.targets import ARTERY_VEIN, PICTURE, VESSELS

if TYPE_CHECKING:
    from retinaseg.team import Finder

BACKDROP = "report_photograph"
WITH_BACKDROP = {BACKDROP, "overlay"}


def decode(job: Job, photo: PhotoFile) -> Work | None:
    """None if nothing is missing. A photograph that cannot be read fails here."""
    earlier = job.folder.record(photo.name) or PhotoRecord(photo.name, "failed")
    cells = earlier.cells if photo.cells is None else photo.cells
    record = replace(earlier, status="ok", reason="", cells=cells, notes=dict(earlier.notes))
    if earlier.status == "rejected" and not job.accept_all:
        if cells != earlier.cells:
            job.folder.save(replace(earlier, cells=cells))
        return None
    try:
        work = Work.lacking(job, photo, record, is_new=not earlier.has_results)
        if not (work.kinds or work.measures):
            return None if record == earlier else work
        if photo.path:
            photograph, record.sha256 = Photograph.of(photo.path), photo.sha256()
            work.findings = Findings(photograph, work.found)
            record.fov = work.fov.stored()
            record.pixels = hashlib.sha256(photograph.decoded[::3].tobytes()).hexdigest()[:32]
        work.found |= read_saved(work)
    except (UnreadableImage, OSError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        return Work(job, photo, record).ended("failed", reason)
    return work


def predict(batch: Sequence[Work], finder: Finder) -> None:
    """Add the findings that were not saved. First those that decide whether to go on."""
    read = [(work, work.findings) for work in batch if work.is_ok and work.findings]
    segmenting = [
        (work, work.found.pop(VESSELS.name, None)) for work, _ in read if work.needs_segmenting
    ]
    finder.add([(work.findings, [VESSELS.name]) for work, _ in segmenting if work.findings])
    for work, saved in segmenting:
        work.segmented = work.found[VESSELS.name]
        work.found[VESSELS.name] = saved or work.segmented
    # What has outputs was let through before, and may have been worked on since.
    screened = [
        (work, findings) for work, findings in read if work.is_new and not work.job.accept_all
    ]
    finder.add([(findings, [PICTURE.name]) for work, findings in screened if work.segmented])
    for work, findings in screened:
        if reason := objection(findings, work.segmented):
            work.ended("rejected", reason).kinds &= {BACKDROP}
    finder.add([(findings, work.needs) for work, findings in read if work.is_ok])


def keep_only_backdrop(work: Work) -> None:
    """A large frame's masks need the room that the photograph took."""
    if work.findings and work.kinds & WITH_BACKDROP:
        work.backdrop = pictures.backdrop(work.findings.photograph, work.is_ok)
    work.findings = None


def measure(work: Work) -> None:
    """A saved mask, which a user may have corrected, goes before the network's."""
    if not work.is_ok:
        return
    record, found = work.record, work.found
    record.found = record.found | as_stored(found, work.job.targets)
    if ARTERY_VEIN.name in found and VESSELS.name in found:
        found[ARTERY_VEIN.name] = found[ARTERY_VEIN.name].fitted_to(found[VESSELS.name].mask)
    for each in work.measures:
        eye = work.eye
        if each.reads_probability:
            eye = replace(eye, found={VESSELS.name: work.segmented})
        values, record.notes[each.name] = each.of(eye)
        record.measures |= values
        record.measured[each.name] = each.fingerprint(work.options)


def write(work: Work) -> None:
    """The files, and then the record that vouches for them."""
    job, files = work.job, work.record.files
    images = _images(work) if work.record.status != "failed" else {}
    for kind in sorted(work.kinds & set(images)):
        name = files[kind][0] if kind in files else output_name(kind, work.photo.stem)
        content = encode_image(PurePosixPath(name).suffix, images[kind])
        try:
            if job.overwrite or not job.folder.would_lose(name, content, files.get(kind)):
                files[kind] = job.folder.write(name, content)
            elif kind not in files:
                work.ended(
                    "failed", f"{name} is there, and is not from this folder's runs. Move it away"
                )
        except FileExistsError, NotADirectoryError, IsADirectoryError:
            work.ended(
                "failed", f"another file or folder is in the way of {name}. Rename the photograph"
            )
    job.folder.save(work.record)


def _images(work: Work) -> dict[str, np.ndarray]:
    images = {}
    for kind in work.kinds - DRAWN - {BACKDROP, "probability"}:
        finding = work.found[SAVED.get(kind, kind)]
        plain = finding.classes if hasattr(finding, "classes") else finding.mask
        images[kind] = finding.picture() if kind == ARTERY_VEIN.name else plain
    if "probability" in work.kinds and work.segmented:
        images["probability"] = to_16_bits(work.segmented.probability)
    if work.kinds & WITH_BACKDROP:
        images[BACKDROP] = _backdrop(work)
    if work.kinds & DRAWN:
        images["report_mask"] = layers = pictures.layers(work.eye)
        work.record.drawing = pictures.drawing(work.eye, work.record.measures)
        if "overlay" in work.kinds:
            images["overlay"] = pictures.overlay(images[BACKDROP], layers, work.record.drawing)
    return images


def _backdrop(work: Work) -> np.ndarray:
    if work.backdrop is not None:
        return work.backdrop
    return read_image(work.job.folder.path / work.record.files[BACKDROP][0])
