"""A whole cohort: `begin`, `process` and `finish`, which `predict` and the Python API both call."""

from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import torch

from retinaseg import __version__
from retinaseg.cohort import stages
from retinaseg.cohort.folder import PIXEL_SIZE, REPORT, TABLE, PhotoRecord
from retinaseg.cohort.job import Job
from retinaseg.cohort.listing import PhotoFile, find_photos
from retinaseg.cohort.report import write_report
from retinaseg.cohort.results_csv import write_results
from retinaseg.errors import UserError
from retinaseg.inference.engine import Engine
from retinaseg.inference.predictor import Predictor
from retinaseg.model import Model
from retinaseg.threads import worker_count


@dataclass(frozen=True)
class Summary:
    """`records` are of the input's images, and `processed` names those that needed work."""

    records: list[PhotoRecord]
    processed: set[str]
    earlier_rows: int
    table: Path
    report: Path | None


def begin(
    job: Job, source: Path, model: Model, engine: Engine, overwrite: bool
) -> tuple[list[PhotoFile], int]:
    """Claim the folder. Return the photographs, and how many other files there were."""
    photos, others = find_photos(source)
    method = {"version": __version__, "weights": model.path.name}
    made = {"weights_sha256": model.weights.sha256, **model.choices()}
    options = {"precision": engine.precision, PIXEL_SIZE: job.pixel_size_um}
    job.folder.open(method | made | options, overwrite)
    job.forget_changed(photos, overwrite)
    return photos, others


def process(
    job: Job, photos: Sequence[PhotoFile], predictor: Predictor
) -> Generator[str | None, None, None]:
    """Do what is missing. Yields once for each photograph: its name, if it needed work.

    Each core takes a batch through all the stages, so reading, the network and writing overlap.
    """
    size = predictor.engine.batch_size
    batches = [photos[start : start + size] for start in range(0, len(photos), size)]
    cores, workers = torch.get_num_threads(), max(1, min(worker_count(), len(batches)))
    torch.set_num_threads(max(1, cores // workers))
    pool = ThreadPoolExecutor(workers)
    running: deque[Future[list[str | None]]] = deque()
    try:
        for batch in batches:
            running.append(pool.submit(_process_batch, job, batch, predictor))
            if len(running) > 2 * workers:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)


def _process_batch(job: Job, photos: Sequence[PhotoFile], predictor: Predictor) -> list[str | None]:
    names = ", ".join(photo.name for photo in photos)
    try:
        decoded = [stages.decode(job, photo) for photo in photos]
        batch = [work for work in decoded if work]
        stages.predict(job, batch, predictor)
        for work in batch:
            stages.measure(work)
            stages.write(job, work)
    except (MemoryError, torch.OutOfMemoryError) as error:
        raise UserError(
            f"Out of memory at {names}. What is done is kept: free some memory, lower "
            "the batch size or use another device, and run this again."
        ) from error
    except Exception as error:
        error.add_note(f"retinaseg was working on {names}.")
        raise
    return [work.photo.name if work else None for work in decoded]


def finish(job: Job, photos: Sequence[PhotoFile], processed: Iterable[str | None]) -> Summary:
    """Write the table and the report, of every record in the folder."""
    folder = job.folder
    records = sorted(folder.records(), key=lambda record: record.image)
    measures = job.measures if any(record.measured for record in records) else []
    columns = [column for measure in measures for column in measure.columns]
    write_results(folder.path / TABLE, records, job.other_maps, columns)
    has_report = "report" in job.outputs or (folder.path / REPORT).exists()
    if has_report:
        write_report(folder.path / REPORT, records, columns, folder.method())
    names = {photo.name for photo in photos}
    current = [record for record in records if record.image in names]
    return Summary(
        current,
        set(filter(None, processed)),
        len(records) - len(current),
        folder.path / TABLE,
        folder.path / REPORT if has_report else None,
    )
