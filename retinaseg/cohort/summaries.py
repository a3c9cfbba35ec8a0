"""A folder's table and report, written again without losing what a user did to them."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from retinaseg.cohort.folder import RECORDS, REPORT, TABLE, PhotoRecord
from retinaseg.cohort.job import Job
from retinaseg.cohort.report import is_a_report, write_report
from retinaseg.cohort.results_csv import (
    Table,
    first_edit,
    read_results,
    results_table,
    write_results,
)
from retinaseg.errors import UserError
from retinaseg.imaging.files import write_bytes
from retinaseg.ownership import refuse_to_replace

if TYPE_CHECKING:
    from retinaseg.measures.definitions import Column


def _columns(job: Job, records: list[PhotoRecord]) -> list["Column"]:
    measures = job.measures if any(record.measured for record in records) else []
    return [column for measure in measures for column in measure.columns]


def _added_path(job: Job) -> Path:
    return job.folder.path / RECORDS / "added"


def _read_added(job: Job) -> Table:
    return json.loads(_added_path(job).read_bytes()) if _added_path(job).exists() else {}


def protect_summaries(job: Job) -> None:
    """Before any record changes: set a user's columns aside, and refuse to lose anything else."""
    if "report" in job.outputs and _is_users_report(job) and not job.overwrite:
        refuse_to_replace([job.folder.path / REPORT])
    path = job.folder.path / TABLE
    if not job.folder.ledger.is_changed(path):
        return
    records = list(job.folder.records())
    written = results_table(records, job.other_maps, _columns(job, records))
    try:
        found = read_results(path)
        added = {name: cells for name, cells in found.items() if name not in written}
        loss = first_edit(found, written)
    except ValueError as error:
        added, loss = _read_added(job), str(error)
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


def write_summaries(job: Job, records: list[PhotoRecord]) -> Path | None:
    """Return the report, if there is one."""
    folder, columns = job.folder, _columns(job, records)
    table, report = folder.path / TABLE, folder.path / REPORT
    if folder.ledger.lists(table):
        # It may have been edited while the photographs were worked on.
        refuse_to_replace([table] * (folder.ledger.is_changed(table) and not job.overwrite))
    own, added = results_table(records, job.other_maps, columns), _read_added(job)
    if clashes := [name for name in added if name in own and not job.overwrite]:
        raise UserError(f"{table} now needs the column {clashes[0]}. Rename yours.")
    write_results(table, own | {name: added[name] for name in added if name not in own})
    folder.ledger.note(table)
    is_users, is_asked = _is_users_report(job), "report" in job.outputs
    if not (is_asked and job.overwrite if is_users else is_asked or report.exists()):
        return None
    write_report(report, records, columns, folder.method())
    folder.ledger.note(report)
    return report
