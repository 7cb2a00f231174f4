#!/usr/bin/env python3
"""Estimates pi by throwing darts. The file `in` holds the number of rounds, and `out` gets the estimate.

With PyTorch, put the model on stoker.torch_device(), and save with stoker.save_checkpoint(state, torch.save).
"""

import random
import sys

import stoker

DARTS = 1000  # A round.


def read_rounds() -> int:
    file = stoker.resolve("in")
    if stoker.is_standalone() and not file.exists():
        print("There is no file 'in', so the input is: 1000", file=sys.stderr)
        return 1000
    text = file.read_bytes().removeprefix(b"\xef\xbb\xbf").strip()
    if not text.isdigit() or int(text) < 1:
        sys.exit("in: write the number of rounds in plain ASCII digits, such as 1000")
    return int(text)


def throw_darts(seed: int) -> int:
    draw = random.Random(seed).random
    return sum(draw() ** 2 + draw() ** 2 < 1 for _ in range(DARTS))


def run_task() -> None:
    rounds = read_rounds()
    done, hits = stoker.load_checkpoint() or (0, 0)
    with stoker.lease():  # All that comes before may overlap the previous task's kernels.
        while done < rounds:
            hits += throw_darts(done)
            done += 1
            if stoker.safe_point(done / rounds):
                stoker.save_checkpoint((done, hits))
    stoker.resolve("out").write_text(f"{4 * hits / DARTS / done:.6f}\n")


if __name__ == "__main__":
    stoker.start()
    for _ in stoker.tasks():  # Imports, and whatever stands above this line, serve many tasks.
        run_task()
