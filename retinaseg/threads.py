"""Work on several whole images at once."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import cv2

Answer = TypeVar("Answer")

# Each worker holds one whole photograph in memory.
MOST_WORKERS = 8


def worker_count() -> int:
    """Lightning sets OMP_NUM_THREADS to a rank's share; OpenCV heeds a container's limits."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(int(given) if given.isdecimal() else cv2.getNumberOfCPUs(), MOST_WORKERS))


def in_threads(function: Callable[..., Answer], *items: Iterable[Any]) -> list[Answer]:
    with ThreadPoolExecutor(worker_count()) as pool:
        return list(pool.map(function, *items))
