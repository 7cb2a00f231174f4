"""`stoker sweep` on 32 small PyTorch trainings, beside GNU parallel, on one card."""

import argparse
import hashlib
import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import Failure, Skip
from harness.host import TESTS, Host, new_user, output_of
from harness.report import Figures, Verdict

SECONDS = "s"
RATES, SEEDS = ("0.003", "0.001", "0.0003", "0.0001"), tuple("12345678")
ROWS = ("stoker", "1", "4", "8", "16", "32")
STOKER = "stoker sweep"


def row(text: str) -> str:
    if not re.fullmatch(r"stoker|[1-9][0-9]*", text):
        raise argparse.ArgumentTypeError(f"{text} is neither stoker nor a number of jobs")
    return text


def add_options(add: Callable[..., object]) -> None:
    add("--jobs", type=row, nargs="+", default=ROWS, metavar="ROW",
        help=f"stoker, or GNU parallel's number of jobs (default: {' '.join(ROWS)})")
    add("--torch", default="python3", metavar="PYTHON", help="a Python that has PyTorch (default: python3)")
    add("--train-steps", type=int, default=3000, metavar="N", help="the length of a training (default: 3000)")


def label_of(jobs: str) -> str:
    return STOKER if jobs == "stoker" else f"GNU parallel -j{jobs}"


class Sweep:
    def __init__(self, host: Host, options: argparse.Namespace) -> None:
        self.host, self.python, self.steps = host, options.torch, options.train_steps
        self.first_results: list[str] = []
        self.warm = False

    def training(self, rate: str, seed: str, to: str | Path, steps: int) -> list[str | Path]:
        return [self.python, TESTS / "bench/train.py", "--steps", str(steps), "--lr", rate, "--seed", seed, "--to", to]

    def command(self, jobs: str) -> list[str | Path]:
        if jobs == "stoker":
            return [self.host.built("bin/stoker"), "sweep", "--out", "runs", "--set", f"lr={','.join(RATES)}",
                    "--set", f"seed={','.join(SEEDS)}", "--", *self.training("{lr}", "{seed}", "{out}", self.steps)]
        if not shutil.which("parallel"):
            raise Skip("GNU parallel is not installed")
        return ["parallel", "--quote", f"-j{jobs}", *self.training("{1}", "{2}", "runs/{#}", self.steps),
                ":::", *RATES, ":::", *SEEDS]

    def warm_up(self) -> None:
        """So that no row pays for reading PyTorch from the disk."""
        if not self.host.card():
            raise Skip("there is no card that CUDA lists")
        folder = self.host.folder()
        try:
            output_of(self.training(RATES[0], SEEDS[0], folder, 1))
        except (Failure, OSError) as why:
            raise Skip(f"{self.python} cannot train; name another with --torch: {str(why)[-200:].strip()}") from None
        self.warm = True

    def run(self, jobs: str) -> dict[str, float]:
        command, folder = self.command(jobs), self.host.folder(f"sweep-{jobs}-")
        if not self.warm:
            self.warm_up()
        environment = os.environ | new_user(folder)
        environment["CUDA_VISIBLE_DEVICES"] = environment.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
        began = time.monotonic()
        said = output_of(command, cwd=folder, env=environment)
        seconds = time.monotonic() - began
        (folder / "said.txt").write_text(said)
        self.compare(sorted(file.read_text() for file in folder.glob("runs/*/result.json")))
        return {SECONDS: seconds, "s a task": seconds / len(self.first_results)}

    def compare(self, results: list[str]) -> None:
        if len(set(results)) != len(RATES) * len(SEEDS):
            raise Failure(f"there are {len(set(results))} different results, of {len(RATES) * len(SEEDS)}")
        self.first_results = self.first_results or results
        if results != self.first_results:
            raise Failure("the results differ from those of the first row")
        devices = ", ".join({json.loads(result)["device"] for result in results})
        # For comparing rows that were run by separate commands.
        print(f"results {hashlib.sha256(''.join(results).encode()).hexdigest()[:12]} on {devices}; ", end="")


def runs(host: Host, options: argparse.Namespace) -> Iterator[tuple[str, bool, Callable[[], dict[str, float]]]]:
    sweep = Sweep(host, options)
    for jobs in dict.fromkeys(options.jobs):
        yield label_of(jobs), jobs != "stoker", partial(sweep.run, jobs)


def verdicts(figures: Figures) -> Iterator[Verdict]:
    yield from figures.judge(STOKER, SECONDS, label_of("1"), "at most 1/4", lambda ours, peer: 4 * ours <= peer)
    by_hand = [label for label in figures if label not in (STOKER, label_of("1"))]
    if by_hand:
        best = min(by_hand, key=lambda label: figures[label][SECONDS])
        yield from figures.judge(STOKER, SECONDS, best, "none", lambda ours, peer: None)
