"""The daemon's CPU time for a job of the usual size and for ten times that, in each dimension."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from harness import usage
from harness.client import Client
from harness.host import Host, output_of
from harness.project import Project, Task, Version, element
from harness.report import Figures, Verdict

CPU = "s of CPU"
PATIENCE = 900
TASKS_EACH = 10
# It writes each output whose name begins with "out". The daemon gives it no PATH.
QUICK = b"""#!/bin/sh
for name in out*; do read -r link < "$name"; link=${link#*>}; echo done > "${link%<*}"; done
: > boinc_finish_called
"""
ENDLESS = b"#!/bin/sh\nexec /bin/sleep 3600\n"


class ProjectOfManyFiles(Project):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__([Task("wide", Version("quick", QUICK), "")])
        self.inputs = [f"input_{n}" for n in range(inputs)]
        self.more_outputs = [f"output_{n}_out" for n in range(outputs)]

    def describe_task(self, task: Task) -> str:
        def refs(names: list[str]) -> str:
            return "".join(element("file_ref", file_name=name, open_name=name) for name in names)

        files = [*map(self.describe_file, self.inputs),
                 *(element("file_info", name=name, max_nbytes=1000, url=f"{self.url}file_upload_handler")
                   for name in self.more_outputs)]
        return "".join(files) + (super().describe_task(task).replace("</workunit>", refs(self.inputs) + "</workunit>")
                                 .replace("</result>", refs(self.more_outputs) + "</result>"))


class ProjectOfAborts(Project):
    def failed(self) -> list[str]:
        return []


@contextmanager
def daemon(host: Host, projects: Sequence[Project], cards: int = 0) -> Iterator[Client]:
    variables = host.simulated_cards(cards) if cards else {"OCL_ICD_VENDORS": str(host.folder()),
                                                           "CUDA_VISIBLE_DEVICES": ""}
    with ExitStack() as stack:
        client = Client(host.daemon("Stoker"), host.folder(), projects[0], variables)
        for project in projects:
            client.add_account(stack.enter_context(project))
        yield stack.enter_context(client)


def cpu_seconds(client: Client) -> float:
    return usage.totals([client.process.pid])[client.process.pid]["cpu_seconds"]


def stoker(host: Host, client: Client, command: str, *words: str) -> str:
    return output_of([host.built("bin/stoker"), *command.split(), "--dir", client.folder, *words], cwd=client.folder)


def cost_of_all_work(host: Host, projects: Sequence[Project], cards: int = 0) -> float:
    tasks = sum(len(project.waiting) for project in projects)
    with daemon(host, projects, cards) as client:
        client.wait("every report", PATIENCE, lambda: sum(len(project.succeeded) for project in projects) == tasks)
        return cpu_seconds(client)


def quick_tasks(count: int, cards: int = 0) -> list[Task]:
    return [Task(f"quick_{n}", Version("quick", QUICK, cards), "") for n in range(count)]


def inputs(host: Host, size: int) -> float:
    return cost_of_all_work(host, [ProjectOfManyFiles(size, 0)])


def outputs(host: Host, size: int) -> float:
    return cost_of_all_work(host, [ProjectOfManyFiles(0, size)])


def aborts(host: Host, size: int, by_name: bool = False) -> float:
    names = [f"doomed_{n}" for n in range(size)]
    project = ProjectOfAborts([Task(name, Version("endless", ENDLESS), "") for name in names])
    with daemon(host, [project]) as client:
        client.wait("a task to start", PATIENCE, lambda: usage.working_in(client.folder / "slots"))
        before = cpu_seconds(client)
        stoker(host, client, "abort --yes", *(names if by_name else [project.url]))
        client.wait("every report", PATIENCE, lambda: len(project.succeeded) == size)
        return cpu_seconds(client) - before


def batches(host: Host, size: int) -> float:
    project, results = Project([]), host.folder()
    with daemon(host, [project]) as client:
        client.wait("a request", PATIENCE, lambda: project.requests)
        before = cpu_seconds(client)
        stoker(host, client, "pause", "host")
        for n in range(size):
            stoker(host, client, "sweep --submit --class cpu", "--out", str(results / f"batch{n}"),
                   "--set", "seed=" + ",".join(map(str, range(TASKS_EACH))), "--", "/bin/true", str(n), "{seed}")
        stoker(host, client, "resume", "host")
        client.wait("every result", PATIENCE,
                    lambda: len(list(results.glob("*/seed=*/stdout.txt"))) == size * TASKS_EACH)
        return cpu_seconds(client) - before


def projects(host: Host, size: int) -> float:
    return cost_of_all_work(host, [Project(quick_tasks(TASKS_EACH)) for _ in range(size)])


def cards(host: Host, size: int) -> float:
    return cost_of_all_work(host, [Project(quick_tasks(TASKS_EACH * size, cards=1))], size)


# With the usual size of each.
DIMENSIONS: dict[str, tuple[Callable[[Host, int], float], int]] = {
    "inputs": (inputs, 500), "outputs": (outputs, 200), "aborts": (aborts, 2000),
    "named-aborts": (partial(aborts, by_name=True), 2000), "batches": (batches, 20), "projects": (projects, 5),
    "cards": (cards, 4)}


def measure(host: Host, name: str, size: int) -> dict[str, float]:
    return {CPU: DIMENSIONS[name][0](host, size)}


def runs(host: Host, options: argparse.Namespace) -> Iterator[tuple[str, bool, Callable[[], dict[str, float]]]]:
    for name in options.dimension or DIMENSIONS:
        for size in DIMENSIONS[name][1], 10 * DIMENSIONS[name][1]:
            yield f"{size:,} {name}", False, partial(measure, host, name, size)


def verdicts(figures: Figures) -> Iterator[Verdict]:
    for name, (_, size) in DIMENSIONS.items():
        yield from figures.judge(f"{10 * size:,} {name}", CPU, f"{size:,} {name}", "at most 15 times",
                                 lambda large, usual: large <= 15 * usual)
