"""Settings of the C allocator and the garbage collector, for the command line's own process."""

import atexit
import ctypes
import gc
import importlib
import platform
import sys
from types import ModuleType

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """Else glibc hands large tensors back to the kernel, and faults them in again each step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 128 << 20)
        libc.mallopt(M_TRIM_THRESHOLD, 512 << 20)


def import_for_good(name: str) -> ModuleType:
    """Else the collector walks torch's objects again and again, holding up every thread."""
    if name not in sys.modules:
        gc.disable()
        try:
            importlib.import_module(name)
            gc.freeze()
            # Collecting them at exit takes a second, but Triton reports what is left as leaks.
            if "triton" in sys.modules:
                atexit.register(gc.unfreeze)
        finally:
            gc.enable()
    return sys.modules[name]
