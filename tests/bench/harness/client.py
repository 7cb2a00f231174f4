"""stokerd or stock BOINC as a process, attached to a scripted project. Both get the same files and flags."""

import hashlib
import os
import re
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

from . import Failure, usage
from .project import Project, element

PASSWORD = "bench"
OPTIONS = {"ncpus": 2, "use_all_gpus": 1, "skip_cpu_benchmarks": 1, "dont_contact_ref_site": 1,
           "report_results_immediately": 1, "max_file_xfers": 8, "max_file_xfers_per_project": 8}
PREFERENCES = {"run_on_batteries": 1, "run_if_user_active": 1, "run_gpu_if_user_active": 1, "suspend_cpu_usage": 0,
               "max_ncpus_pct": 100, "cpu_usage_limit": 100, "ram_max_used_busy_pct": 90, "ram_max_used_idle_pct": 90,
               "work_buf_min_days": 0.1, "work_buf_additional_days": 0.1, "disk_interval": 60,
               "disk_max_used_gb": 100, "disk_max_used_pct": 100, "disk_min_free_gb": 0.001}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Client:
    def __init__(self, program, folder, project, variables=(), flags=(), **options):
        """`options` go into cc_config.xml. Tuning is off unless STOKER_TUNE is set, here or in `variables`."""
        self.folder, self.project, self.port = folder.resolve(), project, free_port()
        self.command = [program, "--dir", self.folder, "--gui_rpc_port", str(self.port), "--no_info_fetch", *flags]
        inherited = {name: value for name, value in os.environ.items() if not re.search("(?i)_proxy$|DISPLAY", name)}
        # With no tools on its PATH, BOINC starts no container, whose daemon is outside the network namespace.
        self.environment = {"STOKER_TUNE": "0", **inherited, "PATH": "/nonexistent", "HOME": str(self.folder),
                            **dict(variables)}
        self.folder.mkdir(parents=True, exist_ok=True)
        for name, text in {
            "cc_config.xml": element("cc_config", element("options", **OPTIONS | options)),
            "global_prefs_override.xml": element("global_preferences", **PREFERENCES),
            "gui_rpc_auth.cfg": PASSWORD,
        }.items():
            self.write_private(name, text)
        self.add_account(project)

    def write_private(self, name: str, text: str) -> None:
        (self.folder / name).touch(0o600)
        (self.folder / name).write_text(text)

    def add_account(self, project: Project) -> None:
        """Before it starts."""
        self.write_private(f"account_127.0.0.1_{project.server.server_port}.xml",
                           element("account", master_url=project.url, authenticator="0123456789abcdef" * 2))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        for pid in usage.working_in(self.folder / "slots"):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def start(self):
        with (self.folder / "client.log").open("ab") as log:
            self.process = subprocess.Popen(self.command, cwd=self.folder, env=self.environment,
                                            stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def stop(self):
        self.process.terminate()
        self.process.wait(90)  # BOINC gives its apps 65 s.

    def wait(self, what, seconds, condition):
        deadline = time.monotonic() + seconds
        while not condition():
            if self.process.poll() is not None:
                raise self.failure(f"the client ended with status {self.process.returncode}")
            if failed := self.project.failed():
                raise self.failure(f"task {failed[0]} failed")
            if time.monotonic() > deadline:
                raise self.failure(f"waited {seconds:.0f} s for {what}")
            time.sleep(0.05)

    def failure(self, problem):
        lines = (self.folder / "client.log").read_text(errors="replace").splitlines()
        return Failure("\n    ".join([f"{problem}; the log ends with:", *lines[-15:]]))

    def apps(self):
        return {pid for pid, name in usage.working_in(self.folder).items() if name in self.project.files}

    def own_processes(self):
        """The client and its helpers, such as Stoker's keepers."""
        found = usage.working_in(self.folder)
        return {pid for pid, name in found.items() if name not in self.project.files} | {self.process.pid}

    @contextmanager
    def rpc(self):
        """Yields a function that makes one GUI RPC."""
        def call(operation, **fields):
            request = element(operation, **fields) if fields else f"<{operation}/>\n"
            peer.sendall(element("boinc_gui_rpc_request", request).encode() + b"\x03")
            answer = bytearray()
            while not answer.endswith(b"\x03"):
                if not (block := peer.recv(1 << 20)):
                    raise self.failure(f"the client hung up on {operation}")
                answer += block
            if b"<error>" in answer[:200] or b"<unauthorized" in answer[:200]:
                raise self.failure(f"{operation} was answered with {answer[:200].decode()!r}")
            return answer.decode(errors="replace")

        with socket.create_connection(("127.0.0.1", self.port), timeout=120) as peer:
            nonce = re.search("<nonce>(.*)</nonce>", call("auth1"))[1]
            call("auth2", nonce_hash=hashlib.md5((nonce + PASSWORD).encode()).hexdigest())
            yield call

    def update(self):
        with self.rpc() as call:
            call("project_update", project_url=self.project.url)
