#!/usr/bin/env python3
"""Runs a healthy project beside one that misbehaves, while the daemon and keepers are killed at random.

The healthy project must lose no task, and keep 90% of the speed that it has beside a well-behaved one under the same
kills. The seed decides the order of the misdeeds, and what is killed when. The exit status is 77 if this host cannot
cage the run.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from harness import Failure, Skip, cage, usage
from harness.client import Client
from harness.project import element
from harness.rogues import MISDEEDS, HealthyProject, Resending, RogueProject

TARGET = 0.9
PATIENCE = 120  # Seconds without a report, for a busy machine.
TURN = 0.1


class Run:
    """One daemon with four CPUs, of which the healthy project may use two, so that it gains nothing by a failure."""

    def __init__(self, client: Client, other: Resending, seed: int) -> None:
        self.client, self.healthy, self.other = client, client.project, other
        self.dice = random.Random(seed)
        self.kills = {"daemon": 0, "keeper": 0}
        self.notices = 0

    def prepare(self) -> None:
        folder, port = self.client.folder, self.other.server.server_port
        (folder / f"account_127.0.0.1_{port}.xml").write_text(
            element("account", master_url=self.other.url, authenticator="f" * 32))
        for project in self.healthy, self.other:
            own = folder / "projects" / f"127.0.0.1_{project.server.server_port}"
            own.mkdir(parents=True)
            (own / "app_config.xml").write_text(element("app_config", project_max_concurrent=2))

    def named(self, program: str) -> list[int]:
        return sorted(pid for pid, name in usage.working_in(self.client.folder).items() if name == program)

    def kill_some(self) -> None:
        victims, which = self.dice.choice(["daemon", "keeper", "keeper", "daemon keeper"]), self.dice.random()
        if "daemon" in victims:
            self.client.process.kill()
            self.client.process.wait()
            self.kills["daemon"] += 1
        if "keeper" in victims and (keepers := self.named("stoker-keeper")):
            with suppress(ProcessLookupError):
                os.kill(keepers[int(which * len(keepers))], signal.SIGKILL)
                self.kills["keeper"] += 1
        if "daemon" in victims:
            self.client.start()

    def update(self) -> None:
        """Cuts the back-offs short."""
        if self.client.process.poll() is not None:
            raise self.client.failure(f"the daemon ended with status {self.client.process.returncode}")
        with suppress(ConnectionError, Failure), self.client.rpc() as call:
            for project in self.healthy, self.other:
                call("project_update", project_url=project.url)

    def tidy(self) -> None:
        """Plays the owner, to whom the daemon leaves a file whose making no daemon has seen."""
        notices = (self.client.folder / "client.log").read_bytes().count(b"files that may be yours")
        if notices > self.notices:
            for junk in self.client.folder.glob("projects/*/junk"):
                junk.unlink(missing_ok=True)
        self.notices = notices

    def until(self, done: Callable[[], bool], progress: Callable[[], float], kill_every: float) -> None:
        """Kills come at random points of `progress`."""
        next_kill, seen, moved = self.dice.expovariate(1 / kill_every), progress(), time.monotonic()
        while not done():
            time.sleep(TURN)
            self.tidy()
            self.update()
            if mistakes := self.healthy.mistakes + self.other.mistakes:
                raise self.client.failure(mistakes[0])
            if progress() > seen:
                seen, moved = progress(), time.monotonic()
            elif time.monotonic() - moved > PATIENCE:
                raise self.client.failure(f"nothing moves; {sorted(self.healthy.out | self.other.out)} are out")
            if seen >= next_kill and self.named("stoker-keeper"):
                next_kill += self.dice.expovariate(1 / kill_every)
                self.kill_some()

    def finish(self) -> None:
        """Every task that has been sent must come back, and leave no process."""
        both = self.healthy, self.other
        for project in both:
            project.queue = 0
        # Those that were lost on the way are not sent again.
        self.until(lambda: not any(project.out for project in both),
                   lambda: sum(len(project.succeeded) for project in both), 1e12)
        self.client.stop()
        deadline = time.monotonic() + PATIENCE
        while left := usage.working_in(self.client.folder):
            if time.monotonic() > deadline:
                raise self.client.failure(f"processes are left: {left}")
            time.sleep(TURN)


def with_daemon(options: argparse.Namespace, name: str, other: Resending, play: Callable[[Run], None]) -> Run:
    healthy = HealthyProject("h", 50_000, 0.1 if options.short else 1)
    healthy.queue = 6 if options.short else 20
    with healthy, other, cage.small_disk(options.scratch / name, options.disk) as folder:
        log = (options.logs or options.scratch) / f"{name}.log"
        log.write_text("")
        (folder / "client.log").symlink_to(log.resolve())
        client = Client(options.stokerd, folder, healthy, flags=["--no_gpus", "--no_priority_change"], ncpus=4)
        run = Run(client, other, options.seed)
        run.prepare()
        with client:
            play(run)
            run.finish()
    print(f"{name}: {len(healthy.succeeded)} healthy tasks were right, beside {len(other.succeeded)} others, "
          f"through {run.kills['daemon']} kills of the daemon and {run.kills['keeper']} of keepers")
    return run


def misdeeds(seed: int, count: int) -> list[str]:
    """Each kind once, before any comes again."""
    dice = random.Random(seed)
    return [kind for _ in range(count) for kind in dice.sample(list(MISDEEDS), len(MISDEEDS))][:count]


def short_form(options: argparse.Namespace) -> bool:
    rogue = RogueProject(misdeeds(options.seed, len(MISDEEDS)))
    with_daemon(options, "careless", rogue, lambda run: run.until(
        lambda: len(rogue.succeeded) == len(rogue.tasks), lambda: len(rogue.succeeded), kill_every=3))
    return True


def speed_beside(options: argparse.Namespace, name: str, other: Resending) -> float:
    speeds = []

    def play(run: Run) -> None:
        run.until(lambda: bool(run.healthy.uploads), lambda: 0, 1e12)
        began, before = time.monotonic(), len(run.healthy.uploads)

        def clock() -> float:
            elapsed = time.monotonic() - began
            if isinstance(other, RogueProject):
                other.allowed = int(elapsed / options.misdeed_every) + 1
            return elapsed

        run.until(lambda: clock() > options.seconds, clock, options.kill_every)
        speeds.append((len(run.healthy.uploads) - before) / clock())

    with_daemon(options, name, other, play)
    return speeds[0]


def long_form(options: argparse.Namespace) -> bool:
    rogue = RogueProject(misdeeds(options.seed, int(options.seconds / options.misdeed_every) + 1))
    rogue.allowed = 0
    troubled = speed_beside(options, "careless", rogue)
    usual = speed_beside(options, "well-behaved", HealthyProject("w", 50_000, 1))
    print(f"{troubled:.3f} against {usual:.3f} tasks a second: {troubled / usual:.1%}, and the target is {TARGET:.0%}")
    return troubled >= TARGET * usual


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench chaos", description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build", help="default: the release build")
    add("--short", action="store_true", help="each misdeed once, and nothing is timed")
    add("--seed", type=int, default=1)
    add("--seconds", type=float, default=180, help="for each of the two runs (default: 180)")
    add("--misdeed-every", type=float, default=4, metavar="SECONDS", help="default: 4")
    add("--kill-every", type=float, default=6, metavar="SECONDS", help="on average (default: 6)")
    add("--disk", type=int, default=64, metavar="MIB", help="the size of the data directory's disk (default: 64)")
    add("--logs", type=Path, metavar="DIR", help="keep the daemon's logs in this folder")
    options = parser.parse_args()
    options.stokerd = options.build.resolve() / "bin/stokerd"
    if not options.stokerd.is_file():
        parser.error(f"there is no {options.stokerd}; --build takes the folder of a build")
    if min(options.seconds, options.misdeed_every, options.kill_every) <= 0 or not 32 <= options.disk <= 4096:
        parser.error("times must be above 0, and the disk from 32 to 4096 MiB")
    if options.logs and not options.logs.is_dir():
        parser.error(f"{options.logs} is not a folder")
    try:
        cage.enter()
        with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
            options.scratch = Path(scratch)
            return 0 if (short_form if options.short else long_form)(options) else 1
    except Skip as why:
        print(f"Skipped, since {why}")
        return 77
    except Failure as failure:
        print(f"FAILED with seed {options.seed}: {failure}")
        return 1


if __name__ == "__main__":
    sys.exit(main())
