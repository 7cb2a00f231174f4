#!/usr/bin/env python3
"""Has a release's own programs write a fixture: write_fixture.py BIN_FOLDER fixtures/schema-N-midway

It stops a daemon with a task in every state, and a `stoker run` half way. The projects' names do not resolve: they
are reached through a proxy on loopback, so that the test can stand in for them on any port.
"""

import hashlib
import http.server
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "bench"))
from harness.signing import PUBLIC_KEY, signature  # noqa: E402

# With `wait`, it checkpoints, sends a trickle and stays, until the file `go` is in the data directory.
APP = r"""post() { printf '\001%s\000' "$2" | dd of=boinc_mmap_file bs=1024 seek=$1 conv=notrunc 2>/dev/null; }
resolve() { if grep -qs soft_link $1; then sed 's/<[^>]*>//g' $1; else echo $1; fi; }
if [ "$1" = wait ] && [ ! -e ../../go ]; then
  echo '<variety>half</variety>' > trickle_up.xml; post 6 '<have_new_trickle_up/>'; echo resumed > state
  post 5 '<current_cpu_time>2</current_cpu_time><checkpoint_cpu_time>2</checkpoint_cpu_time>
    <fraction_done>0.5</fraction_done>'
  exec sleep 600
fi
{ cat state 2>/dev/null || echo fresh; } > $(resolve out); echo 'said <é>' >&2; touch boinc_finish_called
"""
PROGRAM = f"#!/bin/sh\n{APP}".encode()
FILES = {"app_100": PROGRAM, "table": b"sticky", "late": b"late"}
APP_INFO = """<app_info><app><name>app</name></app><file><name>mine</name></file><app_version><app_name>app</app_name>
<version_num>5</version_num><file_ref><file_name>mine</file_name><main_program/></file_ref></app_version></app_info>
"""


def file_info(name: str, more: str = "") -> str:
    return (f"<file_info><name>{name}</name><url>http://one.invalid/files/{name}</url><nbytes>{len(FILES[name])}"
            f"</nbytes><md5_cksum>{hashlib.md5(FILES[name]).hexdigest()}</md5_cksum>{more}</file_info>")


def task(name: str, arguments: str = "", source: str = "", output: str = "") -> str:
    inputs = f"<file_ref><file_name>{source}</file_name><open_name>in</open_name><copy_file/></file_ref>"
    return (f"<file_info><name>{name}_out</name><url>http://one.invalid/file_upload_handler</url><max_nbytes>1000"
            f"</max_nbytes><xml_signature>certificate</xml_signature>{output}</file_info>"
            f"<workunit><name>wu_{name}</name><app_name>app</app_name><rsc_fpops_est>1e9</rsc_fpops_est>"
            f"<rsc_fpops_bound>1e15</rsc_fpops_bound><rsc_memory_bound>1e6</rsc_memory_bound><rsc_disk_bound>1e8"
            f"</rsc_disk_bound><command_line>{arguments}</command_line>{inputs if source else ''}</workunit>"
            f"<result><name>{name}</name><wu_name>wu_{name}</wu_name><report_deadline>4e9</report_deadline>"
            f"<file_ref><file_name>{name}_out</file_name><open_name>out</open_name></file_ref></result>\n")


class Projects(http.server.BaseHTTPRequestHandler):
    """Acknowledges nothing, and holds up the download of `late` and the upload of `uploading_out`."""

    to_say: dict[str, str] = {}

    def answer(self, body: bytes, status: int = 200) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        name = self.path.rpartition("/")[2]
        page = f"<scheduler>http://{self.headers['Host']}/cgi</scheduler>".encode()
        self.answer(FILES.get(name, page), 503 if name == "late" else 200)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.path.endswith("/cgi"):
            status = int(b"uploading_out" in body)
            return self.answer(f"<data_server_reply><status>{status}</status></data_server_reply>".encode())
        name = self.headers["Host"].partition(".")[0]
        self.answer(f"<scheduler_reply><scheduler_version>803</scheduler_version><project_name>{name}</project_name>"
                    f"<hostid>7</hostid><code_sign_key>{PUBLIC_KEY}</code_sign_key>"
                    f"{self.to_say.pop(name, '')}</scheduler_reply>".encode())

    def log_message(self, *_: object) -> None:
        pass


def wait_for(condition: Callable[[], object]) -> None:
    limit = time.monotonic() + 30
    while not condition():
        if time.monotonic() > limit:
            sys.exit("the programs did not get there in time")
        time.sleep(0.3)


def write_daemon(programs: Path, root: Path) -> None:
    data = root / "data"
    own = data / "projects/two.invalid"
    own.mkdir(parents=True)
    (own / "app_info.xml").write_text(APP_INFO)
    (own / "mine").write_bytes(PROGRAM)
    (own / "mine").chmod(0o755)
    (data / "cc_config.xml").write_text("<cc_config><options><ncpus>2</ncpus></options></cc_config>\n")

    def stoker(verb: str, *words: object) -> str:
        command = [str(programs / "stoker"), verb, "--dir", str(data), *map(str, words)]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout

    def reaches(name: str, **wanted: object) -> None:
        wait_for(lambda: any(task["name"].partition("#")[0] == name and wanted.items() <= task.items()
                             for task in json.loads(stoker("tasks", "--json"))["tasks"]))

    def send(project: str, text: str) -> None:
        Projects.to_say[project] = text
        stoker("update", f"http://{project}.invalid/")

    daemon = subprocess.Popen([programs / "stokerd", "--dir", data, "--gui_rpc_unix_domain", "--skip_cpu_benchmarks",
                               *(word for name in ("one", "two") for word in
                                 ("--attach_project", f"http://{name}.invalid/", "key"))])
    try:
        wait_for(lambda: '"name": "two"' in stoker("projects", "--json"))
        send("one", file_info("app_100", f"<executable/><file_signature>{signature(PROGRAM)}</file_signature>")
             + "<app><name>app</name></app><app_version><app_name>app</app_name><version_num>100</version_num>"
             "<file_ref><file_name>app_100</file_name><main_program/></file_ref></app_version>"
             + file_info("table", "<sticky/><sticky_lifetime>1e9</sticky_lifetime>") + file_info("late")
             + task("to_report") + task("uploading", output="<gzip_when_done/>") + task("downloading", source="late"))
        reaches("to_report", state="done")
        reaches("uploading", state="uploading")
        send("one", task("started", "wait", "table"))
        reaches("started", fraction_done=0.5)
        # Every host has these files, so the batch can go on wherever the fixture is copied to.
        batch = ("--out", root, "/bin/sh")
        stoker("submit", *batch, "/bin/true", "--", "-c", APP)
        wait_for((root / "true/out").exists)
        stoker("submit", *batch, "/bin/cat", "/bin/ls", "--", "-c", APP, "sh", "wait")
        reaches("cat", fraction_done=0.5)
        stoker("pause", "host")
        send("one", task("waiting") + task("suspended") + task("aborted"))
        send("two", task("own"))
        stoker("pause", "suspended")
        stoker("abort", "aborted")
        reaches("aborted", state="aborted")
    finally:
        daemon.terminate()
        daemon.wait()


def write_run(programs: Path, root: Path) -> None:
    root.mkdir()
    (root / "app").write_text('#!/bin/sh\n[ "$(cat in)" = done ] || [ -e ../../../../go ] || exec sleep 600\n'
                              'cat in > out\n')
    (root / "app").chmod(0o755)
    for name in ("done", "begun"):
        (root / name).write_text(name)
    run = subprocess.Popen([programs / "stoker", "run", "--out", "r", "./app", "done", "begun"], cwd=root)
    wait_for((root / "r/done/out").exists)
    time.sleep(1)
    run.send_signal(signal.SIGINT)
    run.wait()


def main() -> None:
    programs, fixture = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    proxy = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Projects)
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(http_proxy=f"http://127.0.0.1:{proxy.server_port}", no_proxy="", CUDA_VISIBLE_DEVICES="",
                          OCL_ICD_VENDORS=f"{scratch}/none/")
        write_daemon(programs, Path(scratch))
        write_run(programs, Path(scratch, "run"))
        # Passwords, and what describes this machine.
        left_out = shutil.ignore_patterns("*.cfg", "boinc_socket", "lockfile", "init_data.xml", "master_*.xml",
                                          "sched_re*.xml", "stdoutdae.txt", "history.db*", "job_log_*")
        shutil.copytree(scratch, fixture, symlinks=True, ignore=left_out)


if __name__ == "__main__":
    main()
