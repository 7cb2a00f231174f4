"""A project on loopback that hands out short tasks, makes some go wrong, and checks each report."""

import hashlib
import re
import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

QUEUE = 400
FAULT_EVERY = 25

# Only the shell's built-in commands, so that the time goes to the client.
APP = b"""#!/bin/sh
echo "task $1" >&2
case $1 in
  exits) exit 3 ;;
  crashes) ulimit -c 0; kill -SEGV $$ ;;
  restarts) [ -e once ] || { : >once; echo 0 >boinc_temporary_exit; exit 0; } ;;
esac
read -r link <out
link=${link#*>}
[ "$1" = no-output ] || echo result >"${link%<*}"
: >boinc_finish_called
"""

# Each kind of task, and whether it ends well. One that the server aborts may have finished already.
FAULTS = {"exits": False, "input-missing": False, "crashes": False, "input-damaged": False, "no-output": False,
          "upload-refused": False, "restarts": True, "upload-busy": True, "aborted": None}


def kind_of(name):
    number = int(name.split("_")[1])
    return "plain" if number % FAULT_EVERY else list(FAULTS)[number // FAULT_EVERY % len(FAULTS)]


class Project:
    def __init__(self, total):
        self.total = total
        self.sent = 0
        self.out = set()
        self.uploaded = set()
        self.turned_away = set()
        self.reported = Counter()
        self.requests = 0
        self.mistakes = []
        self.lock = threading.Lock()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.project = self
        self.url = f"http://127.0.0.1:{self.server.server_port}/"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def answer(self, path, body):
        """The HTTP status and the body."""
        with self.lock:
            if path == "/":
                return 200, f"<scheduler>{self.url}scheduler</scheduler>"
            if path == "/app":
                return 200, APP.decode()
            if path == "/scheduler":
                return self.schedule(body)
            if path == "/file_upload_handler":
                return self.take_upload(body)
            return {"input-missing": (404, ""), "input-damaged": (200, "other")}.get(kind_of(path), (200, "input"))

    def take_upload(self, body):
        name = re.search(r"t_\d+", body).group()
        if kind_of(name) == "upload-busy" and name not in self.turned_away:
            self.turned_away.add(name)
            return 503, ""
        status = -1 if kind_of(name) == "upload-refused" else 0
        if body.endswith("result\n"):
            self.uploaded.add(name)
        return 200, f"<data_server_reply><status>{status}</status><file_size>0</file_size></data_server_reply>"

    def schedule(self, request):
        self.requests += 1
        if self.requests % 20 == 0:
            return (500, "") if self.requests % 40 else (200, "<scheduler_reply><result><name>cut off")
        parts = [self.take_report(report) for report in re.findall(r"<result>(.*?)</result>", request, re.S)]
        parts += [f"<result_abort><name>{name}</name></result_abort>"
                  for name in self.out if kind_of(name) == "aborted"]
        parts.append(self.version())
        while self.sent < self.total and len(self.out) < QUEUE:
            self.sent += 1
            self.out.add(f"t_{self.sent}")
            parts.append(self.task(f"t_{self.sent}"))
        return 200, f"<scheduler_reply><scheduler_version>803</scheduler_version>{''.join(parts)}</scheduler_reply>"

    def take_report(self, report):
        name = re.search(r"<name>(.*?)<", report).group(1)
        succeeded = "<state>5<" in report and "<exit_status>0<" in report
        if name not in self.out:
            self.mistakes.append(f"{name} was reported twice")
        elif FAULTS.get(kind_of(name), True) not in (succeeded, None) or (succeeded and name not in self.uploaded):
            self.mistakes.append(f"{name} ({kind_of(name)}) was reported as {report}")
        self.out.discard(name)
        self.reported["succeeded" if succeeded else "failed"] += 1
        return f"<result_ack><name>{name}</name></result_ack>"

    def download(self, name, content, extra=""):
        return (f"<file_info><name>{name}</name><url>{self.url}{name}</url><nbytes>{len(content)}</nbytes>"
                f"<md5_cksum>{hashlib.md5(content).hexdigest()}</md5_cksum>{extra}</file_info>")

    def version(self):
        return (self.download("app", APP, "<executable/>") +
                "<app_version><app_name>soak</app_name><version_num>100</version_num><flops>1e9</flops>"
                "<file_ref><file_name>app</file_name><main_program/></file_ref></app_version>")

    def task(self, name):
        """One task in five has an input of its own, and the others share one."""
        source = f"{name}_in" if name[-1] in "05" else "t_1_in"
        return (self.download(source, b"input") +
                f"<file_info><name>{name}_out</name><url>{self.url}file_upload_handler</url>"
                "<max_nbytes>100</max_nbytes></file_info>"
                f"<workunit><name>{name}</name><app_name>soak</app_name><command_line>{kind_of(name)}</command_line>"
                "<rsc_fpops_est>1e9</rsc_fpops_est><rsc_disk_bound>1e6</rsc_disk_bound>"
                f"<file_ref><file_name>{source}</file_name><open_name>in</open_name></file_ref></workunit>"
                f"<result><name>{name}</name><wu_name>{name}</wu_name>"
                f"<report_deadline>{time.time() + 7 * 86400}</report_deadline>"
                f"<file_ref><file_name>{name}_out</file_name><open_name>out</open_name></file_ref></result>\n")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # The client hangs up on the transfers of an aborted task.
            super().handle()

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        status, text = self.server.project.answer(self.path, body)
        self.wfile.write(f"HTTP/1.1 {status} -\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode())

    do_POST = do_GET
