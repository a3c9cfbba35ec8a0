"""A whole cohort: `begin`, `process` and `finish`, which `predict` and the Python API both call."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from itertools import batched

import cv2
import torch

from retinaseg import __version__
from retinaseg.cohort import stages
from retinaseg.cohort.folder import ANATOMY_HASHES
from retinaseg.cohort.job import Job
from retinaseg.cohort.listing import PhotoFile
from retinaseg.cohort.pixel_size import check_one_size
from retinaseg.cohort.summaries import Summary, finish, protect_summaries
from retinaseg.errors import UnreadableImage, UserError
from retinaseg.imaging.photograph import Photograph
from retinaseg.imaging.reading import longer_side
from retinaseg.inference.engine import Engine
from retinaseg.team import Finder, Team
from retinaseg.threads import cpu_count, in_order, in_threads, worker_count


def begin(job: Job, photos: list[PhotoFile], team: Team, engine: Engine) -> None:
    """Check the options against the photographs, and claim the folder."""
    main = team.main
    vessels = {"weights": main.path.name, "weights_sha256": main.weights.sha256, **main.choices()}
    method = {
        "version": __version__,
        **({"masks": "given by the user"} if job.has_own_masks else vessels),
        ANATOMY_HASHES: {
            n: m.weights.sha256 for n, (_, m) in team.finders.items() if m is not main
        },
        "precision": engine.precision(main.ranges),
        "pixel_size_um": job.pixel_size_um,
        "min_quality": job.min_quality,
        "targets": [*map(asdict, job.targets)],
    }
    job.folder.check_is_ours()
    if job.pixel_size_um:
        check_pixel_size(job.pixel_size_um, photos)
    protect_summaries(job)
    job.folder.open(method, job.overwrite)
    job.forget_changed(photos)


def check_pixel_size(size: float, photos: list[PhotoFile]) -> None:
    paths = {p.name: p.path for p in photos if p.path and "sheet_size_um" not in p.stated}
    found = zip(paths, in_threads(longer_side, paths.values()), strict=True)
    sides, diameter = {name: side for name, side in found if side}, None
    for name in sides:
        with suppress(UnreadableImage):
            diameter = Photograph.of(paths[name]).fov.diameter
            break
    check_one_size(size, diameter, sides)


def process(job: Job, photos: Sequence[PhotoFile], finder: Finder) -> Generator[str | None]:
    """Do what is missing. Yields once for each photograph: its name, if it needed work.

    Each core takes a batch through all the stages, so reading, the networks and writing overlap.
    """
    size = finder.engine.batch_size
    batches = [*batched(photos, size, strict=False)]
    with sharing_cores(finder.engine, len(batches)) as workers:
        for names in in_order(lambda batch: _process_batch(job, batch, finder), batches, workers):
            yield from names


@contextmanager
def sharing_cores(engine: Engine, tasks: int) -> Iterator[int]:
    """Gives the number of workers, and torch and OpenCV each one's share of the cores."""
    workers = 1 if engine.is_fragile else max(1, min(worker_count(), tasks))
    cores, opencv_cores = torch.get_num_threads(), cv2.getNumThreads()
    share = max(1, min(cores, cpu_count()) // workers)
    torch.set_num_threads(share)
    cv2.setNumThreads(min(share, opencv_cores))
    try:
        yield workers
    finally:
        torch.set_num_threads(cores)
        cv2.setNumThreads(opencv_cores)


def _process_batch(job: Job, photos: Sequence[PhotoFile], finder: Finder) -> list[str | None]:
    names = ", ".join(photo.name for photo in photos)
    try:
        decoded = [stages.decode(job, photo) for photo in photos]
        batch = [work for work in decoded if work]
        stages.predict(batch, finder)
        for work in batch:
            stages.keep_only_backdrop(work)
            stages.measure(work)
            stages.write(work)
    except (MemoryError, torch.OutOfMemoryError) as error:
        raise UserError(
            f"Out of memory at {names}. What is done is kept: free some memory, lower "
            "the batch size or use another device, and run this again."
        ) from error
    except Exception as error:
        error.add_note(f"retinaseg was working on {names}.")
        raise
    return [work.photo.name if work else None for work in decoded]


def run(job: Job, photos: list[PhotoFile], team: Team, engine: Engine) -> Summary:
    begin(job, photos, team, engine)
    return finish(job, photos, [*process(job, photos, Finder(team, engine))])
