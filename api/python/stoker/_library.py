"""libstoker's C interface, through ctypes. An extension module would need a build for each Python."""

import ctypes
import functools
import os
from ctypes import POINTER, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

OK, ERROR_FILE = 0, 3
_FILE_NAME = "libstoker.so.0"


class Error(Exception):
    """A call to libstoker has failed, or was made out of order."""


class Device(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("id", c_char_p), ("name", c_char_p), ("vendor", c_char_p), ("uuid", c_char_p),
                ("pci", c_char_p), ("rdma_adapter", c_char_p), ("memory_bytes", c_uint64),
                ("peak_fp32_flops", c_double), ("cpus", POINTER(c_int)), ("cpu_count", c_size_t),
                ("numa_node", c_int), ("number", c_int), ("cuda_ordinal", c_int), ("opencl_index", c_int)]


# The result, and then the arguments.
_SIGNATURES: dict[str, list[Any]] = {
    "last_error": [c_char_p],
    "start_script": [c_int, POINTER(c_int), POINTER(c_char_p)],
    "is_standalone": [c_int],
    "is_stopping": [c_int],
    "next_task": [c_int, POINTER(c_int), POINTER(POINTER(c_char_p))],
    "temporary_exit": [None, c_int, c_char_p],
    "resolve": [c_char_p, c_char_p],
    "device_count": [c_size_t],
    "device_at": [POINTER(Device), c_size_t],
    "acquire": [c_int],
    "release": [None],
    "progress": [None, c_double],
    "safe_point": [c_int, c_double],
    "save_checkpoint": [c_int, c_char_p, c_size_t],
    "load_checkpoint": [c_int, POINTER(c_void_p), POINTER(c_size_t)],
    "begin_critical": [None],
    "end_critical": [None],
}


def _find() -> str:
    """The library that was installed with this module, or else any that the loader knows."""
    for prefix in Path(__file__).resolve().parents[4:5]:
        for pattern in "lib", "lib64", f"lib/{os.uname().machine}-*":
            for file in prefix.glob(f"{pattern}/{_FILE_NAME}"):
                return str(file)
    return _FILE_NAME


@functools.cache
def load() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(_find())
        for name, (result, *arguments) in _SIGNATURES.items():
            function = getattr(library, f"stoker_{name}")
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as cause:
        raise Error(f"cannot load libstoker ({cause}); link this module into your Python, and do not copy it: "
                    "python3 PREFIX/lib/python3/dist-packages/stoker") from None
    return library


def last_error() -> str:
    return os.fsdecode(load().stoker_last_error())


def environment() -> dict[bytes, bytes]:
    """What C sees, of which os.environ is a copy from the start of the process."""
    entries = POINTER(c_char_p).in_dll(ctypes.CDLL(None), "environ")
    found, index = {}, 0
    while (entry := entries[index]) is not None:
        name, _, value = entry.partition(b"=")
        found[name] = value
        index += 1
    return found
