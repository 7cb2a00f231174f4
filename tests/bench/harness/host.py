"""This machine, as a measure sees it: the programs to compare, folders to work in, and the cards."""

import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from . import Failure, Skip
from .client import Client
from .isolation import isolate
from .project import Project, Version

TESTS = Path(__file__).resolve().parents[2]


def output_of(command, **how):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace", **how)
    if done.returncode != 0:
        raise Failure(f"{command[0]} ended with status {done.returncode}: {(done.stdout + done.stderr)[-1500:]}")
    return done.stdout


def new_user(folder: Path) -> dict[str, str]:
    """The variables under which a batch has default settings, and remembers no tuning."""
    for name in "state", "rules":
        (folder / name).mkdir()
    return {"XDG_STATE_HOME": str(folder / "state"), "STOKER_DIR": str(folder / "rules")}


class Host:
    def __init__(self, build, boinc, scratch):
        self.build, self.boinc, self.scratch = build, boinc, scratch
        self.not_isolated = None
        try:
            isolate()
        except OSError as error:
            self.not_isolated = error.strerror

    def folder(self, prefix=None):
        return Path(tempfile.mkdtemp(prefix=prefix, dir=self.scratch))

    def built(self, name, needs="a release build"):
        if not (self.build / name).exists():
            raise Skip(f"there is no {self.build / name}, which needs {needs}")
        return self.build / name

    def sleeper(self, cards=0):
        program = self.built("test-bin/bench_boinc_sleeper", "libboinc-app-dev").read_bytes()
        return Version("gpu_sleeper" if cards else "sleeper", program, cards)

    def daemon(self, name):
        if name == "Stoker":
            return self.built("bin/stokerd")
        if not self.boinc.is_file():
            raise Skip(f"there is no {self.boinc}; give stock BOINC's program with --boinc")
        if self.not_isolated:
            raise Skip(f"BOINC runs only in a network namespace, and none can be made: {self.not_isolated}")
        return self.boinc

    @contextmanager
    def client(self, name, tasks, variables=(), **options):
        """Starts "Stoker" or "BOINC", with a project that has `tasks` for it."""
        program = self.daemon(name)
        with Project(tasks) as project, Client(program, self.folder(), project, variables, **options) as client:
            yield client

    def simulated_cards(self, count: int = 1) -> dict[str, str]:
        """The variables that show a program this many NVIDIA cards of one model."""
        rig = json.loads((TESTS / "simgpu/rigs/one-nvidia.json").read_text())
        card = rig["cards"][0]
        rig["cards"] = [card | {"id": f"card{n}", "pci": f"0000:{n + 1:02x}:00.0",
                                "uuid": f"{card['uuid'][:-2]}{n:02x}"} for n in range(count)]
        rig["platforms"][0]["devices"] = [each["id"] for each in rig["cards"]]
        file = self.folder() / "rig.json"
        file.write_text(json.dumps(rig))
        lines = output_of([sys.executable, "-B", "-m", "simgpu", "install", self.built("release/simgpu"), file,
                           self.folder()], cwd=TESTS).splitlines()
        return dict(line.split("=", 1) for line in lines) | {"CUDA_VISIBLE_DEVICES": ",".join(map(str, range(count)))}

    def card(self):
        """The first usable card that CUDA lists, or None."""
        devices = json.loads(output_of([self.built("bin/stoker"), "devices", "--json"]))["devices"]
        return next((f"{device['name']}, driver {device['driver_version']}" for device in devices
                     if device["usable"] and device["cuda"] and device["cuda"]["ordinal"] == 0), None)

    def describe(self):
        model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        facts = {"CPU": f"{len(os.sched_getaffinity(0))} cores, {model[1] if model else platform.machine()}",
                 "GPU": self.card() or "none",
                 "System": f"{platform.freedesktop_os_release()['PRETTY_NAME']}, Linux {platform.release()}",
                 "File system": output_of(["df", "--output=fstype", self.scratch]).split()[-1]}
        if self.boinc.is_file() and not self.not_isolated:
            facts["BOINC"] = output_of([self.boinc, "--version"]).split()[0]
        return facts
