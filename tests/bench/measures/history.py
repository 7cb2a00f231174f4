"""The size of a year's history at 10,000 tasks a day, and the time that the daemon takes to answer from it."""

import argparse
import re
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from harness import Failure
from harness.client import Client
from harness.host import Host, output_of
from harness.project import Project
from harness.report import Figures, Verdict

STOKER, SIZE, SLOWEST = "Stoker", "MiB", "s, the slowest answer"
QUESTIONS: dict[str, tuple[str, dict[str, object]]] = {
    "the latest page": ("stoker_history", {}),
    "a search that finds nothing": ("stoker_history", {"search": "no such task"}),
    "a deep page by project": ("stoker_history", {"sort": "project", "offset": 100_000}),
    "a search by energy": ("stoker_history", {"search": "O3AS", "sort": "energy_joules", "most": 1000}),
    "one task by name": ("stoker_history_task", {"name": "h1_0000.60_O3aC01Cl1In0__O3AS1a_3650000_1"}),
    "the year by day": ("stoker_stats", {"by": "day"}),
    "the year by app": ("stoker_stats", {"by": "app"}),
    "a day's timelines": ("stoker_timeline", {}),
    "the whole timelines": ("stoker_timeline", {"since": 1}),
}


def answers(client: Client) -> bool:
    with suppress(ConnectionRefusedError), client.rpc():
        return True
    return False


def seconds_for(ask: Callable[[], str]) -> float:
    began = time.monotonic()
    ask()
    return time.monotonic() - began


def measure(host: Host, options: argparse.Namespace) -> dict[str, float]:
    folder = host.folder()
    output_of([host.built("test-bin/bench_history"), folder, options.tasks or 300_000])
    with Project([]) as project, Client(host.daemon(STOKER), folder, project) as client:
        client.wait("the daemon's port", 60, partial(answers, client))
        with client.rpc() as call:
            kept = re.search(r"<total>(\d+)", call("stoker_history"))
            if kept is None or call("stoker_stats", by="day").count("<rows>") < 365:
                raise Failure("the history lacks a part of the year")
            times = {f"s for {name}": statistics.median(seconds_for(partial(call, operation, **fields))
                                                        for _ in range(options.repeats))
                     for name, (operation, fields) in QUESTIONS.items()}
        size = sum(file.stat().st_size for file in folder.glob("history.db*")) / 2**20
    return {SIZE: size, "tasks kept": int(kept[1]), SLOWEST: max(times.values()), **times}


def runs(host: Host, options: argparse.Namespace) -> Iterator[tuple[str, bool, Callable[[], dict[str, float]]]]:
    yield STOKER, False, partial(measure, host, options)


def verdicts(figures: Figures) -> Iterator[Verdict]:
    yield from figures.judge(STOKER, SIZE, None, "at most 68", lambda ours: ours <= 68)
    yield from figures.judge(STOKER, SLOWEST, None, "at most 1", lambda ours: ours <= 1)
