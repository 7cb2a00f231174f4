"""The time from `stoker sweep` to the first task of a table of 100,000 rows."""

import argparse
import os
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import Failure
from harness.host import Host, new_user
from harness.report import Figures, Verdict

SECONDS = "s to the first task"
STOKER = "stoker sweep"
PATIENCE = 120


def first_task(host: Host, table: Path) -> float:
    folder = host.folder()
    began, log = folder / "began", folder / "log"
    command = [host.built("bin/stoker"), "sweep", "--out", "runs", "--table", table, "--",
               "sh", "-c", ": > began", "sh", "{lr}", "{seed}", "{name}", "{out}"]
    os.sync()
    with log.open("w") as said:
        start = time.monotonic()
        sweep = subprocess.Popen(command, cwd=folder, env=os.environ | new_user(folder), stdin=subprocess.DEVNULL,
                                 stdout=said, stderr=said)
    try:
        while not began.exists():
            if sweep.poll() is not None or time.monotonic() > start + PATIENCE:
                raise Failure(f"no task began: {log.read_text(errors='replace')[-1500:]}")
            time.sleep(0.002)
        return time.monotonic() - start
    finally:
        sweep.send_signal(signal.SIGINT)
        sweep.wait(PATIENCE)


def measure(host: Host, options: argparse.Namespace) -> dict[str, float]:
    table = host.folder() / "points.csv"
    rows = (f'{1 / (1 + n % 997):.6f},{n},"point {n}, of many"\n' for n in range(options.tasks or 100_000))
    table.write_text("lr,seed,name\n" + "".join(rows))
    times = [first_task(host, table) for _ in range(options.repeats)]
    return {SECONDS: statistics.median(times), "s, fastest": min(times), "s, slowest": max(times)}


def runs(host: Host, options: argparse.Namespace) -> Iterator[tuple[str, bool, Callable[[], dict[str, float]]]]:
    yield STOKER, False, partial(measure, host, options)


def verdicts(figures: Figures) -> Iterator[Verdict]:
    yield from figures.judge(STOKER, SECONDS, None, "at most 2", lambda ours: ours <= 2)
