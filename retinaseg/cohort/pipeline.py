"""A whole cohort: `begin`, `process` and `finish`, which `predict` and the Python API both call."""

from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import torch

from retinaseg import __version__
from retinaseg.cohort import stages
from retinaseg.cohort.folder import PIXEL_SIZE, TABLE, PhotoRecord
from retinaseg.cohort.job import Job
from retinaseg.cohort.listing import PhotoFile, find_photos
from retinaseg.cohort.summaries import protect_summaries, write_summaries
from retinaseg.errors import UserError
from retinaseg.inference.engine import Engine
from retinaseg.inference.predictor import Predictor
from retinaseg.model import Model
from retinaseg.threads import cpu_count, worker_count


@dataclass(frozen=True)
class Summary:
    """`records` are of the input's images, and `processed` names those that needed work."""

    records: list[PhotoRecord]
    processed: set[str]
    earlier_rows: int
    table: Path
    report: Path | None


def begin(job: Job, source: Path, model: Model, engine: Engine) -> tuple[list[PhotoFile], int]:
    """Claim the folder. Return the photographs, and how many other files there were."""
    photos, others = find_photos(source)
    method = {"version": __version__, "weights": model.path.name}
    made = {"weights_sha256": model.weights.sha256, **model.choices()}
    options = {"precision": engine.precision, PIXEL_SIZE: job.pixel_size_um}
    job.folder.check_is_ours()
    protect_summaries(job)
    job.folder.open(method | made | options, job.overwrite)
    job.forget_changed(photos)
    return photos, others


def process(
    job: Job, photos: Sequence[PhotoFile], predictor: Predictor
) -> Generator[str | None, None, None]:
    """Do what is missing. Yields once for each photograph: its name, if it needed work.

    Each core takes a batch through all the stages, so reading, the network and writing overlap.
    """
    size = predictor.engine.batch_size
    batches = [photos[start : start + size] for start in range(0, len(photos), size)]
    workers = 1 if predictor.engine.is_fragile else max(1, min(worker_count(), len(batches)))
    cores = torch.get_num_threads()
    torch.set_num_threads(max(1, min(cores, cpu_count()) // workers))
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
    report = write_summaries(job, records)
    names = {photo.name for photo in photos}
    current = [record for record in records if record.image in names]
    return Summary(
        current,
        set(filter(None, processed)),
        len(records) - len(current),
        folder.path / TABLE,
        report,
    )
