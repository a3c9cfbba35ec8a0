"""Work on several whole images at once."""

import os
import sys
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2

# Each worker holds one whole photograph in memory.
MOST_WORKERS = 8


def cpu_count() -> int:
    """OpenCV heeds a container's limits; a SLURM job's may be stated and not enforced."""
    granted = os.environ.get("SLURM_CPUS_PER_TASK", "")
    return max(1, min(cv2.getNumberOfCPUs(), int(granted) if granted.isdecimal() else sys.maxsize))


def worker_count() -> int:
    """Lightning sets OMP_NUM_THREADS to a rank's share of the whole machine."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cpu_count(), MOST_WORKERS, int(given) if given.isdecimal() else sys.maxsize))


def in_threads[Answer](
    function: Callable[..., Answer], *items: Iterable[Any], most: int = MOST_WORKERS
) -> list[Answer]:
    with ThreadPoolExecutor(min(most, worker_count())) as pool:
        return list(pool.map(function, *items))


def in_order[Answer](
    function: Callable[[Any], Answer], items: Iterable[Any], workers: int
) -> Generator[Answer]:
    """Answers as they come, with only a few worked out ahead, so that memory stays flat."""
    pool = ThreadPoolExecutor(workers)
    try:
        yield from pool.map(function, items, buffersize=2 * workers)
    finally:
        pool.shutdown(cancel_futures=True)
