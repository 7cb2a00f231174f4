"""The command line of a process that runs one task after another."""

import os
import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class CommandLine:
    script: str
    lead: list[str]
    """What stands between the task's program and the script's arguments, as in `python3 -u train.py`."""

    @staticmethod
    def of_this_process() -> "CommandLine":
        script_is_program = os.environ.get("STOKER_PROGRAM") == sys.argv[0]
        lead = sys.orig_argv[1:len(sys.orig_argv) - len(sys.argv) + 1]
        return CommandLine(sys.argv[0], [] if script_is_program else lead)

    def argv_for(self, words: list[str]) -> list[str] | None:
        """sys.argv for a task whose command is `words`. None if it names another script."""
        end = 1 + len(self.lead)
        return [self.script, *words[end:]] if words[1:end] == self.lead else None
