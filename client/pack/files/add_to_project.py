#!/usr/bin/env python3
"""Adds the pack in this script's folder to the BOINC project in the current folder.

It copies apps/ and templates/, and merges the four XML files into the project's own. Those keep their comments and
layout, since BOINC reads them with a parser of its own. Nothing is changed if anything stands in the way.
"""

import filecmp
import re
import shutil
import sys
from pathlib import Path
from typing import Dict, List, Optional

PACK = Path(__file__).resolve().parent

# The file, the elements around the entries, the entries' element, and the child that tells them apart.
MERGES = [
    ("project.xml", ["boinc"], "platform", "name"),
    ("project.xml", ["boinc"], "app", "name"),
    ("plan_class_spec.xml", ["plan_classes"], "plan_class", "name"),
    ("config.xml", ["boinc", "daemons"], "daemon", "cmd"),
    ("config.xml", ["boinc", "config"], "resend_lost_results", ""),
    ("config_aux.xml", ["config", "max_jobs_in_progress"], "app", "app_name"),
]


def without_comments(text: str) -> str:
    """Everything else keeps its position."""
    return re.sub(r"<!--.*?-->", lambda comment: " " * len(comment[0]), text, flags=re.S)


def entries(text: str, element: str) -> "List[re.Match[str]]":
    return list(re.finditer(rf"<{element}>.*?</{element}>", without_comments(text), flags=re.S))


def key_of(entry: str, child: str) -> Optional[str]:
    value = re.search(rf"<{child}>\s*(.*?)\s*</{child}>", entry, flags=re.S)
    if value is None or child != "cmd":
        return value[1] if value else None
    # Any validator for the app will do.
    app = re.search(r"validator.*\s--?app\s+(\S+)", value[1])
    return app[1] if app else None


def insert(text: str, around: List[str], entry: str, file: str) -> str:
    if not around:
        if text.strip():
            sys.exit(f"{file} lacks the end tag of its outermost element; mend it")
        return entry + "\n"
    parent = around[-1]
    text = re.sub(rf"<{parent}\s*/>", f"<{parent}>\n</{parent}>", text)
    end = without_comments(text).rfind(f"</{parent}>")
    if end < 0:
        return insert(text, around[:-1], f"<{parent}>\n{entry}\n</{parent}>", file)
    return f"{text[:end]}{entry}\n{text[end:]}"


def merged_files() -> Dict[str, str]:
    texts: Dict[str, str] = {}
    for file, around, element, child in MERGES:
        for entry in entries((PACK / file).read_text(encoding="latin-1"), element):
            if file not in texts:
                texts[file] = Path(file).read_text(encoding="latin-1") if Path(file).exists() else ""
            text = texts[file]
            same = [old for old in entries(text, element) if key_of(old[0], child) == key_of(entry[0], child)]
            if not same:
                texts[file] = insert(text, around, entry[0], file)
            elif element == "app":
                texts[file] = text[: same[0].start()] + entry[0] + text[same[0].end():]
    return texts


def check_versions() -> None:
    """update_versions passes over a version that it has, whatever its files are now."""
    for version in PACK.glob("apps/*/*"):
        there = version.relative_to(PACK)
        files = [str(file.relative_to(version)) for file in version.glob("*/*")]
        numbers = [float(other.name) for other in there.parent.glob("*") if re.fullmatch(r"\d+\.\d+", other.name)]
        differs = there.exists() and filecmp.cmpfiles(version, there, files, shallow=False)[0] != files
        if differs or max(numbers, default=0) > float(version.name):
            sys.exit(f"This project has version {max(numbers):.2f} of {there.parent.name}, and the pack is another "
                     f"build; pack it again with --app-version {max(numbers) + 0.01:.2f}")


def check_built_in_classes() -> None:
    """With a plan_class_spec.xml, the scheduler knows no other class."""
    own = {version.name for version in PACK.glob("apps/*/*/*__*")}
    others = sorted({other.name.split("__")[1] for other in Path().glob("apps/*/*/*__*") if other.name not in own})
    if own and others and not Path("plan_class_spec.xml").exists():
        sys.exit("This project has no plan_class_spec.xml, and making one would switch off the scheduler's own "
                 f"classes ({', '.join(others)}). Define those there first; BOINC's source has a sample in sched/")


def main() -> None:
    if not Path("bin/update_versions").exists():
        sys.exit("Run this in the project's folder, which holds config.xml and bin/update_versions")
    check_versions()
    check_built_in_classes()
    texts = merged_files()
    for file in [*PACK.glob("apps/*/*/*/*"), *PACK.glob("templates/*")]:
        copy = file.relative_to(PACK)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    for name, text in texts.items():
        # In place, so that it keeps its owner and the web server can still read it.
        Path(name).write_text(text, encoding="latin-1")
    print(f"Copied the app and its templates, and brought {', '.join(texts)} up to date.")


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(str(error))
