#!/usr/bin/env python3
"""Runs clang-tidy on the release build's translation units, and remembers those that were clean.

A unit is read again when its command, any of the project's files that it includes, or the checks change.
Usage: tidy.py [PATTERN]
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/release"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "stoker-tidy"
TIDY = ["clang-tidy", "-p", str(BUILD), "--config-file", str(ROOT / ".clang-tidy"), "--quiet",
        "--extra-arg=-Wno-error", "--extra-arg=-fno-caret-diagnostics"]


def output_of(command: list[str]) -> str:
    return subprocess.run(command, cwd=BUILD, check=True, stdout=subprocess.PIPE, text=True).stdout


def fingerprint(unit: dict[str, str]) -> str:
    words = shlex.split(unit["command"])
    rule = output_of([*words[: words.index("-o")], "-MM", unit["file"]])
    included = [BUILD / name for name in shlex.split(rule.replace("\\\n", " "))[1:]]
    texts = [path.read_text(errors="replace") for path in [ROOT / ".clang-tidy", *included]]
    whole = "\0".join([output_of(["clang-tidy", "--version"]), *TIDY, unit["command"], *texts])
    return hashlib.sha256(whole.replace(str(ROOT), "").encode()).hexdigest()


def is_clean(unit: dict[str, str]) -> bool:
    stamp = CACHE / fingerprint(unit)
    if not stamp.exists():
        if subprocess.run([*TIDY, unit["file"]], check=False).returncode != 0:
            return False
        stamp.touch()
    return True


def main() -> int:
    pattern = sys.argv[1] if len(sys.argv) > 1 else ""
    units = {unit["file"]: unit for unit in json.loads((BUILD / "compile_commands.json").read_text())}
    # Clang 14 cannot read CUDA 12 or later, so .cu files hold only kernels and their launches.
    chosen = [unit for name, unit in units.items()
              if not name.endswith(".cu") and re.search(pattern, name.removeprefix(str(ROOT)))]
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(is_clean, chosen))) else 1


if __name__ == "__main__":
    sys.exit(main())
