"""Tell glibc to keep freed memory.

By default glibc returns each large tensor's memory to the operating system, so the next batch pays
a page fault for every 4 kB.
"""

import ctypes
import platform
from functools import cache

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


@cache
def keep_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)  # glibc's maximum
        libc.mallopt(_TRIM_THRESHOLD, 512 << 20)
