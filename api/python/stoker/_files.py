"""Python's own buffers, which libstoker cannot see."""

import gc
import io
import os
import stat
import sys
from contextlib import suppress
from typing import Any

_BUFFERED = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)


def _is_output(file: Any) -> bool:
    """A pipe or a socket may be full, and is no part of the task's result."""
    try:
        return bool(file.writable()) and stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except (OSError, ValueError, AttributeError):  # It is closed, or lies in memory.
        return False


def flush_all() -> None:
    """Flushes every file that is open for writing. Only the collector has a list of them."""
    for stream in sys.stdout, sys.stderr:
        with suppress(ValueError, AttributeError):
            stream.flush()
    # isinstance() would wake lazy proxies, of which PyTorch has some.
    for file in [thing for thing in gc.get_objects() if issubclass(type(thing), _BUFFERED)]:
        if _is_output(file):
            with suppress(ValueError):  # Another thread has closed it.
                file.flush()
