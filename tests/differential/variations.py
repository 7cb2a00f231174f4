"""The ways in which projects' replies and apps differ. A new one is a new row.

A task gets at most one variation of each group, and so does a reply.
"""

import random
import re
from dataclasses import dataclass
from typing import Any, Callable

from harness.project import element
from work import URL, File, Reply, Task

Change = Callable[[Any, random.Random], object]
UTF8, LATIN1 = "caf\xc3\xa9", "caf\xe9"
COPY = "<copy_file/>\n"


@dataclass(frozen=True)
class Variation:
    group: str
    name: str
    change: Change
    listed: str = ""  # If Stoker will not run it: the words with which docs/projects.md says so.


def group(name: str, rows: dict[str, Change]) -> list[Variation]:
    return [Variation(name, f"{name}/{row}", change) for row, change in rows.items()]


def both(*changes: Change) -> Change:
    return lambda subject, dice: [change(subject, dice) for change in changes]


def put(**values: object) -> Change:
    return lambda subject, _: vars(subject).update(values)


def file(which: str, **values: object) -> Change:
    """`{}` in a value stands for the task's name."""
    def change(task: Task, _: random.Random) -> None:
        for key, value in values.items():
            setattr(getattr(task, which), key, value.replace("{}", task.name) if isinstance(value, str) else value)
    return change


def fields(record: str, **values: object) -> Change:
    return lambda task, _: task.fields[record].update(values)


def inside(text: str) -> Change:
    """Puts the text before the end of one kind of record."""
    def change(task: Task, dice: random.Random) -> None:
        end = f"</{dice.choice(['app', 'app_version', 'workunit', 'result', 'file_info', 'file_ref'])}>"
        task.edits.insert(0, lambda whole: whole.replace(end, text + end))
    return change


def edit(pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> Change:
    return lambda task, _: task.edits.append(lambda text: re.sub(pattern, replacement, text))


def another(record: str, suffix: str, **values: Any) -> Change:
    return lambda task, _: task.more[record].append(File(task.name + suffix, **values))


def does(when: str, line: str) -> Change:
    return lambda task, _: getattr(task, when).append(line)


def described_twice(task: Task, _: random.Random) -> None:
    task.more["app_version"].append(File(f"{task.name}_table", "table", "table\n", signed=True))
    task.more["workunit"].append(File(f"{task.name}_table", "same_table", "table\n"))


def changed_in_place(task: Task, _: random.Random) -> None:
    task.more["workunit"].append(
        File(f"{task.name}_state", "state", "old\n",
             fields={"upload_url": f"{URL}file_upload_handler", "max_nbytes": 1000}))
    task.extra["result"] += File(f"{task.name}_state", "new_state").ref()
    task.after.append('echo new >> "$(resolve new_state)"')


BETWEEN = {
    "scrap-of-declaration": '0"?>\n<output_template>\n', "declaration": '<?xml version="1.0" encoding="UTF-8"?>\n',
    "unclosed": "<input_template>\n<br>\n", "stray-end": "</output_template>\n</result>\n",
    "text": f"{LATIN1} & so on ]]>\n", "comment": "<!-- <result> -- </scheduler_reply> -->\n",
    "doctype": "<!DOCTYPE template>\n", "mark": "\xef\xbb\xbf", "control": "\x1b[0m\x0c\n",
    "cdata": "<![CDATA[ <workunit> ]]>\n", "unknown": "<credit>5</credit>\n<extra><deep>1</deep></extra>\n"}

INSIDE = {
    "stray-end": "</stray>\n", "unknown": "<x:note lang=en>R&D</x:note>\n", "comment": "<!-- a -- b <c> -->\n",
    "hidden-name": "<old>\n<name>other</name>\n<open_name>other</open_name>\n</old>\n", "empty": "<no_validate />\n",
    "link": '<a href="http://project.example/">\n', "path": "see doc/templates\n", "digit": "<2nd>1</2nd>\n",
    "false": "<copy_file>false</copy_file>\n<gzip_when_done>no</gzip_when_done>\n",
    "latin-1": f"<note>{LATIN1} &eacute; &#0; \x07</note>\n"}

COMMAND_LINES = {
    "none": "", "ampersand": "a&b &amp; &lt;c> &foo; &#; &", "bytes": f"{UTF8} {LATIN1} &#195;&#171; &#0065;",
    "hexadecimal": "a&#xA;b&#xd;c &#x41; &#8364;", "cdata": "<![CDATA[--if a<b &amp;]]>",
    "quotes": "'a b' \"c 'd'\" e\"f g\" h\\ i", "joined": "'a b'c", "lines": "\n  -a\t1\r\n  -b\n",
    "comments": "<!-- first -->\n-a 1\n<!-- last -->", "long": " ".join(["x" * 500] * 60), "brackets": "a[b[0]]>1"}

OPEN_NAMES = {
    "dot": "./{}", "folders": "a/b/{}", "doubled-slash": "a//./{}", "rooted": "/{}", "space": "my {} file",
    "signs": "{}&<>'\"$*", "utf-8": UTF8 + "{}", "latin-1": LATIN1 + "{}", "hidden": ".{}", "dash": "-{}",
    "backslash": "a\\{}", "long": "x" * 180 + "{}", "boinc": "boinc_{}"}

FILE_NAMES = {
    "folders": "a/b/{}", "space": "my {} file", "signs": "{}&>'$+#?", "utf-8": UTF8 + "{}", "latin-1": LATIN1 + "{}",
    "hidden": ".{}", "gz": "{}.gz", "long": "x" * 190 + "{}"}

OF_TASKS = [
    *group("between", {name: put(between=text) for name, text in BETWEEN.items()}),
    *group("inside", {name: inside(text) for name, text in INSIDE.items()}),
    *group("command-line", {name: fields("workunit", command_line=text) for name, text in COMMAND_LINES.items()}),
    *group("layout", {
        "crlf": edit(">\n<", ">\r\n<"),
        "one-line": edit(">\n<", "><"),
        "padded": edit(r"<(name|file_name|open_name|url|nbytes|version_num)>([^<]*)<", r"<\1>\n\t \2 \n<"),
        "attributes": edit("<(workunit|result|file_ref|file_info|name)>", r"<\1 a=1 b='&'>"),
        "spaced-tags": edit(r"<(/name|/result|/file_ref|main_program|copy_file)(/?)>", r"<\1 \2>"),
        "flags-as-numbers": edit("<(main_program|executable|copy_file|optional)/>", r"<\1>1</\1>"),
        "other-end": edit("</file_info>", "</file>"),
        "explicit-urls": edit("<url>(.*)</url>", lambda url: "<{0}_url>{1}</{0}_url>".format(
            "upload" if "file_upload_handler" in url[1] else "download", url[1])),
        "references": edit(r"<open_name>(\w)", lambda name: f"<open_name>&#{ord(name[1])};"),
        "said-twice": edit("<(wu_name|app_name|file_name)>", r"<\1>wrong</\1>\n<\1>"),
        "reals": edit(r"<(nbytes|max_nbytes)>(\d+)", r"<\1>+\2.000e0"),
        "wrapped": lambda task, _: task.edits.append(lambda text: f"<template>\n{text}</template>\n"),
        "reversed": put(arrange=lambda records: records[::-1]),
        "repeated": put(arrange=lambda records: records * 2)}),
    *group("input", {
        **{f"open-{name}": file("input", open_name=text.format("in")) for name, text in OPEN_NAMES.items()},
        **{f"named-{name}": file("input", name=text.format("{}_in")) for name, text in FILE_NAMES.items()},
        "named-dot": file("input", name="./{}_in"),
        "named-rooted": file("input", name="/a//{}_in"),
        "named-bracket": file("input", name="{}<in", in_ref=COPY),
        "no-open-name": file("input", open_name=""),
        "open-app-info": file("input", open_name="app_info.xml")}),
    *group("download", {
        "copied": file("input", in_ref=COPY),
        "empty": file("input", content=""),
        "packed": file("input", packed=True),
        "unchecked": file("input", fields={"nbytes": "", "md5_cksum": ""}),
        "sticky": file("input", extra="<sticky/>\n<no_delete/>\n"),
        "mirror": edit("<url>(.*files/)", rf"<url>{URL}nowhere</url>\n<url>\1"),
        "odd-url": edit("(files/[0-9a-f]+)<", rf"\1?a b={UTF8}|[1]<"),
        "moved": edit("files/", "moved/"),
        "script": both(another("workunit", "_step", open_name="step", content="#!/bin/sh\necho step\n",
                               extra="<executable/>\n"), does("writes", '"$(resolve step)"')),
        "query": edit("(files/[0-9a-f]+)<", r"\1?a=1&b=2&amp;c<")}),
    *group("output", {
        **{f"open-{name}": file("output", open_name=text.format("out")) for name, text in OPEN_NAMES.items()},
        **{f"named-{name}": file("output", name=text.format("{}out")) for name, text in FILE_NAMES.items()
           if name != "folders"},
        "named-folders": both(file("output", name="{}/out"), does("before", 'mkdir -p "${0%_app}"')),
        "own-folder": both(file("output", open_name="results/out", in_ref=COPY),
                           does("before", '[ -e has_run ] || mkdir "${OUT%/*}"')),
        "stdout": file("output", open_name="stdout.txt", in_ref=COPY)}),
    *group("upload", {
        "copied": file("output", in_ref=COPY),
        "packed": file("output", extra="<gzip_when_done/>\n"),
        "obsolete-flags": file("output", extra="<generated_locally/>\n<upload_when_present/>\n"),
        "large": does("writes", "seq 20000"),
        "empty": does("after", ': > "$(resolve "$OUT")"'),
        "optional-missing": another("result", "_more", open_name="more", in_ref="<optional/>\n"),
        "kept-here": both(another("result", "_local", open_name="local", fields={"url": ""}),
                          does("after", 'echo 1 > "$(resolve local)"')),
        "stderr": both(another("result", "_err", open_name="stderr.txt", in_ref=COPY), put(prefix="")),
        "copy-changed": both(another("workunit", "_first", open_name="work", content="old\n", in_ref=COPY),
                             another("result", "_last", open_name="work", in_ref=COPY),
                             does("after", "echo new >> work")),
        "changed-in-place": changed_in_place}),
    *group("version", {
        "prefix": put(prefix="shared"),
        "prefix-with-slash": put(prefix="./shared/"),
        "cmdline": fields("app_version", cmdline="--nthreads 2 a&b"),
        "unnamed": fields("result", platform="", version_num=""),
        "plan-class": both(fields("app_version", plan_class="mt sse2"), fields("result", plan_class="mt sse2")),
        "bare": fields("app_version", flops="", avg_ncpus="", platform=""),
        "no-bounds": fields("workunit", rsc_fpops_est="", rsc_fpops_bound="", rsc_memory_bound="", rsc_disk_bound=""),
        "huge-bounds": fields("workunit", rsc_fpops_bound="1e300", rsc_disk_bound="1e30"),
        "odd-figures": both(fields("app_version", flops=-1, avg_ncpus=0), fields("workunit", rsc_fpops_est=0)),
        "endless": fields("workunit", rsc_fpops_est="1e25", rsc_fpops_bound="1e26"),
        "all-cpus": fields("app_version", avg_ncpus=40),
        "old-api": fields("app_version", api_version="6.3", max_ncpus=1, needs_network=1, is_wrapper=1),
        "idle-app": edit("</app>", "<non_cpu_intensive>1</non_cpu_intensive>\n</app>"),
        "stale-md5": file("program", fields={"md5_cksum": "f" * 32}),
        "program-in-folder": file("program", open_name="bin/app"),
        "program-copied": file("program", open_name="app", in_ref="<main_program/>\n" + COPY),
        "two-programs": another("app_version", "_old", content="#!/bin/sh\nexit 1\n", signed=True,
                                extra="<executable/>\n", in_ref="<main_program/>\n"),
        "helper": both(another("app_version", "_tool", open_name="./bin/tool", content="#!/bin/sh\necho tool\n",
                               signed=True, extra="<executable/>\n", in_ref=COPY), does("writes", "bin/tool")),
        "described-twice": described_twice}),
    *group("app", {
        "init-data": does("writes", "told wu_name; told result_name; told app_name; told app_version; told hostid"),
        "reads-stdin": does("writes", "cat"),
        "chatters": does("before", "seq 50000; seq 50000 >&2; printf '\\0\\377]]></stderr_out>' >&2"),
        "exits-early": does("before", "again || exit 0"),
        "pauses": does("before", "again || { printf '1\\nbusy\\n' > boinc_temporary_exit; exit 3; }"),
        "is-killed": lambda task, dice: task.before.append(
            f"again || kill -{dice.choice(['TERM', 'KILL', 'HUP'])} $$"),
        "replaces-link": does("before", 'again || { cp "$(resolve "$IN")" own; ln -sf "$PWD/own" "$IN"; exit 0; }\n'
                                        '[ -L "$IN" ]'),
        "unpacks-over-link": both(another("workunit", "_zip", open_name="data", content="zip"),
                                  does("before", "again || { rm data; mkdir data; exit 0; }; [ -d data ]")),
        "keeps-notes": does("before", "echo run >> notes; again || exit 0; [ $(wc -l < notes) = 2 ]"),
        "uses-project-folder": does("writes", 'echo 1 > "$(told project_dir)/$$"; cat "$(told project_dir)/$$"'),
        "removes-input": does("after", 'rm -f "$(resolve "$IN")"'),
        "tidies-slot": does("after", 'find . ! -type d ! -samefile "$OUT" ! -name stderr.txt -delete'),
        "locks-folder": does("after", "mkdir -p deep/er; : > deep/er/file; chmod 500 deep/er; mkfifo pipe"),
        "uses-temporary-folders": does("before", 'for D in /tmp /var/tmp /dev/shm; do rm "$(mktemp -p $D)"; done'),
        "breaks-pipe": does("writes", "yes | head -1"),
        "leaves-child": does("after", "sleep 2 &"),
        "renames-output": does("after", 'cp result "$(resolve "$OUT").new"; '
                                        'mv "$(resolve "$OUT").new" "$(resolve "$OUT")"')}),
    *group("exit", {
        "empty-finish-file": put(ending=": > boinc_finish_called"),
        "finish-file-says-failed": put(ending="echo 1 > boinc_finish_called"),
        "finish-with-notice": put(ending="printf '0\\nAll done\\nnotice\\n' > boinc_finish_called"),
        "finish-256": put(ending='echo "12:00:00 ($$): called boinc_finish(256)" >&2; sleep 1\n'
                                 "echo 256 > boinc_finish_called"),
        "child-says-failed": put(ending='echo "12:00:00 (1): called boinc_finish(1)" >&2; sleep 1\n'
                                        "echo 0 > boinc_finish_called"),
        "pause-without-reason": put(ending="echo 600 > boinc_temporary_exit; echo 0 > boinc_finish_called")}),
]

# These come alone, since they would hide any others.
FAILURES = group("fails", {
    "status": put(ending="echo 3 > boinc_finish_called; exit 3"),
    "signal": put(ending="kill -ABRT $$"),
    "no-output": does("after", 'rm "$(resolve "$OUT")"'),
    "large-output": file("output", fields={"max_nbytes": 3}),
    "wrong-md5": file("input", fields={"md5_cksum": "f" * 32}),
    "unsigned": file("program", signed=False),
    "leaves-folder": file("input", open_name="../in")})

LISTED = [
    Variation("listed", "listed/app-info", file("input", name="app_info.xml"), "`app_info.xml` as a file's name"),
    Variation("listed", "listed/output-alias", file("output", name="./{}_out"), "An output's name that is not plain"),
    Variation("listed", "listed/tab", file("input", open_name="a\tb"), "A control character"),
    Variation("listed", "listed/linked-output",
              does("after", 'T=$(resolve out); mv "$T" "$T.1"; ln -s "${T##*/}.1" "$T"'),
              "An output that is a symbolic link"),
]


def parts(text: str, shown_by: str = "") -> Change:
    """`shown_by` is a command with which the first task writes out what came of the text."""
    def change(reply: Reply, _: random.Random) -> None:
        reply.parts += text
        reply.tasks[0].writes += [shown_by] if shown_by else []
    return change


def computing(text: str) -> Change:
    return parts(element("global_preferences", text, mod_time=1700000000), "told idle_time_to_run | cut -d. -f1")


def for_apps(text: str) -> Change:
    return parts(element("project_preferences", text), "told hue")


def with_app_file(reply: Reply, dice: random.Random) -> None:
    reply.files.append(logo := File("logo_5", content="logo\n"))
    entry = element("app_file", timestamp=5, open_name="logo", url=URL + logo.path)
    for_apps(element("project_specific", f"<files>\n{entry}"))(reply, dice)
    # Neither client waits for it.
    reply.tasks[0].before.append('[ -e "$(resolve logo)" ] || sleep 3')
    reply.tasks[0].writes.append('cat "$(resolve logo)"')


IDLE, OTHER_IDLE = "<idle_time_to_run>7</idle_time_to_run>\n", "<idle_time_to_run>9</idle_time_to_run>\n"
HUE, OTHER_HUE = (element("project_specific", hue=hue) for hue in ("red", "blue"))
AT_HOME = parts("<host_venue>home</host_venue>\n")

OF_REPLIES = [
    *group("frame", {
        "php-warning": put(before="<br />\n<b>Warning</b>: it failed in <b>sched.php</b><br>\n"),
        "declaration": put(before='\xef\xbb\xbf<?xml version="1.0" encoding="UTF-16"?>\n<!DOCTYPE reply>\n'),
        "attribute": put(root='<scheduler_reply version="8">'),
        "trailing": put(after="<result>\n</scheduler_reply>\n\0\0<"),
        "cut-off": lambda reply, _: setattr(reply, "cut_off", Task("cut"))}),
    *group("account", {
        "names": parts(f"<user_name>{LATIN1} &#195;&#171;</user_name>\n<team_name>R&D &lt;1></team_name>\n"),
        "links": parts("<gui_urls>\n<gui_url><name>a < b</name><url>http://a/?b&c\n</gui_urls>\n"),
        "html-message": parts('<message priority="notice">See <a href="http://a/">this</a> page</message>\n'),
        "unclosed-message": parts('<message priority="low">Hello\n<br>\n'),
        "empty-flags": parts("<project_is_down></project_is_down>\n<ended>false</ended>\n")}),
    *group("preferences", {
        "unclosed-venue": computing(f'{IDLE}<venue name="work">\n{OTHER_IDLE}'),
        "own-venue-unclosed": both(AT_HOME, computing(f'{OTHER_IDLE}<venue name="home">\n{IDLE}')),
        "stray-ends": computing(f"</day_prefs>\n</old>\n{LATIN1} & more\n{IDLE}"),
        "said-twice": computing(f"{OTHER_IDLE}{IDLE}<novel>\n{OTHER_IDLE}</novel>\n")}),
    *group("project-preferences", {
        "not-xml": for_apps(element("project_specific", f'<?xml version="1.0"?>\n<a>{LATIN1} & <b\n<result>\n', hue=1)),
        "wrapped": for_apps(f'<?xml version="1.0"?>\n</old>\n<project>\n{HUE}</project>\n<no_cpu></no_cpu>\n'),
        "unclosed-venue": for_apps(f'{HUE}<venue name="work">\n<no_cpu>1</no_cpu>\n{OTHER_HUE}'),
        "bare-venue": both(AT_HOME, for_apps(f'{HUE}<venue name="home">\n<no_ati>1</no_ati>\n</venue>\n')),
        "app-file": with_app_file}),
]


class Dealer:
    """Deals from shuffled decks, so that every variation has come once before any comes again."""

    def __init__(self, variations: list[Variation], dice: random.Random) -> None:
        self.variations, self.dice = variations, dice
        self.deck: list[Variation] = []

    def vary(self, subject: Task | Reply, most: int) -> None:
        self.deck = self.deck or self.dice.sample(self.variations, len(self.variations))
        # From the fullest groups, or the deck would end in a run of one group.
        groups = [variation.group for variation in self.deck]
        odds = {name: self.dice.random() * groups.count(name) for name in dict.fromkeys(groups)}
        hand = [self.deck[groups.index(name)] for name in sorted(odds, key=odds.__getitem__)[-most:]]
        for variation in sorted(hand, key=self.variations.index):
            self.deck.remove(variation)
            variation.change(subject, self.dice)
            subject.variations.append(variation.name)


def deal(seed: int, count: int, per_reply: int, per_task: int, only: str = "") -> list[Reply]:
    """`count` varied tasks. With `only`, the variations are those whose names hold it."""
    dice = random.Random(seed)
    usual, alone, whole = (Dealer([one for one in deck if only in one.name], dice)
                           for deck in (OF_TASKS, FAILURES + LISTED, OF_REPLIES))
    tasks = [Task(f"t{number:05}") for number in range(count)]
    for number, task in enumerate(tasks):
        if alone.variations and (number % 6 == 5 or not usual.variations):
            alone.vary(task, 1)
        else:
            usual.vary(task, per_task)
    replies = [Reply([Task(f"p{first:05}"), *tasks[first:first + per_reply]]) for first in range(0, count, per_reply)]
    for reply in replies:
        whole.vary(reply, 4)
    return replies
