"""What the benchmarks share: timing a command, the machine's rate, and tables."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path

import torch
from torch.utils.flop_counter import FlopCounterMode

from retinaseg.inference.precision import default_device, fastest_dtype

RETINASEG = [sys.executable, "-m", "retinaseg"]
DEMO_PHOTOGRAPH = Path(str(files("skimage") / "data/retina.jpg"))
# Linux starts a child's peak memory at its parent's, so a small process stands between them.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def timed(*command: object, **environment: str) -> tuple[float, float]:
    """A command's seconds, and its peak memory in MB."""
    words = [str(word) for word in command]
    done = subprocess.run(
        [sys.executable, "-c", LAUNCHER, *words],
        stdout=subprocess.PIPE,
        env=os.environ | environment,
    )
    if done.returncode:
        sys.exit(f"Failed: {shlex.join(words)}")
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak


@cache
def matrix_rate() -> float:
    """Operations a second in large matrix products, on the device and type that retinaseg picks."""
    device = default_device()
    side = 2048 if device.type == "cpu" else 8192
    matrix, best = torch.randn(side, side, device=device, dtype=fastest_dtype(device)), 0.0
    for _ in range(8):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        best = max(best, 2 * side**3 / (time.perf_counter() - start))
    return best


def operations(work: Callable[[], object]) -> int:
    with FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops()


def start_table(title: str, *columns: str) -> None:
    dtype = str(fastest_dtype(default_device())).removeprefix("torch.")
    print(f"\n{title}. Matrix products: {matrix_rate() / 1e9:.0f} GFLOP/s in {dtype}.\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
