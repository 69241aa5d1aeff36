"""Giving memory back between the stages of a build."""

import ctypes
import gc
import platform


def release_memory() -> None:
    """glibc keeps what a stage has freed, so the next stage's peak would come on top of it."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
