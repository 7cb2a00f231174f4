"""A project on loopback that hands out a list of tasks, and keeps their uploads and reports."""

import hashlib
import platform
import re
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .signing import PUBLIC_KEY, signature

PLATFORM = {"aarch64": "aarch64-unknown-linux-gnu"}.get(platform.machine(), "x86_64-pc-linux-gnu")
FLOPS = 1e9
INPUT = b"input"
TASKS_A_REPLY = 50_000  # Within docs/limits.md.


def element(tag, *children, **fields):
    """One element a line, which BOINC's parser needs."""
    lines = "".join(f"<{key}>{value}</{key}>\n" for key, value in fields.items() if value != "")
    return f"<{tag}>\n{lines}{''.join(children)}</{tag}>\n"


@dataclass(frozen=True)
class Version:
    name: str
    program: bytes
    cards: float = 0  # NVIDIA's, for each task.
    plan_class: str = "cuda"  # If it has cards.
    input_name: str = "in"
    output_name: str = "out"
    memory_bytes: float = 1e7
    output_bytes: float = 1000

    @property
    def fields(self):
        return {"version_num": 100, "platform": PLATFORM, "plan_class": self.plan_class if self.cards else ""}


@dataclass(frozen=True)
class Task:
    name: str
    version: Version
    arguments: str
    seconds: float = 1
    input: str = "shared_in"


class Project:
    """Answers any request with all the work there is, whether or not the client wants some."""

    request_delay = 1

    def __init__(self, tasks, content=INPUT):
        """Every input holds `content`."""
        self.waiting, self.content = deque(tasks), content
        self.files = {version.name: version.program for version in {task.version for task in self.waiting}}
        self.out = set()
        self.uploads = {}  # By task.
        self.succeeded = {}  # For each task that was reported.
        self.complaints = {}  # The report of each that failed.
        self.requests = 0
        self.lock = threading.Lock()
        self.server = Server(("127.0.0.1", 0), Handler)
        self.server.project = self
        self.url = f"http://127.0.0.1:{self.server.server_port}/"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def outputs(self):
        with self.lock:
            return list(self.uploads.values())

    def failed(self):
        with self.lock:
            return [name for name, succeeded in self.succeeded.items() if not succeeded]

    def answer(self, path, body):
        """The HTTP status and the body."""
        with self.lock:
            if path == "/":
                return 200, f"<scheduler>{self.url}scheduler</scheduler>\n".encode()
            if path == "/scheduler":
                self.requests += 1
                return self.schedule(body)
            if path == "/file_upload_handler":
                return self.take_upload(re.search(r">(\w+)_out<", body)[1], body.partition("<data>\n")[2])
            return self.download(path[1:])

    def download(self, name):
        return 200, self.files.get(name, self.content)

    def take_upload(self, name, content):
        if content:  # Otherwise the client asks how much has arrived.
            self.uploads[name] = content
        return 200, element("data_server_reply", status=0, file_size=0).encode()

    def take_report(self, name, succeeded, report):
        self.out.discard(name)
        self.succeeded[name] = succeeded
        if not succeeded:
            self.complaints[name] = report

    def room(self):
        return TASKS_A_REPLY

    def orders(self):
        return []

    def schedule(self, request):
        parts = [] if "<code_sign_key>" in request else [element("code_sign_key", PUBLIC_KEY)]
        for report in re.findall(r"<result>(.*?)</result>", request, re.S):
            name = re.search(r"<name>(.*?)<", report)[1]
            self.take_report(name, "<state>5<" in report and "<exit_status>0<" in report, report)
            parts.append(element("result_ack", name=name))
        parts += self.orders()
        tasks = [self.waiting.popleft() for _ in range(min(self.room(), len(self.waiting)))]
        self.out.update(task.name for task in tasks)
        parts += map(self.describe_version, {task.version for task in tasks})
        parts += map(self.describe_file, {task.input for task in tasks})
        parts += map(self.describe_task, tasks)
        return 200, element("scheduler_reply", "<dont_use_dcf/>\n", *parts, scheduler_version=803, master_url=self.url,
                            project_name="bench", request_delay=self.request_delay, userid=1, user_name="bench",
                            hostid=1 if "<hostid>0<" in request else "").encode()

    def describe_file(self, name, *flags):
        content = self.files.get(name, self.content)
        return element("file_info", *flags, name=name, url=self.url + name, nbytes=len(content),
                       md5_cksum=hashlib.md5(content).hexdigest())

    def describe_version(self, version):
        name = version.name
        program = self.describe_file(name, "<executable/>\n", element("file_signature", signature(version.program)))
        return (element("app", name=name, user_friendly_name=name) + program +
                element("app_version", element("file_ref", "<main_program/>\n", file_name=name),
                        element("coproc", type="NVIDIA", count=version.cards) if version.cards else "",
                        app_name=name, api_version="7.20.5", avg_ncpus=0.05 if version.cards else 1, flops=FLOPS,
                        **version.fields))

    def describe_task(self, task):
        name, output, version = task.name, f"{task.name}_out", task.version
        return (element("workunit", element("file_ref", file_name=task.input, open_name=version.input_name),
                        name=f"wu_{name}", app_name=version.name, command_line=task.arguments,
                        rsc_fpops_est=task.seconds * FLOPS, rsc_fpops_bound=(task.seconds + 3600) * 10 * FLOPS,
                        rsc_memory_bound=version.memory_bytes, rsc_disk_bound=max(1e6, 2 * version.output_bytes)) +
                element("file_info", "<generated_locally/>\n<upload_when_present/>\n", name=output,
                        max_nbytes=version.output_bytes, url=f"{self.url}file_upload_handler") +
                element("result", element("file_ref", file_name=output, open_name=version.output_name), name=name,
                        wu_name=f"wu_{name}", report_deadline=int(time.time()) + 14 * 86400, **version.fields))


class Server(ThreadingHTTPServer):
    request_queue_size = 64


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # The client hangs up when it is stopped, or a task is aborted.
            super().handle()

    def do_GET(self):
        length = int(self.headers.get("Content-Length", 0))
        if len(body := self.rfile.read(length)) < length:
            raise ConnectionError("the client was killed in mid-request")
        status, content = self.server.project.answer(self.path, body.decode(errors="replace"))
        self.wfile.write(f"HTTP/1.1 {status} -\r\nContent-Length: {len(content)}\r\n\r\n".encode() + content)

    do_POST = do_GET
