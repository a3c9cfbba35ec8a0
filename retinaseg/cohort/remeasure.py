"""Measure a results folder again from its own files, without a network or the photographs."""

from dataclasses import replace
from pathlib import Path

from retinaseg.cohort import stages
from retinaseg.cohort.folder import MEASURE_OPTIONS, PhotoRecord, ResultsFolder
from retinaseg.cohort.job import Job
from retinaseg.cohort.listing import PhotoFile
from retinaseg.cohort.pixel_size import check_one_size
from retinaseg.cohort.summaries import Summary, finish, protect_summaries
from retinaseg.errors import UserError
from retinaseg.imaging.fov import FieldOfView
from retinaseg.targets import Target
from retinaseg.threads import in_order, worker_count

NOT_SAVED = "some measures need files that were not saved: run `predict` on this folder again"


def remeasure(path: Path, overwrite: bool = False, **options: float | None) -> Summary:
    """`options` replace the folder's `MEASURE_OPTIONS`."""
    folder = ResultsFolder(path)
    method, records = folder.method(), sorted(folder.records(), key=lambda record: record.image)
    if any(record.status == "ok" and not record.fov for record in records):
        raise UserError(
            f"{path} does not hold its fields of view. Run `retinaseg predict PHOTOS --out {path}` "
            "with its own weights, which measures corrected masks too."
        )
    method |= {name: value for name, value in options.items() if value is not None}
    targets = [Target(**target) for target in method["targets"]]
    chosen = {name: method.get(name) for name in MEASURE_OPTIONS}
    job = Job.asked(path, targets, "measures", **chosen, overwrite=overwrite)
    job = replace(job, has_own_masks="masks" in method)
    sized = (r for r in records if r.status == "ok" and "sheet_size_um" not in r.stated)
    fovs = {record.image: FieldOfView.restored(record.fov or {}) for record in sized}
    if (size := options.get("pixel_size_um")) and fovs:
        sides = {name: max(fov.shape) for name, fov in fovs.items()}
        check_one_size(size, next(iter(fovs.values())).diameter, sides)
    protect_summaries(job)
    folder.save_method(method)
    photos = [PhotoFile(None, record.image, "") for record in records]
    processed = [*in_order(lambda record: _again(job, record), records, worker_count())]
    return finish(job, photos, processed)


def _again(job: Job, record: PhotoRecord) -> str | None:
    can_be = record.fov and record.has_results
    if not can_be or not (work := stages.decode(job, PhotoFile(None, record.image, ""))):
        return None
    lost = [m for m in work.measures if m.reads_probability or not {*m.needs} <= {*work.found}]
    for each in (each for each in lost if work.is_ok and not each.reads_probability):
        work.record.measures |= dict.fromkeys(column.name for column in each.columns)
        work.record.measured[each.name], work.record.notes[each.name] = [], NOT_SAVED
    work.measures = [each for each in work.measures if each not in lost]
    if "vessels" not in work.found:
        work.kinds.clear()
    if stages.BACKDROP not in work.record.files and "overlay" in work.kinds:
        work.kinds.remove("overlay")
        work.record.notes["overlay"] = "the overlay does not show the correction"
    stages.measure(work)
    stages.write(work)
    return record.image
