"""Python's own buffers, which libstoker cannot see."""

import gc
import io
import os
import stat
import sys
from contextlib import suppress
from functools import partial
from typing import Any

_BUFFERED = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)


def _is_output(file: Any) -> bool:
    """A pipe or a socket may be full, and is no part of the task's result."""
    try:
        return bool(file.writable()) and stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except (OSError, ValueError, AttributeError):  # It is closed, or lies in memory.
        return False


def open_compressor() -> str | None:
    """The module that is writing a compressed file, if any. Such a file is not whole until it is closed."""
    names = {"gzip": "GzipFile", "bz2": "BZ2File", "lzma": "LZMAFile", "zipfile": "ZipFile"}
    things = gc.get_objects()
    for module in names.keys() & sys.modules.keys():
        # issubclass() would go through abc for each object, which is slow.
        is_writer = partial(type.__subclasscheck__, getattr(sys.modules[module], names[module]))
        if any(_is_output(getattr(thing, "fp", thing)) for thing in things if is_writer(type(thing))):
            return module
    return None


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
