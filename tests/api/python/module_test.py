"""The Python module, in scripts that are run by hand and by `stoker run` and in a sweep."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from pathlib import Path

OUTPUT = Path(os.environ["OUTPUT"])
STOKER = OUTPUT / "bin/stoker"
PRELUDE = """#!/usr/bin/env python3
import atexit, multiprocessing, os, pathlib, sys, threading, time
import stoker
HERE = pathlib.Path(__file__).parent
def first_time(name):
    return not (HERE / name).exists() and (HERE / name).touch() is None
"""
ROWS = """
    stoker.start()
    with open(stoker.resolve("out"), "a") as out, stoker.lease():
        for row in range(stoker.load_checkpoint() or 0, 10):
            if row == 4:
                stoker.save_checkpoint(row)
            if row == 7 and first_time("reached"):
                {}
            print(row, file=out)
            print(row)
            (HERE / "rows").open("a").write(str(row))
"""
ALL_ROWS = "".join(f"{row}\n" for row in range(10))


class Module(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="stoker-test-")).resolve()
        self.addCleanup(shutil.rmtree, self.folder)
        self.app = self.folder / "app.py"
        (self.folder / "rules").mkdir()
        self.environment = os.environ | {
            "PYTHONPATH": str(OUTPUT / "lib/python3/dist-packages"), "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUNBUFFERED": "", "STOKER_DIR": str(self.folder / "rules"),
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def write(self, body: str) -> None:
        self.app.write_text(PRELUDE + textwrap.dedent(body))
        self.app.chmod(0o755)

    def begin(self, *command: str | Path) -> "subprocess.Popen[str]":
        one_cpu = {min(os.sched_getaffinity(0))}  # So that tasks run one at a time.
        process = subprocess.Popen(command, cwd=self.folder, env=self.environment, text=True, stdout=subprocess.PIPE,
                                   stderr=subprocess.STDOUT, preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))
        self.addCleanup(process.kill)
        return process

    def end(self, process: "subprocess.Popen[str]", status: int | None = 0) -> str:
        said = process.communicate()[0]
        if status is not None:
            self.assertEqual(process.returncode, status, said)
        return said

    def batch(self, *inputs: str) -> "subprocess.Popen[str]":
        return self.begin(STOKER, "run", "--out", "results", self.app, *inputs)

    def interrupt_at(self, mark: str) -> None:
        process = self.batch()
        while not (self.folder / mark).exists():
            if process.poll() is not None:
                self.fail(self.end(process, None))
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        self.end(process, 130)

    def read(self, name: str) -> str:
        return (self.folder / name).read_text()

    def test_a_stop_loses_nothing_and_lets_the_script_clean_up(self) -> None:
        self.write(ROWS.format("""
                atexit.register((HERE / "cleaned").touch)
                while not stoker.safe_point(0.7): time.sleep(0.001)
                stoker.save_checkpoint(row)"""))
        self.interrupt_at("reached")
        self.assertTrue((self.folder / "cleaned").exists())
        self.end(self.batch())
        self.assertEqual(self.read("rows"), "0123456789")
        self.assertEqual([self.read(f"results/app.py/{name}") for name in ("out", "stdout.txt")], [ALL_ROWS] * 2)

    def test_rows_are_there_once_after_a_kill_or_an_exception(self) -> None:
        for ending in "os.kill(os.getpid(), 9)", "raise KeyboardInterrupt", "1 / 0":
            with self.subTest(ending):
                self.setUp()
                self.write(ROWS.format(ending))
                self.end(self.begin(self.app), None)
                self.assertIn("resuming", self.end(self.begin(self.app)))
                self.assertEqual((self.read("out"), self.read("rows")), (ALL_ROWS, "0123456456789"))
                self.assertFalse((self.folder / "stoker_checkpoint").exists())

    def test_in_a_sweep_each_point_resumes_from_its_own_checkpoint(self) -> None:
        self.write("""
            stoker.start()
            _, flag, point, folder = sys.argv
            with open(f"{folder}/rows", "a") as out, stoker.lease():
                for row in range(stoker.load_checkpoint() or 0, 10):
                    if row == 4:
                        stoker.save_checkpoint(row)
                    print(row, file=out, flush=row > 5)
                    (HERE / f"steps{point}").open("a").write(str(row))
                    if row == 7 and first_time(point):
                        os.kill(os.getpid(), 9)
        """)
        for status in 1, 0:
            self.end(self.begin(STOKER, "sweep", "--out", "runs", "--set", "n=1,2", "--",
                                sys.executable, "app.py", "--device", "{n}", "{out}"), status)
        for point in "1", "2":
            self.assertEqual(self.read(f"runs/n={point}/rows"), ALL_ROWS)
            self.assertEqual(self.read(f"steps{point}"), "01234567456789")

    def test_no_checkpoint_is_saved_in_the_middle_of_a_compressed_file(self) -> None:
        self.write("""
            import bz2, gzip, lzma, zipfile
            stoker.start()
            for opener in gzip.open, bz2.open, lzma.open, zipfile.ZipFile:
                with opener(f"{opener.__module__}.out", "w") as packed:
                    try:
                        stoker.save_checkpoint(1)
                    except stoker.Error as error:
                        print(error)
                stoker.save_checkpoint(2)
            with gzip.open("gzip.out") as being_read:
                stoker.save_checkpoint(3)
        """)
        said = self.end(self.begin(self.app))
        for module in "gzip", "bz2", "lzma", "zipfile":
            self.assertIn(f"a {module} file is open for writing", said)

    def test_a_stop_that_is_swallowed_or_falls_on_a_thread_is_no_success(self) -> None:
        self.write("""
            def work():
                while True:
                    stoker.safe_point(0.5)
                    time.sleep(0.001)
            def bystander():
                while True:
                    with stoker.critical():
                        time.sleep(0.001)
                    time.sleep(0.001)
            stoker.start()
            with stoker.lease():  # Until the client has heard from the app, a stop is a signal.
                pass
            stopped = first_time("reached")
            if stopped:
                threading.Thread(target=bystander).start()
                (worker := threading.Thread(target=work)).start()
                worker.join()
                try:
                    stoker.next_task()
                except BaseException:
                    (HERE / "swallowed").touch()
            stoker.resolve("out").write_text("partial" if stopped else "whole")
        """)
        self.interrupt_at("reached")
        self.assertTrue((self.folder / "swallowed").exists())
        self.end(self.batch())
        self.assertEqual(self.read("results/app.py/out"), "whole")

    def test_the_scripts_exit_is_the_tasks(self) -> None:
        self.write("""
            stoker.start()
            with stoker.lease():
                exec(stoker.resolve("in").read_text())
        """)
        endings = {"raises": "1 / 0", "exits": "sys.exit(3)", "wraps": "sys.exit(256)", "succeeds": "sys.exit()"}
        for name, code in endings.items():
            (self.folder / name).write_text(code)
        said = self.end(self.begin(STOKER, "run", "--json", "--out", "results", self.app, *endings), 1)
        self.assertRegex(said, r'"done": 1\b')
        self.assertIn("ZeroDivisionError", said)
        self.assertIn("exit status 3", said)

    def test_one_process_takes_task_after_task_each_with_its_own_files(self) -> None:
        self.write("""
            stoker.start()
            for arguments in stoker.tasks():
                assert stoker.load_checkpoint() is None and not stoker.is_standalone() and stoker.cards() == []
                assert stoker.resolve("in").parent.samefile(os.environ["PWD"])
                stoker.save_checkpoint("mine")
                print(stoker.resolve("in").read_text(), *arguments)
                stoker.resolve("out").write_text(str(os.getpid()))
        """)
        names = [f"task{n}" for n in range(4)]
        for name in names:
            (self.folder / name).write_text(name)
        self.end(self.batch(*names, "--", "--device", "cuda"))
        for name in names:
            self.assertEqual(self.read(f"results/{name}/stdout.txt"), f"{name} --device cuda\n")
        self.assertLess(len({self.read(f"results/{name}/out") for name in names}), len(names))

    def test_workers_cannot_end_or_stop_the_task(self) -> None:
        self.write("""
            def work(_):
                stoker.progress(0.9)
                try:
                    stoker.save_checkpoint("theirs")
                except stoker.Error:
                    return stoker.safe_point(0.9)
            if __name__ == "__main__":
                stoker.start()
                stoker.save_checkpoint("ours")
                for method in "fork", "spawn":
                    with multiprocessing.get_context(method).Pool(1) as pool:
                        assert pool.map(work, [0]) == [False]
                if os.fork() == 0:
                    sys.exit()
                os.wait()
                assert not stoker.resolve("boinc_finish_called").exists() and stoker.load_checkpoint() == "ours"
        """)
        self.end(self.batch())

    def test_by_hand_it_takes_the_card_and_no_other_commands_checkpoint(self) -> None:
        self.write("""
            stoker.start()
            print(stoker.torch_device(), sys.argv[1:], stoker.load_checkpoint(), stoker.next_task())
            stoker.save_checkpoint(sys.argv[-1])
            sys.exit(1)
        """)
        for rate, saved in ("0.1", None), ("0.1", "0.1"), ("0.2", None):
            said = self.end(self.begin(self.app, "--device", "2", "--lr", rate), 1)
            self.assertIn(f"cuda:2 ['--lr', '{rate}'] {saved} False", said)

    def test_a_call_out_of_order_says_so(self) -> None:
        self.write("stoker.safe_point(0)")
        self.assertIn("call stoker.start() first", self.end(self.begin(self.app), 1))


if __name__ == "__main__":
    unittest.main()
