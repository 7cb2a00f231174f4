"""Gives one reply to one client, and notes what comes of each task."""

import gzip
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from harness import Failure
from harness.client import Client
from harness.project import Handler, Server, element
from work import URL, Reply, as_bytes

PATIENCE_SECONDS = 150


@dataclass
class Fate:
    report: str = "not reported"  # "STATE/EXIT_STATUS"
    said: str = ""
    uploads: dict[str, bytes] = field(default_factory=dict)

    @property
    def finished(self) -> bool:
        return self.report == "5/0"


class ByteHandler(Handler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode("latin-1")
        status, content = self.server.project.answer(self.path[1:].partition("?")[0], body)
        place = ""
        if self.path.startswith("/moved/"):
            status, place = 302, f"Location: {self.path.replace('moved', 'files')}\r\n"
        self.wfile.write(as_bytes(f"HTTP/1.1 {status} -\r\n{place}Content-Length: {len(content)}\r\n\r\n") + content)

    do_GET = do_POST


def value(name: str, text: str) -> str:
    found = re.search(f"<{name}>(.*?)</{name}>", text, re.S)
    return found[1] if found else ""


class Round:
    """The project's side."""

    def __init__(self, reply: Reply, must_report: bool) -> None:
        self.reply, self.must_report, self.files = reply, must_report, reply.served()
        self.unsent = [reply.with_work(reply.tasks)]
        if reply.cut_off:
            self.unsent.insert(0, reply.with_work([reply.cut_off]).rpartition("</scheduler_reply>")[0] + "</sched")
        self.fates = {task.name: Fate() for task in [*reply.tasks, reply.cut_off] if task}
        self.asked = False
        self.server = Server(("127.0.0.1", 0), ByteHandler)
        self.server.project = self
        self.url = f"http://127.0.0.1:{self.server.server_port}/"

    def answer(self, path: str, body: str) -> tuple[int, bytes]:
        if path in self.files:
            return 200, self.files[path]
        pages = {"": lambda _: f"<scheduler>{URL}scheduler</scheduler>\n", "scheduler": self.schedule,
                 "file_upload_handler": self.take_upload}
        return (200, as_bytes(pages[path](body).replace(URL, self.url))) if path in pages else (404, b"")

    def schedule(self, request: str) -> str:
        self.asked = True
        reports = request.split("<result>")[1:]
        acknowledgements = "".join(element("result_ack", name=self.note(report)) for report in reports)
        return self.unsent.pop(0) if self.unsent else self.reply.text(acknowledgements)

    def note(self, report: str) -> str:
        fate = self.fates[name := value("name", report)]
        fate.report = f"{value('state', report)}/{value('exit_status', report)}"
        fate.said = value("stderr_out", report)
        return name

    def take_upload(self, request: str) -> str:
        header, has_data, data = request.partition("<data>\n")
        if has_data:
            name, content = value("name", header), as_bytes(data)
            owner = next(fate for task, fate in self.fates.items() if task in name)
            # Compressors differ in their bytes.
            owner.uploads[name] = b"gzip:" + gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content
        return element("data_server_reply", status=0, file_size=0)

    def is_over(self, client: Client) -> bool:
        """Also cuts short the waits that a failure brings."""
        if not self.asked:
            return False
        with client.rpc() as call:
            held = call("get_results").split("<result>")[1:]
            all_ready = bool(held) and all("<ready_to_report/>" in task for task in held)
            if all_ready and not self.must_report:
                for task in held:
                    self.note(task)
                return True
            if self.unsent or all_ready:
                call("project_update", project_url=self.url)
        return not held and self.fates[self.reply.tasks[0].name].report != Fate.report


def play(reply: Reply, program: Path, folder: Path, must_report: bool) -> dict[str, Fate]:
    """Unless it `must_report`, the client is taken at its word, which saves BOINC's ten seconds."""
    project = Round(reply, must_report)
    threading.Thread(target=project.server.serve_forever, daemon=True).start()
    # Loading OpenCL drivers would take most of the CPU time.
    client = Client(program, folder, project, variables={"OCL_ICD_VENDORS": "/nonexistent"},
                    flags=["--no_gpus", "--allow_multiple_clients", "--no_priority_change"],
                    ncpus=32, report_results_immediately=0, max_file_xfers=64, max_file_xfers_per_project=64)
    deadline = time.monotonic() + PATIENCE_SECONDS
    with project.server, client:
        while time.monotonic() < deadline and client.process.poll() is None:
            with suppress(ConnectionError, Failure):
                if project.is_over(client):
                    break
            time.sleep(0.5)
        project.server.shutdown()
    return project.fates
