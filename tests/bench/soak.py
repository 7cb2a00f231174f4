#!/usr/bin/env python3
"""Runs many short tasks through stokerd, with failures mixed in, and checks that nothing keeps growing.

A figure counts as flat if its peak in the last quarter of the run is within a margin of its peak in the second.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from harness import usage
from harness.client import Client
from harness.faults import FaultyProject

MIB = 1 << 20
PATIENCE = 600
# Each column, and the growth that is put down to chance: a tenth, and this much. The write-ahead log and the text logs
# fill up to a fixed size and start again, so that size is their margin.
MARGINS = {"memory MiB": 0.5, "descriptors": 16, "database MiB": 0.25, "with -wal MiB": 16, "logs MiB": 4,
           "files": 100}


def measure(pid, folder):
    def size(pattern):
        return sum(file.stat().st_size for file in folder.glob(pattern)) / MIB

    return [usage.memory_mib([pid]), len(os.listdir(f"/proc/{pid}/fd")), size("stoker.db"), size("stoker.db*"),
            size("std*dae.*"), sum(len(folders) + len(files) for _, folders, files in os.walk(folder))]


def peaks(samples, low, high):
    return [max(column) for column in zip(*(figures for done, figures in samples if low < done <= high))]


def print_row(label, cells):
    print(f"{label:>8}" + "".join(f"{cell:>15}" for cell in cells), flush=True)


def follow(client):
    """Samples once a second, and prints the peaks of each tenth of the run."""
    daemon, folder, project = client.process, client.folder, client.project
    samples, shown, moved = [], 0, time.monotonic()
    print_row("tasks", MARGINS)
    while shown < project.total:
        time.sleep(1)
        done = len(project.succeeded)
        if samples and done > samples[-1][0]:
            moved = time.monotonic()
        if daemon.poll() is not None or time.monotonic() - moved > PATIENCE:
            sys.exit(f"stokerd has ended or stalled after {done} tasks; use --dir to keep its log")
        if not project.requests:
            continue
        samples.append((done, measure(daemon.pid, folder)))
        # Each failure makes the client leave the project alone for minutes, unless the user asks.
        client.update()
        if len(samples) % 10 == 0:
            with client.rpc() as call:
                call("get_state")
        if done >= min(project.total, (shown * 10 // project.total + 1) * project.total / 10):
            print_row(done, (f"{round(figure, 1):g}" for figure in peaks(samples, shown, done)))
            shown = done
    return samples


def soak(stokerd, folder, project):
    flags = ["--redirectio", "--no_gpus", "--no_priority_change"]
    with Client(stokerd.resolve(), folder, project, flags=flags, ncpus=16, max_file_xfers=16,
                max_file_xfers_per_project=16, report_results_immediately=0) as client:
        samples = follow(client)
        client.stop()
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stokerd", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin/stokerd")
    parser.add_argument("--tasks", type=int, default=50_000, help="5,000 or more (default: 50,000)")
    parser.add_argument("--dir", type=Path, help="a new data directory to keep (default: a temporary one)")
    arguments = parser.parse_args()
    if arguments.tasks < 5000:
        parser.error("fewer than 5,000 tasks show no trend")
    if not arguments.stokerd.exists():
        parser.error(f"there is no {arguments.stokerd}; build the release preset first")
    if arguments.dir and arguments.dir.exists():
        parser.error(f"{arguments.dir} exists already, and the soak would overwrite its settings")

    began = time.monotonic()
    with FaultyProject(arguments.tasks) as project, tempfile.TemporaryDirectory() as scratch:
        samples = soak(arguments.stokerd, arguments.dir or Path(scratch), project)
    failed = len(project.failed())
    print(f"{project.total - failed} succeeded and {failed} failed, "
          f"in {project.requests} requests and {time.monotonic() - began:.0f} s")
    print(f"{project.unconfined} ran unconfined." if project.unconfined else "All apps ran confined.")
    quarter = project.total / 4
    early, late = peaks(samples, quarter, 2 * quarter), peaks(samples, 3 * quarter, 4 * quarter)
    problems = project.mistakes + [f"{name} grew from {before:.1f} to {after:.1f}"
                                   for (name, margin), before, after in zip(MARGINS.items(), early, late)
                                   if after > 1.1 * before + margin]
    print("\n".join(problems[:20]) or "All is flat, and each task was reported once, as it should have ended.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
