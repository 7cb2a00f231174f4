"""`stoker run` and `stoker sweep` on tasks that do nothing, beside GNU parallel and xargs."""

import csv
import os
import resource
import shutil
import statistics
import time
from functools import partial

from harness import Failure, Skip
from harness.host import output_of

SECONDS = "s"


def timed(command, folder, names):
    """Stoker runs a task on each CPU that it may use, so each command gets two."""
    def cpu_seconds():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cpus = sorted(os.sched_getaffinity(0))[:2]
    os.sync()  # The run before leaves no writing to this one.
    cpu, began = cpu_seconds(), time.monotonic()
    output_of(command, cwd=folder, input="\n".join(names), env={**os.environ, "HOME": str(folder)},
              preexec_fn=lambda: os.sched_setaffinity(0, cpus))
    return time.monotonic() - began, cpu_seconds() - cpu


def stoker_run(host, folder, names):
    out = host.folder() / "out"
    took = timed([host.built("bin/stoker"), "run", "--out", out, shutil.which("true"), *names], folder, [])
    if missing := [name for name in names if not (out / name).is_dir()]:
        raise Failure(f"{len(missing)} tasks have no result in {out}")
    return took


def stoker_sweep(host, folder, names):
    out = host.folder() / "out"
    command = [host.built("bin/stoker"), "sweep", "--out", out, "--lines", "-", "--", shutil.which("true"), "{line}"]
    took = timed(command, folder, names)
    with (out / "tasks.csv").open(encoding="utf-8-sig", newline="") as table:
        done = sum(row["outcome"] == "done" for row in csv.DictReader(table))
    if done != len(names):
        raise Failure(f"{out}/tasks.csv lists {done} of {len(names)} tasks as done")
    return took


def peer_run(command, folder, names):
    if not shutil.which(command[0]):
        raise Skip(f"{command[0]} is not installed")
    return timed([*command, shutil.which("true")], folder, names)


def measure(run, folder, names, repeats):
    walls, cpus = zip(*(run(folder, names) for _ in range(repeats)))
    return {SECONDS: statistics.median(walls), "s, fastest": min(walls), "s, slowest": max(walls),
            "s of CPU": statistics.median(cpus), "tasks a second": len(names) / statistics.median(walls)}


def runs(host, options):
    folder, names = host.folder(), [f"task{n:05}" for n in range(options.tasks or 5000)]
    for name in names:
        (folder / name).touch()
    for label, run in {"stoker run": partial(stoker_run, host),
                       "stoker sweep": partial(stoker_sweep, host),
                       "GNU parallel": partial(peer_run, ["parallel", "-j2"]),
                       "xargs": partial(peer_run, ["xargs", "-P2", "-n1"])}.items():
        yield label, not label.startswith("stoker"), partial(measure, run, folder, names, options.repeats)


def verdicts(figures):
    for label in "stoker run", "stoker sweep":
        yield from figures.judge(label, SECONDS, "GNU parallel", "less", lambda ours, peer: ours < peer)
        yield from figures.judge(label, SECONDS, "xargs", "at most 4 times", lambda ours, peer: ours <= 4 * peer)
