"""Keeps a run of careless apps from harming the machine.

It gets its own processes, network and mounts, and a small disk in memory. A cgroup was turned down, since few hosts
give one to a user; a thread ends the run instead, and all its processes with it, if they grow too many or too large.
"""

import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import Skip, usage
from .isolation import isolate

MOST_PROCESSES = 300
MOST_MEMORY_MIB = 1024
MOST_FILES = 10_000
INSIDE = "STOKER_CAGED"


def enter() -> None:
    """Runs this program again in the cage, and returns only there."""
    if INSIDE not in os.environ:
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        unshare = ["unshare", *as_root, "--mount", "--net", "--pid", "--mount-proc", "--kill-child"]
        with tempfile.TemporaryDirectory() as folder:
            tried = subprocess.run([*unshare, "mount", "-t", "tmpfs", "tmpfs", folder], capture_output=True, text=True)
        if tried.returncode != 0:
            raise Skip(f"this host allows no namespaces ({tried.stderr.strip()})")
        # The shell is process 1, and reaps the orphans.
        os.execvpe("unshare", [*unshare, "sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-B", *sys.argv],
                   {**os.environ, INSIDE: "1"})
    if os.getppid() != 1:
        raise Skip(f"{INSIDE} is set outside the cage")
    isolate()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    threading.Thread(target=guard, daemon=True).start()


def processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def guard() -> None:
    while True:
        pids = processes()
        memory = sum(usage.field(f"/proc/{pid}/status", "RssAnon", "RssShmem") for pid in pids) / 1024
        if len(pids) > MOST_PROCESSES or memory > MOST_MEMORY_MIB:
            print(f"The run is ended, with {len(pids)} processes and {memory:.0f} MiB of memory.", flush=True)
            os._exit(1)
        time.sleep(0.2)


@contextmanager
def small_disk(folder: Path, mebibytes: int) -> Iterator[Path]:
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={mebibytes}m,nr_inodes={MOST_FILES}", "tmpfs", folder],
                   check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
