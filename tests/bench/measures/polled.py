"""What it costs a simulated card that a front end lists a long queue once a second."""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice

from harness.client import Client
from harness.host import Host
from harness.project import Task
from harness.report import Figures, Verdict
from harness.spans import gaps_ms, spans_in

LENGTHS = (0.21, 0.33, 0.17, 0.29)  # Short, and out of step with the front end.
SECONDS = 40
LOST = "% of the card lost to it"


def idle_percent(client: Client, each_second: Callable[[], object]) -> float:
    began = time.monotonic()
    for second in range(1, SECONDS + 1):
        each_second()
        time.sleep(max(0.0, began + second - time.monotonic()))
    spans = [span for span in spans_in(client.project.outputs()) if span[0] > began]
    return sum(gaps_ms(spans)) / 10 / (spans[-1][1] - spans[0][0])


def measure(host: Host, depth: int) -> dict[str, float]:
    version = host.sleeper(cards=1)
    tasks = [Task(f"polled_{n:06}", version, f"{seconds} cuda", seconds)
             for n, seconds in enumerate(islice(cycle(LENGTHS), depth))]
    with host.client("Stoker", tasks, host.simulated_cards(), report_results_immediately=0) as client:
        client.wait("the first uploads", 300, lambda: len(client.project.uploads) >= 10)
        alone = idle_percent(client, lambda: None)
        with client.rpc() as call:
            polled = idle_percent(client, lambda: call("get_results"))
    return {LOST: polled - alone, "% idle without it": alone, "% idle with it": polled}


def runs(host: Host, options: argparse.Namespace) -> Iterator[tuple[str, bool, Callable[[], dict[str, float]]]]:
    yield "Stoker", False, partial(measure, host, options.tasks or 20_000)


def verdicts(figures: Figures) -> Iterator[Verdict]:
    yield from figures.judge("Stoker", LOST, None, "under 1", lambda ours: ours < 1)
