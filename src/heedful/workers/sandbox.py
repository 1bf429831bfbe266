"""A child process for native parsers, where a hang or a crash costs one input."""

from __future__ import annotations

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

from heedful.files.errors import HeedfulError, cause_of
from heedful.workers import progress

WORKER_MEMORY = 4 << 30
# Parsers make many small tuples and few cycles, so garbage is collected only after this many.
YOUNG_OBJECTS = 100_000
_LARGE_INPUT_SECONDS = 0.5
# Not multiprocessing, which runs the caller's script again and is barred from Dask's workers.
_COMMAND = (sys.executable, "-P", "-c", f"from {__name__} import serve; serve()")


class Sandbox:
    """It starts when first needed, and again after it was lost. One call at a time."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._changing = threading.Lock()

    def call(self, function: Callable[[Any], Any], item: object, seconds: float) -> Any:
        """The result, or an error if the call raises, crashes or outlasts `seconds`."""
        deadline = threading.Timer(seconds, self._stop)
        try:
            process = self._process or self._start()
            assert process.stdin and process.stdout
            deadline.start()
            _send(process.stdin, (function, item, seconds))
            # From our own child, and never from a file.
            while isinstance(answer := pickle.load(process.stdout), progress.Report):
                progress.report(answer.done)
            return answer
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            is_late = self._process is None
            self._stop()
            return HeedfulError(
                f"reading took more than {seconds:.0f} seconds, so it was stopped"
                if is_late
                else "the parser crashed or ran out of memory"
            )
        finally:
            deadline.cancel()

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _start(self) -> subprocess.Popen[bytes]:
        with self._changing:
            if self._closed:
                raise EOFError
            self._process = process = subprocess.Popen(
                _COMMAND,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
                process_group=0,  # Ctrl-C is the parent's to handle
            )
        assert process.stdout
        pickle.load(process.stdout)  # start-up does not count against the first deadline
        return process

    def _stop(self) -> None:
        with self._changing:
            process, self._process = self._process, None
        if process is not None:
            with suppress(OSError), process:
                process.kill()


def serve() -> None:
    """The child's side."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # a library may print
    with suppress(ImportError, ValueError):  # not every system has, or lets us set, these limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (WORKER_MEMORY, WORKER_MEMORY))
    gc.set_threshold(YOUNG_OBJECTS)
    alarm = getattr(signal, "alarm", int)
    with suppress(EOFError, OSError, pickle.UnpicklingError):  # the parent has gone
        _send(answers, None)
        while True:
            function, item, seconds = pickle.load(sys.stdin.buffer)
            alarm(int(seconds) + 5)  # ends a hung child even if the parent was killed
            began = time.monotonic()
            try:
                with progress.listening(lambda done: _send(answers, progress.Report(done))):
                    result = function(item)
            except Exception as error:
                result = HeedfulError(cause_of(error))
            alarm(0)
            _send(answers, result)
            if time.monotonic() - began > _LARGE_INPUT_SECONDS:
                _give_back_memory()
    os._exit(0)  # without trying the closed pipe again


def _give_back_memory() -> None:
    """glibc would keep, in every worker, all that the largest syntax tree took."""
    if sys.platform == "linux":
        import ctypes

        getattr(ctypes.CDLL(None), "malloc_trim", int)(0)


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()
