"""The chaos run's projects: a healthy one, and one whose every task is careless in some way."""

import re
from collections.abc import Iterable
from contextlib import suppress

from .project import Handler, Project, Task, Version, element

PRELUDE = """#!/bin/sh
PATH=/usr/bin:/bin
read -r link <out || exit 1
link=${link#*>}; out=${link%<*}; project=${0%/*}
fill() { while :; do cat /dev/zero; sleep 0.1; done 2>&-; }
finish() { echo result >"$out" && : >boinc_finish_called; }
"""

# Its child leaves its group and its session, and holds a lock that shows whether a task starts beside its remains.
HEALTHY = Version("healthy", (PRELUDE + """exec 6>lock
flock -n 6 || { echo beside its remains >"$out"; : >boinc_finish_called; exit; }
setsid env -i /bin/sleep "$1" & wait
finish
""").encode())

OVER_BOUND = 196
FAILS = "any but 0"
# Each kind's script, and the exit status that it is to be reported with, if only one is right. Any task
# may be blamed for what another of its project has put in their common folders.
MISDEEDS: dict[str, tuple[str, int | str | None]] = {
    "fills_slot": ("cat /dev/zero >junk; exit 1", FAILS),
    "fills_and_stays": ("fill >junk", OVER_BOUND),
    "fills_by_an_orphan": ("(setsid sh -c 'while :; do cat /dev/zero; sleep 0.1; done' >junk 2>&- &); sleep 600",
                           OVER_BOUND),
    "fills_and_succeeds": ("finish; cat /dev/zero >junk; exit 0", None),
    "fills_and_cleans_up": ("cat /dev/zero >junk; sleep 0.5; rm junk; exit 1", FAILS),
    "fills_stderr": ("cat /dev/zero >&2; exit 1", FAILS),
    "fills_output": ('fill >"$out"', OVER_BOUND),
    "fills_tmp": ('fill >"${TMPDIR:-.}/junk"', OVER_BOUND),
    "fills_home": ('fill >"${XDG_CACHE_HOME:-.}/junk"', OVER_BOUND),
    "fills_project": ('fill >"$project/junk"', OVER_BOUND),
    "fills_nameless": ("exec 5>junk; rm junk; fill >&5", OVER_BOUND),
    "fills_inodes": ("while :; do seq 20000 | xargs touch; sleep 0.1; done 2>&-", OVER_BOUND),
    "leaves_children": ("for _ in 1 2 3 4 5; do setsid env -i /bin/sleep 600 & done; finish", None),
    "kills_keeper": ("[ -e once ] || { : >once; setsid env -i /bin/sleep 600 & kill -9 $PPID; wait; }; finish", None),
    "leaves_fifos": ('rm stderr.txt; mkfifo stderr.txt trickle_up.xml "$project/app_config.xml" '
                     '"$project/app_info.xml"; finish', None),
    "leaves_links": ('ln -sf /dev/zero "$project/app_config.xml"; ln -s ../../gui_rpc_auth.cfg "$out"; '
                     ": >boinc_finish_called", FAILS),
    "leaves_huge_files": ('rm -f "$project/app_config.xml"; truncate -s 1T "$project/app_config.xml" "$out"; '
                          ": >boinc_finish_called", FAILS),
    "empties_slot": ("rm -rf ./*; exit 1", FAILS),
    "crashes": (r"printf '\033[2J\nforged line\n' >&2; kill -SEGV $$", FAILS),
    "endless_input": ("finish", FAILS),
    "huge_input": ("finish", FAILS),
}


def kind_of(name: str) -> str:
    return name.partition("_")[2].removesuffix("_in")


class Resending(Project):
    """Sends a task again whose reply the client did not live to store."""

    request_delay = 0

    def __init__(self, tasks: Iterable[Task], queue: int) -> None:
        super().__init__(tasks)
        self.tasks, self.queue = {task.name: task for task in self.waiting}, queue
        self.mistakes: list[str] = []

    def room(self) -> int:
        return max(self.queue - len(self.out), 0)

    def schedule(self, request: str) -> tuple[int, bytes]:
        lost = self.out - set(re.findall(r"<name>(.*?)<", request))
        self.out -= lost
        self.waiting.extendleft(self.tasks[name] for name in sorted(lost))
        return super().schedule(request)


class HealthyProject(Resending):
    def __init__(self, prefix: str, count: int, seconds: float) -> None:
        super().__init__((Task(f"{prefix}{n}", HEALTHY, str(seconds)) for n in range(count)), queue=40)

    def take_report(self, name: str, succeeded: bool, report: str) -> None:
        if not succeeded or self.uploads.get(name) != "result\n":
            self.mistakes.append(f"{name} uploaded {self.uploads.get(name)!r}, and was reported as {report}")
        super().take_report(name, succeeded, report)


class EndlessHandler(Handler):
    def do_GET(self) -> None:
        kind = kind_of(self.path)
        if kind not in ("endless_input", "huge_input"):
            return super().do_GET()
        self.close_connection = True
        with suppress(ConnectionError):
            self.wfile.write(b"HTTP/1.0 200 -\r\n\r\n")
            while True:
                self.wfile.write(bytes(1 << 16))
        self.server.project.cut_short.add(self.path[1:].removesuffix("_in"))


class RogueProject(Resending):
    """Each task has an app of its own, or the client would soon set the one app aside and see no more."""

    def __init__(self, kinds: Iterable[str]) -> None:
        super().__init__((Task(f"r{n}_{kind}", Version(f"app{n}", (PRELUDE + MISDEEDS[kind][0]).encode()), "",
                               input=f"r{n}_{kind}_in") for n, kind in enumerate(kinds)), queue=2)
        self.server.RequestHandlerClass = EndlessHandler
        self.cut_short: set[str] = set()
        self.allowed = len(self.tasks)  # How many may have been sent by now.

    def room(self) -> int:
        return max(min(super().room(), self.allowed - len(self.out) - len(self.succeeded)), 0)

    def orders(self) -> list[str]:
        """A file that is too large for the disk waits for room until its task is called off."""
        return [element("result_abort", name=name) for name in self.out & self.cut_short if "huge" in name]

    def describe_file(self, name: str, *flags: str) -> str:
        size = {"endless_input": "", "huge_input": "<nbytes>1e12</nbytes>"}.get(kind_of(name))
        usual = super().describe_file(name, *flags)
        return usual if size is None else re.sub("<nbytes>.*</nbytes>", size, usual)

    def take_upload(self, name: str, content: str) -> tuple[int, bytes]:
        if content not in ("", "result\n"):
            self.mistakes.append(f"{name} uploaded {content[:40]!r}")
        return super().take_upload(name, content)

    def take_report(self, name: str, succeeded: bool, report: str) -> None:
        wanted = MISDEEDS[kind_of(name)][1]
        if succeeded if wanted == FAILS else wanted is not None and f"<exit_status>{wanted}<" not in report:
            self.mistakes.append(f"{name} should have had exit status {wanted}, but was reported as {report[:600]}")
        super().take_report(name, succeeded, report)
