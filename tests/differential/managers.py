#!/usr/bin/env python3
"""Gives one account manager's replies to both Stoker and BOINC's client, on a network with only loopback.

It fails if their requests, or the projects that they are left with, differ. CI leaves it out, for time.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/bench"))
sys.dont_write_bytecode = True

from harness.client import Client  # noqa: E402
from harness.isolation import isolate  # noqa: E402
from harness.project import Project, element  # noqa: E402
from harness.signing import PUBLIC_KEY, signature  # noqa: E402

Facts = dict[str, object]

LOGIN = ("name", "password_hash", "authenticator", "run_mode", "platform_name")
TOLD = ("attached_via_acct_mgr", "suspended_via_gui", "dont_request_more_work", "detach_when_done", "account_key")
SHOWN = ("attached_via_acct_mgr", "suspended_via_gui", "dont_request_more_work", "detach_when_done", "no_rsc_ams")


class Manager(Project):
    def __init__(self) -> None:
        super().__init__([])
        self.says = ""
        self.heard: list[ElementTree.Element] = []

    def answer(self, path: str, body: str) -> tuple[int, bytes]:
        if path != "/rpc.php":
            return 404, b""
        self.heard.append(ElementTree.fromstring(body.encode()))
        key = f"<signing_key>\n{PUBLIC_KEY}</signing_key>\n"
        return 200, element("acct_mgr_reply", key, self.says, name="Steer").encode()


def account(url: str, *flags: str, signed: str = "", **fields: object) -> str:
    proof = f"<url_signature>\n{signature(signed.encode())}\n</url_signature>\n" if signed else ""
    return element("account", proof, *(f"<{flag}/>\n" for flag in flags), url=url, **fields)


def preferences(time: int, minutes: int, venue: str = "") -> str:
    values = f"<cpu_scheduling_period_minutes>{minutes}</cpu_scheduling_period_minutes>\n"
    if not venue:
        return element("global_preferences", values, mod_time=time)
    block = f'<venue name="{venue}">\n{values}</venue>\n'
    return f"<host_venue>{venue}</host_venue>\n" + element("global_preferences", block, mod_time=time)


def replies(own: str, first: str, second: str) -> dict[str, str]:
    """The user has attached `own`."""
    return {
        "a signed and a forged URL": account(first, "suspend", signed=first, authenticator="1_a", no_rsc="CPU")
        + account(second, signed=first, authenticator="key") + account(own, "detach"),
        "a token, a share and a weak key": "<authenticator>token</authenticator>\n<opaque><id>7</id></opaque>\n"
        + account(first, "dont_request_more_work", authenticator="1_b", resource_share=7),
        "the user's own project": account(own, authenticator="other", resource_share=0) + preferences(50, 11),
        "omissions and newer preferences": account(first) + preferences(60, 22),
        "an error": account(first, "detach") + "<error_num>-183</error_num>\n",
        "a dynamic manager": "<dynamic/>\n" + account(first, "detach_when_done", suspend=0)
        + account(second, "suspend", signed=second, authenticator="key") + preferences(30, 33, "work"),
        "the call after that": "<dynamic/>\n",
        "a detach": account(own, "detach") + account(second, no_cpu=1, resource_share=5),
    }


def request_facts(request: ElementTree.Element) -> Facts:
    facts: Facts = {name: request.findtext(name) for name in LOGIN}
    facts["elements"] = sorted({child.tag for child in request} - {"alt_platform"})
    facts["opaque"] = request.findtext("opaque/id")
    for project in request.findall("project"):
        url = project.findtext("url")
        facts[f"{url} elements"] = sorted({child.tag for child in project} - {"sched_req_no_work"})
        facts |= {f"{url} {name}": project.findtext(name) for name in TOLD}
        facts |= {f"{url} {name}": float(project.findtext(name, "-1"))
                  for name in ("resource_share", "cpu_ec", "njobs_success")}
    return facts


def state_facts(client: Client) -> Facts:
    with client.rpc() as call:
        answers = [call(name) for name in ("get_project_status", "acct_mgr_info", "get_global_prefs_working")]
    status, info, working = (ElementTree.fromstring(answer.rstrip("\x03"))[0] for answer in answers)
    facts: Facts = {child.tag: child.text or "" for child in info}
    facts["period"] = float(working.findtext("cpu_scheduling_period_minutes", "0"))
    for project in status:
        url = project.findtext("master_url")
        facts |= {f"{url} shows {name}": project.findtext(name) for name in SHOWN}
        facts[f"{url} shows share"] = float(project.findtext("resource_share", "-1"))
    return facts


def await_port(client: Client) -> None:
    def answers() -> bool:
        try:
            return bool(state_facts(client))
        except OSError:
            return False

    client.wait("GUI RPC", 60, answers)


def call_manager(client: Client, manager: Manager, says: str, **arguments: object) -> Facts:
    manager.says = says
    with client.rpc() as call:
        call("acct_mgr_rpc", **(arguments or {"use_config_file": 1}))
        client.wait("the manager's reply", 60, lambda: "-204" not in call("acct_mgr_rpc_poll"))
        error = re.findall("<error_num>(.*)</error_num>", call("acct_mgr_rpc_poll"))
    return {"error": error} | request_facts(manager.heard[-1]) | state_facts(client)


def follow(client: Client, manager: Manager, script: dict[str, str]) -> dict[str, Facts]:
    await_port(client)
    join = {"url": manager.url, "name": "Ann@Example.org", "password": "secret"}
    return {step: call_manager(client, manager, says, **(join if number == 0 else {}))
            for number, (step, says) in enumerate(script.items())}


def carry_on(client: Client, program: Path, manager: Manager) -> Facts:
    """Starts `program` in the stopped client's folder."""
    client.command[0] = program
    client.start()
    await_port(client)
    facts = call_manager(client, manager, "")
    client.stop()
    return facts


def differences(step: str, boinc: Facts, stoker: Facts) -> int:
    unlike = sorted(name for name in boinc | stoker if boinc.get(name) != stoker.get(name))
    print(f"{step}: {len(boinc) - len(unlike)} facts agree")
    for name in unlike:
        print(f"  {name}: BOINC has {boinc.get(name)}, Stoker {stoker.get(name)}")
    return len(unlike)


def compare(boinc: Path, build: Path, stack: ExitStack) -> int:
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="stoker-managers-")))
    manager = stack.enter_context(Manager())
    own, first, second = (stack.enter_context(Project([])) for _ in range(3))
    script = replies(own.url, first.url, second.url)
    stokerd = build / "bin/stokerd"
    theirs, ours = (stack.enter_context(Client(program, scratch / program.name, own)) for program in (boinc, stokerd))
    wanted, got = follow(theirs, manager, script), follow(ours, manager, script)
    unlike = sum(differences(step, wanted[step], got[step]) for step in script)

    settled = call_manager(theirs, manager, "")
    theirs.stop()
    unlike += differences("after a take-over", settled, carry_on(theirs, stokerd, manager))
    subprocess.run([build / "bin/stoker", "export", "--dir", theirs.folder], check=True, stdout=subprocess.DEVNULL)
    return unlike + differences("after an export", settled, carry_on(theirs, boinc, manager))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the folder with bin/stokerd")
    parser.add_argument("--boinc", type=Path, default=ROOT / "build/boinc/usr/bin/boinc", help="BOINC's client")
    options = parser.parse_args()
    for program in (options.boinc, options.build / "bin/stokerd"):
        if not program.is_file():
            parser.error(f"there is no {program}")
    isolate()
    with ExitStack() as stack:
        return 1 if compare(options.boinc.resolve(), options.build.resolve(), stack) else 0


if __name__ == "__main__":
    sys.exit(main())
