"""What `cmake --install` puts in a prefix, used from there after the prefix has been moved."""

import gzip
import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
import urllib.request
from pathlib import Path

BUILD = Path(os.environ["BUILD"])


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="stoker-test-")).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        # The packaging folder's own script, because the top one writes a manifest into the build folder.
        subprocess.run(["cmake", "--install", BUILD / "packaging", "--prefix", cls.folder / "first"], check=True,
                       stdout=subprocess.DEVNULL)
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved")
        cls.environment = {**os.environ, "PATH": f"{cls.prefix}/bin:{os.environ['PATH']}"}
        (cls.folder / "unit").write_text("seven\n")

    def run_(self, *command, status=0):
        done = subprocess.run(command, cwd=self.folder, env=self.environment, text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def start_daemon(self, data, *launcher):
        daemon = subprocess.Popen([*launcher, "stokerd", "--dir", data, "--no_gui_rpc", "--skip_cpu_benchmarks"],
                                  cwd=self.folder, env=self.environment, stdout=subprocess.DEVNULL)
        self.addCleanup(daemon.wait)
        self.addCleanup(daemon.terminate)
        while subprocess.run([self.prefix / "bin/stoker", "projects", "--dir", self.folder / data],
                             capture_output=True).returncode != 0:
            self.assertIsNone(daemon.poll())

    def test_it_runs_a_batch_on_a_cpu_and_on_an_opencl_device(self):
        for name in "cpu", "opencl":
            self.run_("stoker", "run", "--class", name, "--out", name, "sh", "unit", "--", "-c", "tr a-z A-Z <in >out")
            self.assertEqual((self.folder / name / "unit/out").read_text(), "SEVEN\n")

    def test_the_web_demo_serves_its_page_and_computes(self):
        if "STOKER_WEB:BOOL=OFF" in (BUILD / "CMakeCache.txt").read_text():
            self.skipTest("this build has no web page")
        server = subprocess.Popen(["stoker", "web", "--demo", "--port", "0"], env=self.environment, text=True,
                                  stdout=subprocess.PIPE)
        self.addCleanup(server.communicate)
        self.addCleanup(server.terminate)
        url = next(line.split()[-1] for line in server.stdout if line.startswith("The page is at"))
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def fetch(path):
            with opener.open(url + path) as reply:
                return reply.read().decode()

        files = re.findall(r'(?:src|href)="(.*?)"', fetch(""))
        self.assertIn("main.js", files)
        for name in files:
            self.assertTrue(fetch(name))
        while "<state>running</state>" not in fetch("api/hosts"):
            time.sleep(0.1)

    def test_new_names_the_prefix(self):
        self.assertIn(f"-DCMAKE_PREFIX_PATH={self.prefix} ", self.run_("stoker", "new", "darts").replace("'", ""))

    def test_the_examples_pass_the_check(self):
        example = self.prefix / "share/doc/stoker/config/examples/global_prefs_override.xml"
        self.assertIn("No mistakes", self.run_("stoker", "config", "check", example))

    def test_submit_names_a_path_that_the_daemons_sandbox_hides(self):
        (self.folder / "private").mkdir()
        sandbox = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs none private && exec "$@"', "-"]
        if subprocess.run([*sandbox, "true"], cwd=self.folder, capture_output=True).returncode != 0:
            self.skipTest("this host allows no user namespaces")
        self.start_daemon("data", *sandbox)
        submit = ["stoker", "submit", "--dir", "data", "--out"]
        self.assertIn(f"hides {self.folder}/private/new;", self.run_(*submit, "private/new", "true", status=2))
        self.assertIn("Queued 1 task", self.run_(*submit, "shared/new", "true", "unit"))

    def test_the_man_pages_have_every_command_and_option_of_help(self):
        for program, *words in ["stokerd"], ["stoker"], ["stoker", "run"], ["stoker", "config", "show"]:
            page = gzip.decompress((self.prefix / f"share/man/man1/{program}.1.gz").read_bytes()).decode()
            if words:
                page = page.split(f".SS stoker {' '.join(words)}\n")[1].split(".SS ")[0]
            # CLI11 2.5 and later set long options further in.
            pattern = r"^(?:  (?=[a-z])| {2,10}(?=-))([a-z][a-z-]*|--\w+)\b"
            listed = set(re.findall(pattern, self.run_(program, *words, "--help"), re.MULTILINE))
            self.assertGreater(len(listed), 2)
            for name in listed - {"--version"}:
                self.assertIn(name.replace("-", "\\-") if name[0] == "-" else f".SS stoker {name}\n", page)

    def test_bash_completes_commands_and_options(self):
        script = 'source "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _stoker "$1"; echo "${COMPREPLY[@]}"'
        cases = {"stoker d": "drain detach devices doctor", "stoker config ": "check show reload",
                 "stoker run --out x --cl": "--class --classes", "stoker log --f": "--follow", "stoker run ": "",
                 "stoker run x -- --": "", "stoker sweep --ta": "--table",
                 "stokerd --gui": "--gui_rpc_port --gui_rpc_unix_domain"}
        for line, offered in cases.items():
            words = line.split(" ")
            file = self.prefix / "share/bash-completion/completions" / words[0]
            self.assertEqual(self.run_("bash", "-c", script, "-", file, *words).strip(), offered, line)


if __name__ == "__main__":
    unittest.main()
