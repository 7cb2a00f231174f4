"""libstoker as an app's author meets it: from outside the checkout, and run by `stoker run`."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD, OUTPUT = Path(os.environ["BUILD"]), Path(os.environ["OUTPUT"])
STOKER = OUTPUT / "bin/stoker"


class Outside(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="stoker-test-"))
        self.addCleanup(shutil.rmtree, self.folder)
        shutil.copytree(Path(__file__).parent / "fixtures", self.folder, dirs_exist_ok=True)
        (self.folder / "unit").write_text("seven\n\n")

    def run_(self, *command, status=0, **environment):
        done = subprocess.run(command, cwd=self.folder, env={**os.environ, **environment}, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def build(self, project, *flags, target="all"):
        self.run_("cmake", "-GNinja", "-S", project, "-B", f"{project}/build", *flags)
        self.run_("cmake", "--build", f"{project}/build", "--target", target, "-j2")

    def expect_runs(self, program, *arguments):
        shutil.rmtree(self.folder / "results", ignore_errors=True)
        self.run_(STOKER, "run", "--class", "opencl", "--out", "results", program, "unit", "--", *arguments)
        self.assertEqual((self.folder / "results/unit/out").read_text(), "7")


class Installed(Outside):
    def test_cmake_and_pkg_config_find_it_after_a_move(self):
        # The api folder's own script, because the top one writes a manifest into the build folder.
        self.run_("cmake", "--install", BUILD / "api", "--component", "library", "--prefix", "first")
        prefix = (self.folder / "first").rename(self.folder / "moved")
        for project in "c", "cpp":
            self.build(project, f"-DCMAKE_PREFIX_PATH={prefix}")
        lib = next(prefix.rglob("libstoker.so")).parent
        flags = self.run_("pkg-config", "--cflags", "--libs", "stoker-opencl", PKG_CONFIG_PATH=f"{lib}/pkgconfig")
        compiler = [os.environ.get("CXX", "c++"), *os.environ.get("CXXFLAGS", "").split()]
        flags += " " + os.environ.get("LDFLAGS", "")
        self.run_(*compiler, "cpp/main.cpp", "-o", "by_pkg_config", *flags.split(), f"-Wl,-rpath,{lib}")
        for program in "c/build/app", "c/build/app_shared", "cpp/build/app", "./by_pkg_config":
            self.expect_runs(program)
        self.assertIn(b"API_VERSION_7.4.0", (self.folder / "c/build/app").read_bytes())
        loaded = self.run_(sys.executable, "-B", "-c", "import stoker; stoker.start(); print(*open('/proc/self/maps'))",
                           PYTHONPATH=prefix / "lib/python3/dist-packages")
        self.assertIn(f"{lib.resolve()}/libstoker.so", loaded)

    def test_it_exports_only_its_own_names_and_needs_only_the_runtimes(self):
        libraries = list((OUTPUT / "lib").glob("libstoker*.so"))
        self.assertGreaterEqual(len(libraries), 2)
        for library in libraries:
            for line in self.run_("nm", "--dynamic", "--defined-only", library).splitlines():
                self.assertRegex(line, r" T stoker_\w+$")
        for line in self.run_("objdump", "-p", OUTPUT / "lib/libstoker.so").splitlines():
            if "NEEDED" in line:
                self.assertRegex(line, r" (libstdc\+\+|libgcc_s|libc|libm|ld-linux.*)\.so")


class Fetched(Outside):
    def test_it_needs_none_of_the_clients_libraries(self):
        hidden = ["PkgConfig", "CLI11", "CURL", "fmt", "LibXml2", "SQLite3", "GTest", "OpenCL", "CUDAToolkit"]
        self.build("fetched", "-DCMAKE_UNITY_BUILD=ON", *(f"-DCMAKE_DISABLE_FIND_PACKAGE_{n}=ON" for n in hidden),
                   target="app")
        self.expect_runs("fetched/build/app")


class OldGlibc(Outside):
    """The recipe in docs/writing-apps.md. `scripts/toolchain glibc-2.17` runs it with the compiler that it needs."""

    def test_an_app_needs_nothing_newer_and_runs_there(self):
        self.run_("cmake", "-GNinja", "-S", os.environ["SOURCE"], "-B", "library", "-DSTOKER_CLIENT=OFF",
                  "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_UNITY_BUILD=ON", "-DSTOKER_WERROR=ON", "-DSTOKER_CUDA=OFF")
        self.run_("cmake", "--build", "library", "-j2")
        static = "-DCMAKE_EXE_LINKER_FLAGS=-static-libstdc++ -static-libgcc"
        for project in "cpp", "portable":
            self.build(project, f"-DStoker_ROOT={self.folder}/library", static)
            needs = self.run_("objdump", "-p", f"{project}/build/app")
            self.assertNotRegex(needs, r"libstdc\+\+|libgcc_s|libstoker")
            self.assertLessEqual(max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", needs)), 17)

        libraries = Path(self.run_(os.environ["CXX"], "-print-sysroot").strip()) / "lib64"
        self.expect_runs(libraries / "ld-2.17.so", "--library-path", libraries, self.folder / "portable/build/app")
        self.assertEqual((self.folder / "results/unit/stdout.txt").read_text(), "2.17")


class Ctypes(Outside):
    def test_python_drives_the_abi(self):
        self.expect_runs(sys.executable, "-B", self.folder / "app.py", OUTPUT / "lib/libstoker.so")


class New(Outside):
    def test_it_makes_a_project_that_builds(self):
        advice = self.run_(STOKER, "new", "apps/my-darts/").replace("'", "")
        self.assertIn(f"-DCMAKE_PREFIX_PATH={OUTPUT.resolve()}", advice)
        self.assertIn("add_executable(my-darts main.cu)", (self.folder / "apps/my-darts/CMakeLists.txt").read_text())
        if (OUTPUT / "lib/cmake/Stoker/stoker_cuda_targets.cmake").exists():
            self.build("apps/my-darts", f"-DCMAKE_PREFIX_PATH={OUTPUT}", "-DCMAKE_CUDA_ARCHITECTURES=75-virtual")
            self.assertIn("stoker: ", self.run_("apps/my-darts/build/my-darts", status=75, CUDA_VISIBLE_DEVICES=""))

    def expect_pi(self, program, *flags, **environment):
        (self.folder / "first").write_text("20\n")
        (self.folder / "bad").write_text("many\n")
        said = self.run_(STOKER, "run", *flags, "--out", "results", program, "first", "bad", status=1, **environment)
        self.assertIn("write the number of rounds", said)
        self.assertAlmostEqual(float((self.folder / "results/first/out").read_text()), 3.1416, delta=0.03)

    def test_the_opencl_template_runs(self):
        self.assertIn("--class opencl", self.run_(STOKER, "new", "--template", "opencl", "darts"))
        self.build("darts", f"-DCMAKE_PREFIX_PATH={OUTPUT}", "-DCMAKE_BUILD_TYPE=Debug")
        self.expect_pi("darts/build/darts", "--class", "opencl")

    def test_the_python_template_runs_in_a_virtual_environment_as_advised(self):
        advice = self.run_(STOKER, "new", "--template", "python", "darts")
        self.run_(sys.executable, "-m", "venv", "--without-pip", "env")
        active = {"PATH": f"{self.folder}/env/bin:{os.environ['PATH']}", "PYTHONDONTWRITEBYTECODE": "1"}
        self.assertIn("ModuleNotFoundError", self.run_("darts/main.py", status=1, **active))
        for _ in range(2):
            self.run_("sh", "-c", re.search(r"^  (python3 .*)", advice, re.MULTILINE)[1], **active)
        self.expect_pi("darts/main.py", **active)

    def test_an_unknown_template_is_refused(self):
        self.assertIn("cuda, opencl or python", self.run_(STOKER, "new", "--template", "rust", "darts", status=2))
        self.assertFalse((self.folder / "darts").exists())

    def test_it_overwrites_nothing_and_refuses_what_cmake_would(self):
        refused = {"c": "exists already", "my app": "cannot name", "a)b": "cannot name", "all": "keeps the name"}
        for name, message in refused.items():
            self.assertIn(message, self.run_(STOKER, "new", name, status=2))
        self.assertFalse((self.folder / "c/main.cu").exists())


if __name__ == "__main__":
    unittest.main()
