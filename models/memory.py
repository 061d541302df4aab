"""Giving freed memory back to the system."""

import ctypes
import gc
from contextlib import suppress


def release_memory() -> None:
    gc.collect()  # A model's modules refer to each other.
    with suppress(AttributeError):  # Only glibc has this, and only glibc holds on to so much.
        ctypes.CDLL(None).malloc_trim(0)
