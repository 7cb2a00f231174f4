"""The soak's project: it hands out short tasks, makes some go wrong, and checks each report."""

from .project import Project, Task, Version, element

QUEUE = 400
FAULT_EVERY = 25

# Only the shell's built-in commands, so that the time goes to the client.
APP = Version("app", b"""#!/bin/sh
echo "task $1" >&2
true 2>&- <../../gui_rpc_auth.cfg && echo "ran unconfined" >&2
case $1 in
  exits) exit 3 ;;
  crashes) ulimit -c 0; kill -SEGV $$ ;;
  restarts) [ -e once ] || { : >once; echo 0 >boinc_temporary_exit; exit 0; } ;;
esac
read -r link <out
link=${link#*>}
[ "$1" = no-output ] || echo result >"${link%<*}"
: >boinc_finish_called
""")

# Each kind of task, and whether it ends well. One that the server aborts may have finished already.
FAULTS = {"exits": False, "input-missing": False, "crashes": False, "input-damaged": False, "no-output": False,
          "upload-refused": False, "restarts": True, "upload-busy": True, "aborted": None}


def kind_of(name):
    number = int(name.split("_")[1])
    return "plain" if number % FAULT_EVERY else list(FAULTS)[number // FAULT_EVERY % len(FAULTS)]


class FaultyProject(Project):
    request_delay = 0

    def __init__(self, total):
        """One task in five has an input of its own, and the others share one."""
        super().__init__(Task(f"t_{n}", APP, kind_of(f"t_{n}"), input=f"t_{1 if n % 5 else n}_in")
                         for n in range(1, total + 1))
        self.total = total
        self.turned_away = set()
        self.mistakes = []
        self.unconfined = 0

    def download(self, name):
        faults = {"input-missing": (404, b""), "input-damaged": (200, b"other")}
        return name != APP.name and faults.get(kind_of(name)) or super().download(name)

    def take_upload(self, name, content):
        if kind_of(name) == "upload-busy" and name not in self.turned_away:
            self.turned_away.add(name)
            return 503, b""
        if kind_of(name) == "upload-refused":
            return 200, element("data_server_reply", status=-1).encode()
        return super().take_upload(name, content)

    def take_report(self, name, succeeded, report):
        self.unconfined += "ran unconfined" in report
        uploaded = self.uploads.get(name) == "result\n"
        if name not in self.out:
            self.mistakes.append(f"{name} was reported twice")
        elif FAULTS.get(kind_of(name), True) not in (succeeded, None) or (succeeded and not uploaded):
            self.mistakes.append(f"{name} ({kind_of(name)}) was reported as {report}")
        super().take_report(name, succeeded, report)

    def room(self):
        return QUEUE - len(self.out)

    def orders(self):
        return [element("result_abort", name=name) for name in self.out if kind_of(name) == "aborted"]

    def schedule(self, request):
        if self.requests % 20 == 0:
            return (500, b"") if self.requests % 40 else (200, b"<scheduler_reply><result><name>cut off")
        return super().schedule(request)
