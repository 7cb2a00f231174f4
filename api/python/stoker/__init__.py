"""Progress, checkpoints, the lease and the next task, for a script that runs under Stoker, BOINC or neither.

    stoker.start()
    step = stoker.load_checkpoint() or 0
    with stoker.lease():
        while step < steps:
            step += 1
            if stoker.safe_point(step / steps):
                stoker.save_checkpoint(step)

The task ends as the script does, with its exit status. A stop is an exception, so `with` and `finally` take effect;
exiting on the spot, as the library does for C, would skip them and orphan a DataLoader's workers. See docs/api.md.
"""

import ctypes
import hashlib
import importlib
import io
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from . import _files, _library
from ._arguments import CommandLine
from ._library import Error

__all__ = ["Card", "Error", "Stopped", "cards", "critical", "is_standalone", "lease", "load_checkpoint", "next_task",
           "progress", "resolve", "safe_point", "save_checkpoint", "start", "tasks", "torch_device"]


class Stopped(SystemExit):
    """The client wants the process to exit. Whatever the script does next, the task does not count as done."""


@dataclass(frozen=True)
class Card:
    """With no client, all that is known is the number that `--device` gave."""

    number: int | None
    """CUDA's ordinal for it, or in an OpenCL class its index."""
    name: str
    uuid: str
    pci: str
    memory_bytes: int


@dataclass(frozen=True)
class _Process:
    id: int
    command_line: CommandLine
    signature: bytes
    """Ends each checkpoint. With no client, runs with other arguments share the folder."""


_process: _Process | None = None


def _is_worker() -> bool:
    """Whether this is a child of the task's process, such as a DataLoader's."""
    if _process is not None:
        return _process.id != os.getpid()
    multiprocessing = sys.modules.get("multiprocessing")
    return multiprocessing is not None and multiprocessing.parent_process() is not None


def _started() -> _Process:
    if _process is None:
        raise Error("a spawned worker has no task; pass it what it needs" if _is_worker() else
                    "call stoker.start() first")
    return _process


def _own_task() -> ctypes.CDLL:
    if _started().id != os.getpid():
        raise Error("only the process that called stoker.start() can do this, and not its workers")
    _check(_library.OK)
    return _library.load()


def _check(status: int) -> None:
    if _library.load().stoker_is_stopping():
        raise Stopped
    if status != _library.OK:
        raise Error(_library.last_error())


def _note(text: str) -> None:
    print(f"stoker: {text}", file=sys.stderr)


def start() -> None:
    """Joins the client, if there is one, and takes each `--device N` out of sys.argv. Call it before you parse that."""
    global _process
    library, command_line = _library.load(), CommandLine.of_this_process()
    # A sweep adds nothing to the arguments, so there every `--device` is the script's own.
    shown = sys.argv[:1] if os.environ.get("STOKER_SLOT") else sys.argv
    count, words = ctypes.c_int(len(shown)), (ctypes.c_char_p * (len(shown) + 1))(*map(os.fsencode, shown))
    _check(library.stoker_start_script(count, words))
    sys.argv[:len(shown)] = [os.fsdecode(word or b"") for word in words[:count.value]]
    run = [os.path.basename(sys.argv[0]), *sys.argv[1:]] if library.stoker_is_standalone() else []
    _process = _Process(os.getpid(), command_line, hashlib.sha256(ascii(run).encode()).digest())


def is_standalone() -> bool:
    """Whether the script was run by hand."""
    _started()
    return bool(_library.load().stoker_is_standalone())


def resolve(name: str) -> Path:
    """The path of one of the task's files, such as "in" or "out"."""
    _started()
    path = _library.load().stoker_resolve(os.fsencode(name))
    if path is None:
        raise Error(_library.last_error())
    return Path(os.fsdecode(path))


def cards() -> list[Card]:
    """The task's cards. A CPU task has none."""
    _started()
    library = _library.load()
    devices = (library.stoker_device_at(index).contents for index in range(library.stoker_device_count()))
    return [Card(device.number if device.number >= 0 else None, device.name.decode(), device.uuid.decode(),
                 device.pci.decode(), device.memory_bytes) for device in devices]


def torch_device() -> str:
    """The task's first card as PyTorch names it, or "cpu". With no client and no `--device`, a card if there is one."""
    for card in cards():
        if card.number is not None:
            return f"cuda:{card.number}"
        if importlib.import_module("torch").cuda.is_available():
            return "cuda:0"
    return "cpu"


@contextmanager
def lease() -> Iterator[None]:
    """The task's one turn on its cards. Load data and build the model before it, and wait for the kernels within it."""
    library = _own_task()
    _check(library.stoker_acquire())
    yield
    library.stoker_release()  # Not after an exception: the client must hear of a failure before it reuses the card.


def progress(fraction_done: float) -> None:
    """Tells the client how much is done, from 0 to 1. In a worker it does nothing."""
    if not _is_worker():
        _started()
        _library.load().stoker_progress(fraction_done)


def safe_point(fraction_done: float) -> bool:
    """Reports progress, and lets the client pause or stop the script here. True if it should save a checkpoint now,
    as it is before a stop. In a worker it is always False."""
    if _is_worker():
        return False
    due = _own_task().stoker_safe_point(fraction_done)
    _check(_library.OK)
    return bool(due)


def save_checkpoint(state: object, dump: Callable[[Any, BinaryIO], object] = pickle.dump) -> None:
    """Flushes the script's files, and replaces the checkpoint. `dump` may be torch.save. A full disk is only reported,
    since failing the task would lose more than one checkpoint does."""
    library, buffer = _own_task(), io.BytesIO()
    if module := _files.open_compressor():
        raise Error(f"a {module} file is open for writing, and would be corrupt if the task resumed from here; "
                    "close it before each save_checkpoint(), and append to it afterwards")
    dump(state, buffer)
    buffer.seek(0, io.SEEK_END)
    buffer.write(_started().signature)
    content = buffer.getvalue()
    try:
        _files.flush_all()
    except OSError as error:
        _note(f"cannot write the script's output: {error.strerror}; carrying on without this checkpoint")
        return
    status = library.stoker_save_checkpoint(content, len(content))
    if status == _library.ERROR_FILE:
        _note(f"{_library.last_error()}; carrying on without this checkpoint")
    else:
        _check(status)


def load_checkpoint(load: Callable[[BinaryIO], Any] = pickle.load) -> Any:
    """The state that was last saved, or None."""
    address, size = ctypes.c_void_p(), ctypes.c_size_t()
    _check(_own_task().stoker_load_checkpoint(address, size))
    if address.value is None:
        return None
    content = memoryview((ctypes.c_char * size.value).from_address(address.value))
    signature = _started().signature
    if bytes(content[-len(signature):]) != signature:
        _note("the checkpoint is of another command, so this one starts from the beginning")
        return None
    if is_standalone():
        _note("resuming; to start from the beginning, remove the file stoker_checkpoint")
    return load(io.BytesIO(content[:-len(signature)]))


@contextmanager
def critical() -> Iterator[None]:
    """While any thread is within this, the task is neither paused nor stopped."""
    library = _own_task()
    library.stoker_begin_critical()
    try:
        _check(_library.OK)
        yield
    finally:
        library.stoker_end_critical()


def next_task() -> bool:
    """Ends the task as a success. True if another has come, and then sys.argv, the environment, stdout and resolve()
    are that task's. Otherwise only exit. Close the task's files and end its workers first."""
    library = _own_task()
    _files.flush_all()
    count, words = ctypes.c_int(), ctypes.POINTER(ctypes.c_char_p)()
    before = _library.environment()
    if not library.stoker_next_task(count, words):
        return False
    os.environb.update(_library.environment().items() - before.items())
    argv = _started().command_line.argv_for([os.fsdecode(word) for word in words[:count.value]])
    if argv is None:
        library.stoker_temporary_exit(0, b"this task runs another script, and so needs a process of its own")
    else:
        sys.argv[:] = argv
    return True


def tasks() -> Iterator[list[str]]:
    """Yields the arguments of this task, and of each that next_task() brings."""
    yield sys.argv[1:]
    while next_task():
        yield sys.argv[1:]
