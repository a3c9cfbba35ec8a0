"""A folder's tables and report, written again without losing what a user did to them."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from retinaseg.cohort.documents import DOCUMENTS, write_documents
from retinaseg.cohort.folder import RECORDS, REPORT, REVIEW, TABLE, PhotoRecord
from retinaseg.cohort.job import Job
from retinaseg.cohort.listing import PhotoFile
from retinaseg.cohort.report import is_a_report, write_report
from retinaseg.cohort.results_csv import (
    Table,
    first_edit,
    image_cell,
    read_results,
    results_table,
    write_results,
)
from retinaseg.cohort.review import read_review
from retinaseg.errors import UserError
from retinaseg.imaging.files import read_json, write_bytes
from retinaseg.ownership import refuse_to_replace

if TYPE_CHECKING:
    from retinaseg.measures.definitions import Measure


@dataclass(frozen=True)
class Summary:
    """`records` are of the input's images, and `processed` names those that needed work."""

    records: list[PhotoRecord]
    processed: set[str]
    earlier_rows: int
    table: Path
    report: Path | None


def _measures(job: Job, records: list[PhotoRecord]) -> list[Measure]:
    return job.measures if any(record.measured for record in records) else []


def _records(job: Job) -> list[PhotoRecord]:
    return sorted(job.folder.records(), key=lambda record: record.image)


def _added_path(job: Job) -> Path:
    return job.folder.path / RECORDS / "added"


def _refuse_changed(job: Job, names: Iterable[str]) -> None:
    paths = (job.folder.path / name for name in names if not job.overwrite)
    refuse_to_replace(filter(job.folder.ledger.is_changed, paths))


def protect_summaries(job: Job) -> None:
    """Before any record changes: set a user's columns aside, and refuse to lose anything else."""
    if "report" in job.outputs and _is_users_report(job) and not job.overwrite:
        refuse_to_replace([job.folder.path / REPORT])
    _refuse_changed(job, DOCUMENTS)
    path = job.folder.path / TABLE
    if not job.folder.ledger.is_changed(path):
        return
    records = _records(job)
    written = results_table(records, job.other_maps, _measures(job, records))
    try:
        found = read_results(path)
        added = {name: cells for name, cells in found.items() if name not in written}
        loss = first_edit(found, written)
    except ValueError as error:
        added, loss = read_json(_added_path(job)), str(error)
    if loss and not job.overwrite:
        raise UserError(
            f"{path} was changed in a way that cannot be kept: {loss}. Only added columns can. "
            "Rename it, or add --overwrite."
        )
    write_bytes(_added_path(job), json.dumps(added).encode())
    job.folder.ledger.note(path)


def _is_users_report(job: Job) -> bool:
    path, ledger = job.folder.path / REPORT, job.folder.ledger
    return ledger.is_changed(path) and (ledger.lists(path) or not is_a_report(path))


def finish(job: Job, photos: Sequence[PhotoFile], processed: Iterable[str | None]) -> Summary:
    """Write the tables and the report, of every record in the folder."""
    folder, records = job.folder, _records(job)
    measures, report = _measures(job, records), folder.path / REPORT
    # They may have been edited while the photographs were worked on.
    _refuse_changed(job, [*DOCUMENTS, *[TABLE] * folder.ledger.lists(folder.path / TABLE)])
    table = _with_users_columns(job, results_table(records, job.other_maps, measures), records)
    write_results(folder.path / TABLE, table)
    folder.ledger.note(folder.path / TABLE)
    if measures:
        write_documents(folder.path, records, measures, [*table], folder.method())
        folder.ledger.note(*(folder.path / name for name in DOCUMENTS))
    is_users, is_asked = _is_users_report(job), "report" in job.outputs
    has_report = is_asked and job.overwrite if is_users else is_asked or report.exists()
    if has_report:
        write_report(report, records, measures, table, folder.method())
        folder.ledger.note(report)
    names = {photo.name for photo in photos}
    current = [record for record in records if record.image in names]
    done, earlier = set(filter(None, processed)), len(records) - len(current)
    return Summary(current, done, earlier, folder.path / TABLE, report if has_report else None)


def _with_users_columns(job: Job, own: Table, records: list[PhotoRecord]) -> Table:
    added: Table = read_json(_added_path(job))
    if clashes := [name for name in added if name in own and not job.overwrite]:
        raise UserError(
            f"{job.folder.path / TABLE} now needs the column {clashes[0]}. Rename yours."
        )
    if (review := job.folder.path / REVIEW).exists():
        for name, cells in read_review(review, {image_cell(r.image) for r in records}).items():
            added[name] = added.get(name, {}) | cells
        write_bytes(_added_path(job), json.dumps(added).encode())
    return own | {name: added[name] for name in added if name not in own}
