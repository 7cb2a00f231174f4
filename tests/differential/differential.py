#!/usr/bin/env python3
"""Gives seeded variations of replies and apps to both Stoker and BOINC's client, on a network with only loopback.

It fails if BOINC finishes a task and Stoker does not, or uploads something else, unless docs/projects.md lists that.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/bench"))
sys.dont_write_bytecode = True

from harness.isolation import isolate  # noqa: E402
from rounds import Fate, play  # noqa: E402
from variations import LISTED, deal  # noqa: E402
from work import Reply, Task  # noqa: E402

SKIPPED = 77
TASKS_A_REPLY = 5  # BOINC notices one exit a second, so many clients each get a few.
FAULTS = ("only BOINC finished", "the uploads differ", "BOINC took no work", "a cut-off reply was used")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("--seed", type=int, default=1, help="the same one gives the same tasks")
    add("--count", type=positive, default=60, help="varied tasks; the default has every variation of a task")
    add("--mix", type=positive, default=4, help="variations of one task")
    add("--only", default="", metavar="TEXT", help="use only the variations whose names hold this")
    add("--jobs", type=positive, default=24, help="clients at once")
    add("--build", type=Path, default=ROOT / "build", help="the folder with bin/stokerd")
    add("--boinc", type=Path, default=ROOT / "build/boinc/usr/bin/boinc", help="BOINC's client")
    add("--verbose", action="store_true", help="also show each task that either client did not finish")
    options = parser.parse_args()
    if not (options.build / "bin/stokerd").is_file():
        parser.error(f"there is no {options.build}/bin/stokerd; --build takes the folder of a build")
    return options


def verdict(reply: Reply, task: Task, boinc: Fate, stoker: Fate) -> str:
    if task is reply.cut_off:
        return "a cut-off reply was refused" if stoker == Fate() else "a cut-off reply was used"
    if not boinc.finished:
        if task is reply.tasks[0]:
            return "BOINC took no work"
        return "only Stoker finished" if stoker.finished else "neither finished"
    if stoker.finished:
        return "both finished alike" if stoker.uploads == boinc.uploads else "the uploads differ"
    manual = (ROOT / "docs/projects.md").read_text()
    listed = any(one.name in task.variations and one.listed in manual for one in LISTED)
    return "only BOINC finished, as listed" if listed else "only BOINC finished"


def compare(options: argparse.Namespace, scratch: Path) -> Counter[str]:
    replies = deal(options.seed, options.count, TASKS_A_REPLY, options.mix, options.only)
    programs = {"boinc": options.boinc.resolve(), "stoker": (options.build / "bin/stokerd").resolve()}
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        rounds = [{name: pool.submit(play, reply, program, scratch / f"{number}-{name}", must_report=name == "stoker")
                   for name, program in programs.items()}
                  for number, reply in enumerate(replies)]
        for number, (reply, clients) in enumerate(zip(replies, rounds)):
            for task in filter(None, [*reply.tasks, reply.cut_off]):
                fates = {name: client.result()[task.name] for name, client in clients.items()}
                counts[outcome := verdict(reply, task, **fates)] += 1
                if outcome in FAULTS or (options.verbose and outcome != "both finished alike"):
                    print(f"{task.name} of round {number}: {outcome}: {' '.join(task.variations or reply.variations)}")
                if outcome in FAULTS:
                    for name, fate in fates.items():
                        print(f"  {name}: {fate.report} {str(fate.uploads)[:300]} {fate.said[-300:]!r}")
    return counts


def main() -> int:
    options = parse()
    if not options.boinc.is_file():
        print(f"This needs {options.boinc}, which `scripts/setup test` provides.")
        return 1 if "CI" in os.environ else SKIPPED
    try:
        isolate()
    except OSError as error:
        print(f"BOINC's client runs only in a network namespace, and this host makes none: {error}")
        return SKIPPED
    scratch = Path(tempfile.mkdtemp(prefix="stoker-differential-"))
    counts = compare(options, scratch)
    print(f"Seed {options.seed}:", "; ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    if any(counts[fault] for fault in FAULTS):
        print(f"The clients' folders, with their logs and replies, are in {scratch}.")
        return 1
    shutil.rmtree(scratch, ignore_errors=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
