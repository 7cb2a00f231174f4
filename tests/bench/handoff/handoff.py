#!/usr/bin/env python3
"""How close a batch of short CUDA tasks comes to the same kernels run back to back in one process.

Needs an NVIDIA card. Only the first that CUDA lists is used.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from itertools import pairwise
from pathlib import Path

KERNEL_SECONDS = 0.01


def spans_in(text):
    return sorted(tuple(map(float, line.split())) for line in text.splitlines())


def timed(command, folder):
    began = time.monotonic()
    out = subprocess.run(list(map(str, command)), cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
    return out, time.monotonic() - began


def calibrate(app, folder):
    """The rounds that make a kernel last KERNEL_SECONDS, on a card that has warmed up."""
    rounds = 20_000
    for _ in range(3):
        [(began, ended)] = spans_in(timed([app, 50, rounds], folder)[0])
        rounds = round(rounds * KERNEL_SECONDS * 50 / (ended - began))
    return rounds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[3] / "build")
    parser.add_argument("--tasks", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=1.0, help="of kernels in each task")
    options = parser.parse_args()
    stoker, app = options.build.resolve() / "bin/stoker", options.build.resolve() / "test-bin/bench_kernels"
    os.environ.setdefault("CUDA_VISIBLE_DEVICES", "0")
    kernels = round(options.seconds / KERNEL_SECONDS)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rounds = calibrate(app, folder)
        inputs = [folder / f"task{n:03}" for n in range(options.tasks)]
        for path in inputs:
            path.touch()
        runs = {"one process": timed([app, kernels * options.tasks, rounds], folder)}
        _, wall = timed([stoker, "run", "--class", "cuda", "--out", "out", app, *inputs, "--", kernels, rounds], folder)
        runs["stoker run"] = "".join((folder / "out" / path.name / "stdout.txt").read_text() for path in inputs), wall
        loop = 'for task in $(seq "$1"); do "$2" "$3" "$4" || exit; done'
        runs["shell loop"] = timed(["sh", "-c", loop, "sh", options.tasks, app, kernels, rounds], folder)

    print(f"{options.tasks} tasks of {kernels} kernels of {KERNEL_SECONDS * 1000:.0f} ms")
    print(f"{'':12} {'first to last kernel':>22} {'whole command':>18} {'median gap':>12} {'largest gap':>12}")
    [(began, ended)], limit_wall = spans_in(runs["one process"][0]), runs["one process"][1]
    for label, (text, wall) in runs.items():
        spans = spans_in(text)
        span = max(end for _, end in spans) - spans[0][0]
        gaps = [1000 * (later[0] - earlier[1]) for earlier, later in pairwise(spans)] or [0]
        if min(gaps) < 0:
            raise SystemExit(f"{label}: two tasks were on the card at once")
        print(f"{label:12} {span:12.2f} s {(ended - began) / span:7.1%} {wall:8.2f} s {limit_wall / wall:7.1%}"
              f" {statistics.median(gaps):9.2f} ms {max(gaps):9.2f} ms")


if __name__ == "__main__":
    main()
