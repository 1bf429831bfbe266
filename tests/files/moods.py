"""A stand-in for a native parser, importable by a worker."""

import os
import time


def act(mood):
    if mood == "hang":
        time.sleep(3600)
    if mood == "abort":
        os.abort()
    if mood == "raise":
        raise ValueError("no")
    return os.getpid() if mood == "pid" else mood.upper()
