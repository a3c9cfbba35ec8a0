"""A setting of the C allocator, for the command line's own process."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """Else glibc hands large tensors back to the kernel, and faults them in again each step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 128 << 20)
        libc.mallopt(M_TRIM_THRESHOLD, 512 << 20)
