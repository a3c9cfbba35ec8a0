"""Work on several whole images at once."""

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import cv2

Answer = TypeVar("Answer")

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


def in_threads(function: Callable[..., Answer], *items: Iterable[Any]) -> list[Answer]:
    with ThreadPoolExecutor(worker_count()) as pool:
        return list(pool.map(function, *items))
