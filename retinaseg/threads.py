"""Work on several whole images at once."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import torch

Result = TypeVar("Result")

# Each worker holds one whole photograph in memory.
MOST_WORKERS = 8


def worker_count() -> int:
    """By torch's count of cores, which heeds OMP_NUM_THREADS and the other ranks."""
    return min(torch.get_num_threads(), MOST_WORKERS)


def in_threads(function: Callable[..., Result], *items: Iterable[Any]) -> list[Result]:
    with ThreadPoolExecutor(worker_count()) as pool:
        return list(pool.map(function, *items))
