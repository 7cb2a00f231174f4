"""What the client costs while three long tasks run and nobody talks to it."""

import time
from functools import partial

from harness import Failure, usage
from harness.project import Task

DAY = 86400  # One such task fills a device's work buffer, so nothing more is asked for.
SETTLE_SECONDS, SECONDS = 6, 30
WAKE_UPS, MEMORY = "wake-ups a second", "MiB resident"


def measure(host, name):
    on_cpu, on_card = host.sleeper(), host.sleeper(cards=1)
    tasks = [Task("idle_0", on_cpu, f"{DAY}", DAY), Task("idle_1", on_cpu, f"{DAY}", DAY),
             Task("idle_2", on_card, f"{DAY} cuda", DAY)]
    with host.client(name, tasks, host.simulated_cards()) as client:
        client.wait("all tasks to start", 90, lambda: len(client.apps()) == len(tasks))
        time.sleep(SETTLE_SECONDS)
        apps, before, began = client.apps(), usage.totals(client.own_processes()), time.monotonic()
        time.sleep(SECONDS)
        processes = client.own_processes()
        used, elapsed = usage.since(before, processes), time.monotonic() - began
        if len(apps) != len(tasks) or client.apps() != apps:
            raise Failure("the tasks did not run throughout")
        return {WAKE_UPS: used["switches"] / elapsed, "ms of CPU a minute": 60_000 * used["cpu_seconds"] / elapsed,
                MEMORY: usage.memory_mib(processes), "MiB proportional": usage.memory_mib(processes, "Pss")}


def runs(host, _):
    for name in "Stoker", "BOINC":
        yield name, name == "BOINC", partial(measure, host, name)


def verdicts(figures):
    yield from figures.judge("Stoker", WAKE_UPS, "BOINC", "at most 2 a second", lambda ours: ours <= 2)
    yield from figures.judge("Stoker", MEMORY, "BOINC", "at most 1.5 times", lambda ours, peer: ours <= 1.5 * peer)
