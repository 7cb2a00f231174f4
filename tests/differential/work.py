"""A task and a reply as plain data, which variations change before they are written out.

Each character of a text stands for one byte, since replies have no fixed encoding.
"""

import gzip
import hashlib
import shlex
import time
from dataclasses import dataclass, field
from typing import Callable

from harness.project import FLOPS, PLATFORM, element
from harness.signing import PUBLIC_KEY, signature

Edit = Callable[[str], str]
URL = "@URL@"  # Each client has a server of its own.

# `resolve` does what BOINC's library does. `again` is false only in a task's first run.
PRELUDE = r"""#!/bin/sh
set -e
export PATH=/usr/bin:/bin LC_ALL=C
resolve() {
  link=$([ -L "$1" ] || sed -n '1s/^<soft_link>\(.*\)<\/soft_link>$/\1/p' "$1" 2>/dev/null | head -c 600)
  printf %s "${link:-$1}" | sed 's/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g'
}
told() { sed -n "s/.*<$1>\([^<]*\)<.*/\1/p" init_data.xml; }
again() { [ -e has_run ] || { : > has_run; false; }; }
"""


def as_bytes(text: str) -> bytes:
    return text.encode("latin-1")


def escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;")


@dataclass
class File:
    """A file, with the reference to it."""
    name: str
    open_name: str = ""
    content: str | None = None  # None for an output.
    signed: bool = False
    packed: bool = False
    fields: dict[str, object] = field(default_factory=dict)  # In place of the usual; "" leaves one out.
    extra: str = ""
    in_ref: str = ""

    @property
    def path(self) -> str:
        return "files/" + hashlib.md5(as_bytes(f"{self.name}{self.content}")).hexdigest()

    def served(self) -> bytes:
        content = as_bytes(self.content or "")
        return gzip.compress(content) if self.packed else content

    def info(self) -> str:
        usual: dict[str, object] = {"url": f"{URL}file_upload_handler", "max_nbytes": 1000000}
        signed = ""
        if self.content is not None:
            content = as_bytes(self.content)
            usual = {"gzipped_url" if self.packed else "url": URL + self.path, "nbytes": len(content),
                     "md5_cksum": hashlib.md5(content).hexdigest()}
            signed = element("file_signature", signature(content)) if self.signed else ""
        return element("file_info", signed, self.extra, **{"name": escaped(self.name)} | usual | self.fields)

    def ref(self) -> str:
        return element("file_ref", self.in_ref, file_name=escaped(self.name), open_name=escaped(self.open_name))


class Task:
    """It has an app of its own, a script that writes its arguments and its input to its output."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.variations: list[str] = []
        self.program = File(f"{name}_app", signed=True, extra="<executable/>\n", in_ref="<main_program/>\n")
        self.input = File(f"{name}_in", "in", f"input of {name}\n")
        self.output = File(f"{name}_out", "out")
        self.more: dict[str, list[File]] = {"app_version": [], "workunit": [], "result": []}
        self.fields: dict[str, dict[str, object]] = {record: {} for record in self.more}
        self.extra = dict.fromkeys(self.more, "")
        self.between = ""  # Before each record.
        self.edits: list[Edit] = []
        self.arrange: Callable[[list[str]], list[str]] = list
        self.prefix = ""
        self.before: list[str] = []
        self.writes: list[str] = []
        self.after: list[str] = []
        self.ending = "echo 0 > boinc_finish_called"

    def script(self) -> str:
        def in_slot(file: File) -> str:
            return shlex.quote(f"./{self.prefix}/{file.open_name}" if file.open_name else file.name)

        writes = ["printf '[%s]' \"$@\"", 'cat "$(resolve "$IN")"', *self.writes]
        return PRELUDE + "\n".join([
            f"IN={in_slot(self.input)} OUT={in_slot(self.output)}", *self.before, 'mkdir -p "$(dirname "$OUT")"',
            "{", *writes, "} > result", 'cat result > "$(resolve "$OUT")"', *self.after, self.ending, ""])

    def files(self) -> dict[str, list[File]]:
        self.program.content = self.script()
        return {"app_version": [*self.more["app_version"], self.program],
                "workunit": [self.input, *self.more["workunit"]], "result": [self.output, *self.more["result"]]}

    def text(self) -> str:
        version = {"version_num": 100, "platform": PLATFORM}
        usual: dict[str, dict[str, object]] = {
            "app_version": {"app_name": self.name, **version, "api_version": "7.20.5", "avg_ncpus": 1, "flops": FLOPS,
                            "file_prefix": self.prefix},
            "workunit": {"name": f"wu_{self.name}", "app_name": self.name, "command_line": "--from 1",
                         "rsc_fpops_est": FLOPS, "rsc_fpops_bound": 1e5 * FLOPS, "rsc_memory_bound": 1e6,
                         "rsc_disk_bound": 1e7},
            "result": {"name": self.name, "wu_name": f"wu_{self.name}", **version,
                       "report_deadline": int(time.time()) + 14 * 86400}}
        records = [element("app", name=self.name, user_friendly_name=self.name)]
        for record, files in self.files().items():
            records += [file.info() for file in files]
            records.append(element(record, *(file.ref() for file in files), self.extra[record],
                                   **usual[record] | self.fields[record]))
        text = "".join(self.between + record for record in self.arrange(records))
        for edit in self.edits:
            text = edit(text)
        return text


@dataclass
class Reply:
    """All the work of one round. Its first task is plain, and shows that the reply was taken."""
    tasks: list[Task]
    variations: list[str] = field(default_factory=list)
    before: str = ""
    root: str = "<scheduler_reply>"
    parts: str = ""
    after: str = ""
    files: list[File] = field(default_factory=list)
    cut_off: Task | None = None  # It comes first, in a reply that lacks its end.

    def served(self) -> dict[str, bytes]:
        tasks = self.tasks + ([self.cut_off] if self.cut_off else [])
        files = self.files + [file for task in tasks for own in task.files().values() for file in own]
        return {file.path: file.served() for file in files}

    def text(self, content: str) -> str:
        return (f"{self.before}{self.root}\n<scheduler_version>803</scheduler_version>\n<dont_use_dcf/>\n"
                f"<project_name>Differential</project_name>\n<master_url>{URL}</master_url>\n"
                f"{self.parts}{content}</scheduler_reply>\n{self.after}")

    def with_work(self, tasks: list[Task]) -> str:
        return self.text("<hostid>1</hostid>\n" + "".join(task.text() for task in tasks) +
                         element("code_sign_key", PUBLIC_KEY))
