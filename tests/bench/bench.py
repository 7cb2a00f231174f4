"""Measures Stoker beside its peers, and holds each figure against its target.

The exit status is 1 if a run failed or a target was missed. `scripts/bench chart FILE` draws the results of gpu,
and `scripts/bench chaos` runs a healthy project beside a careless one.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from harness import Failure, Skip
from harness.host import TESTS, Host
from harness.report import Figures, print_table, show
from measures import gpu, growth, handoff, history, idle, noop, polled, queue, sharing, sweep, table

MEASURES = {"gpu": gpu, "sharing": sharing, "sweep": sweep, "handoff": handoff, "idle": idle, "queue": queue,
            "polled": polled, "growth": growth, "noop": noop, "table": table, "history": history}


def at_least(least):
    def number(text):
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"{text} is less than {least}")
        return int(text)

    return number


def parse():
    listing = "".join(f"\n  {name:9}{measure.__doc__}" for name, measure in MEASURES.items())
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__, epilog=f"measures:{listing}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False)
    add = parser.add_argument
    add("measures", nargs="*", metavar="MEASURE", help="default: all that this host can run")
    add("--stoker-only", action="store_true", help="leave out the peers")
    add("--row", choices=gpu.ROWS, action="append", metavar="NAME",
        help=f"a row of gpu; may be repeated (default: {', '.join(gpu.ROWS)})")
    add("--queued", type=at_least(100), action="append", metavar="N",
        help="a depth for queue; may be repeated (default: 1000, 10000 and 100000; BOINC gets those up to 10000)")
    add("--dimension", choices=growth.DIMENSIONS, action="append", metavar="NAME",
        help=f"one of growth; may be repeated (default: {', '.join(growth.DIMENSIONS)})")
    add("--tasks", type=at_least(2), metavar="N",
        help="for gpu (default: 30), handoff (31), polled (20000), noop (5000), table (100000) and history (300000)")
    add("--repeats", type=at_least(1), default=3, metavar="N", help="runs of a command in noop and table (default: 3)")
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    add("--build", type=Path, default=TESTS.parent / "build", metavar="DIR",
        help="use the programs built in DIR, and install and build nothing")
    add("--boinc", type=Path, metavar="PATH", help="stock BOINC's program (default: boinc/usr/bin/boinc in the build)")
    add("--dir", type=Path, default=Path("/var/tmp"), help="where to work, on a real disk (default: /var/tmp)")
    add("--keep", action="store_true", help="keep the logs there even if no run fails")
    sharing.add_options(parser.add_argument_group("sharing").add_argument)
    sweep.add_options(parser.add_argument_group("sweep").add_argument)
    options = parser.parse_intermixed_args()
    for name in set(options.measures) - set(MEASURES):
        parser.error(f"{name} is not a measure; there are {', '.join(MEASURES)}")
    if not (options.build / "bin/stoker").is_file():
        parser.error(f"there is no {options.build}/bin/stoker; --build takes the folder of a release build")
    if options.boinc and not options.boinc.is_file():
        parser.error(f"{options.boinc} is not a file; --boinc takes the program itself")
    for folder in options.dir, (options.json or options.dir / "_").parent:
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            parser.error(f"{folder} is not a folder that you can write to")
    if mistake := sharing.mistake_in(options):
        parser.error(mistake)
    options.queued = set(options.queued or (1_000, 10_000, 100_000))
    return options


def run_measure(measure, host, options, result):
    """Fills in `result`, and yields after each run."""
    for label, is_peer, run in measure.runs(host, options):
        if is_peer and options.stoker_only:
            continue
        print(f"  {label}: ", end="", flush=True)
        try:
            figures = result["figures"][label] = run()
            print("; ".join(f"{show(figure)} {name}" for name, figure in figures.items()))
        except Skip as why:
            result["skipped"][label] = str(why)
            print(f"skipped, since {why}")
        except (Failure, OSError, subprocess.TimeoutExpired) as why:
            result["failed"][label] = str(why)
            print(f"FAILED: {why}")
        result["verdicts"] = list(map(asdict, measure.verdicts(result["figures"])))
        yield


def run_all(host, options):
    report = {"hardware": host.describe(), "measures": {}}
    print_table([(f"{name}:", fact) for name, fact in report["hardware"].items()])
    for name in dict.fromkeys(options.measures or MEASURES):
        print(f"\n{name}: {MEASURES[name].__doc__}")
        began = time.monotonic()
        result = report["measures"][name] = {"figures": Figures(), "verdicts": [], "skipped": {}, "failed": {}}
        for _ in run_measure(MEASURES[name], host, options, result):
            if options.json:  # Now, so that an interruption keeps what was measured.
                options.json.write_text(json.dumps(report, indent=2) + "\n")
        print(f"  That took {time.monotonic() - began:.0f} s.")
    return report["measures"]


def main():
    sys.stdout.reconfigure(line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that no client is left running.
    options = parse()
    build, scratch = options.build.resolve(), Path(tempfile.mkdtemp(prefix="stoker-bench-", dir=options.dir)).resolve()
    failed = []
    try:
        results = run_all(Host(build, (options.boinc or build / "boinc/usr/bin/boinc").resolve(), scratch), options)
        failed = [f"{name} ({label})" for name, result in results.items() for label in result["failed"]]
    finally:
        if not failed and not options.keep:
            shutil.rmtree(scratch, ignore_errors=True)
    rows = [(name, row["figure"], show(row["stoker"]), row["peer"], row["target"], row["result"])
            for name, result in results.items() for row in result["verdicts"]]
    if rows:
        print()
        print_table([("Measure", "Figure", "Stoker", "Beside", "Target", "Result"), *rows])
    if failed:
        print(f"\nFailed: {', '.join(failed)}. The logs are kept in {scratch}.")
    elif options.keep:
        print(f"\nThe logs are kept in {scratch}.")
    return 1 if failed or any(row[-1] == "MISSED" for row in rows) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"scripts/bench: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)
