"""Settings for the whole process. The command owns its process; the library leaves them alone."""

from __future__ import annotations

import atexit
import gc
import platform
import signal
from contextlib import suppress

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -2, -3, -8  # from glibc's malloc.h


def tune_process() -> None:
    from heedful.workers.sandbox import YOUNG_OBJECTS

    gc.set_threshold(YOUNG_OBJECTS)  # or each collection walks all of torch's objects
    atexit.register(gc.freeze)  # likewise at exit
    with suppress(ValueError):  # outside the main thread
        # Job schedulers and torchrun ask this way, and a run should stop as tidily as on Ctrl-C.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    if platform.libc_ver()[0] == "glibc":
        import ctypes

        # glibc would hand each batch's tensors back to the kernel, and fault them in again.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, 32 << 20)
        mallopt(_TRIM_THRESHOLD, 256 << 20)
        mallopt(_TOP_PAD, 64 << 20)
        # Threads come and go, and each arena that one had would keep a batch's worth.
        mallopt(_ARENA_MAX, 1)
