"""Installs a rig's drivers, or checks an inventory against the rig. See README.md."""

import argparse
import sys
from pathlib import Path

from .installer import install_rig
from .rig import load


def main() -> int:
    parser = argparse.ArgumentParser(prog="simgpu", description=__doc__)
    parser.add_argument("action", choices=["install", "check"])
    parser.add_argument("built", type=Path, help="the folder with the built drivers")
    parser.add_argument("rig", type=Path)
    parser.add_argument("target", nargs=argparse.REMAINDER, help="the folder to install in, or the command to check")
    options = parser.parse_args()
    rig = load(options.rig)
    if options.action == "install":
        for name, value in install_rig(rig, options.built, options.target[0]).items():
            print(f"{name}={value}")
        return 0
    from .scoring.stoker import score  # Slow to import, and most callers only install.

    problems = score(options.target, rig, options.built)
    print("\n".join(problems))
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
