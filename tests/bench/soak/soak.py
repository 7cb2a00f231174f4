#!/usr/bin/env python3
"""Runs many short tasks through stokerd, with failures mixed in, and checks that nothing keeps growing.

A figure counts as flat if its peak in the last quarter of the run is within a margin of its peak in the second.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from project import Project

MIB = 1 << 20
PATIENCE = 600
# Each column, and the growth that is put down to chance: a tenth, and this much. The write-ahead log and the text logs
# fill up to a fixed size and start again, so that size is their margin.
MARGINS = {"memory MiB": 0.5, "descriptors": 16, "database MiB": 0.25, "with -wal MiB": 16, "logs MiB": 4,
           "files": 100}


def call(folder, operation):
    with socket.socket(socket.AF_UNIX) as peer:
        peer.connect(str(folder / "boinc_socket"))
        peer.sendall(f"<boinc_gui_rpc_request>{operation}</boinc_gui_rpc_request>\x03".encode())
        while (block := peer.recv(1 << 20)) and not block.endswith(b"\x03"):
            pass


def measure(pid, folder):
    def size(pattern):
        return sum(file.stat().st_size for file in folder.glob(pattern)) / MIB

    resident = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return [resident / MIB, len(os.listdir(f"/proc/{pid}/fd")), size("stoker.db"), size("stoker.db*"),
            size("std*dae.*"), sum(len(folders) + len(files) for _, folders, files in os.walk(folder))]


def peaks(samples, low, high):
    return [max(column) for column in zip(*(figures for done, figures in samples if low < done <= high))]


def print_row(label, cells):
    print(f"{label:>8}" + "".join(f"{cell:>15}" for cell in cells), flush=True)


def follow(daemon, folder, project):
    """Samples once a second, and prints the peaks of each tenth of the run."""
    samples, shown, moved = [], 0, time.monotonic()
    print_row("tasks", MARGINS)
    while shown < project.total:
        time.sleep(1)
        done = project.reported.total()
        if samples and done > samples[-1][0]:
            moved = time.monotonic()
        if daemon.poll() is not None or time.monotonic() - moved > PATIENCE:
            sys.exit(f"stokerd has ended or stalled after {done} tasks; use --dir to keep its log")
        if not (folder / "boinc_socket").exists():
            continue
        samples.append((done, measure(daemon.pid, folder)))
        # Each failure makes the client leave the project alone for minutes, unless the user asks.
        call(folder, f"<project_update><project_url>{project.url}</project_url></project_update>")
        if len(samples) % 10 == 0:
            call(folder, "<get_state/>")
        if done >= min(project.total, (shown * 10 // project.total + 1) * project.total / 10):
            print_row(done, (f"{round(figure, 1):g}" for figure in peaks(samples, shown, done)))
            shown = done
    return samples


def soak(stokerd, folder, project):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "gui_rpc_auth.cfg").write_text("")
    (folder / "cc_config.xml").write_text(
        "<cc_config><options><ncpus>16</ncpus><max_file_xfers>16</max_file_xfers>"
        "<max_file_xfers_per_project>16</max_file_xfers_per_project></options></cc_config>")
    (folder / "global_prefs_override.xml").write_text(
        "<global_preferences><suspend_cpu_usage>0</suspend_cpu_usage></global_preferences>")
    flags = "--redirectio --gui_rpc_unix_domain --no_gpus --no_priority_change --skip_cpu_benchmarks --unsigned_apps_ok"
    with subprocess.Popen([stokerd, "--dir", folder, "--attach_project", project.url, "key", *flags.split()],
                          env={**os.environ, "no_proxy": "*"}) as daemon:
        try:
            return follow(daemon, folder, project)
        finally:
            daemon.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stokerd", type=Path, default=Path(__file__).resolve().parents[3] / "build/bin/stokerd")
    parser.add_argument("--tasks", type=int, default=50_000, help="5,000 or more (default: 50,000)")
    parser.add_argument("--dir", type=Path, help="a new data directory to keep (default: a temporary one)")
    arguments = parser.parse_args()
    if arguments.tasks < 5000:
        parser.error("fewer than 5,000 tasks show no trend")
    if not arguments.stokerd.exists():
        parser.error(f"there is no {arguments.stokerd}; build the release preset first")
    if arguments.dir and arguments.dir.exists():
        parser.error(f"{arguments.dir} exists already, and the soak would overwrite its settings")

    project = Project(arguments.tasks)
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        samples = soak(arguments.stokerd, arguments.dir or Path(scratch), project)
    print(f"{project.reported['succeeded']} succeeded and {project.reported['failed']} failed, "
          f"in {project.requests} requests and {time.monotonic() - began:.0f} s")
    quarter = project.total / 4
    early, late = peaks(samples, quarter, 2 * quarter), peaks(samples, 3 * quarter, 4 * quarter)
    problems = project.mistakes + [f"{name} grew from {before:.1f} to {after:.1f}"
                                   for (name, margin), before, after in zip(MARGINS.items(), early, late)
                                   if after > 1.1 * before + margin]
    print("\n".join(problems[:20]) or "All is flat, and each task was reported once, as it should have ended.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
