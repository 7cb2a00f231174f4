"""How long a simulated card stands idle between the tasks of an unmodified BOINC app."""

import statistics
from functools import partial
from itertools import cycle, islice

from harness.project import Task
from harness.spans import gaps_ms, spans_in

# One second on average. Equal lengths would fall into step with a client that polls once a second.
LENGTHS = (1.0, 0.7, 1.3, 0.9, 1.1, 0.6, 1.4, 0.8, 1.2, 0.5, 1.5)
SPARE = 20  # Keeps the queue full to the end.
GAP = "ms median gap"


def measure(host, name, wanted):
    version = host.sleeper(cards=1)
    tasks = [Task(f"handoff_{n:03}", version, f"{seconds} cuda", seconds)
             for n, seconds in enumerate(islice(cycle(LENGTHS), wanted + SPARE))]
    with host.client(name, tasks, host.simulated_cards()) as client:
        client.wait(f"{wanted} uploads", 60 + 10 * wanted, lambda: len(client.project.uploads) >= wanted)
        spans = spans_in(client.project.outputs())
    gaps = gaps_ms(spans)
    busy = 1000 * sum(end - start for start, end in spans[1:])
    return {GAP: statistics.median(gaps), "ms largest gap": max(gaps), "% in use": 100 * busy / (busy + sum(gaps))}


def runs(host, options):
    for name in "Stoker", "BOINC":
        yield name, name == "BOINC", partial(measure, host, name, options.tasks or 31)


def verdicts(figures):
    yield from figures.judge("Stoker", GAP, "BOINC", "at most 1/50", lambda ours, peer: ours <= peer / 50)
