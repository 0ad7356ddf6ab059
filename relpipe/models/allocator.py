"""Telling glibc to keep freed memory.

By default it hands each large tensor back to the kernel, and the next batch pays a page fault for
every 4 kB of it.
"""

import ctypes
import platform
from functools import cache

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


@cache
def keep_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)  # the most that it allows
        libc.mallopt(_TRIM_THRESHOLD, 512 << 20)
