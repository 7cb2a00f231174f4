"""Figures beside their targets, and tables of both."""

from dataclasses import dataclass


def show(figure):
    if figure is None:
        return "-"
    return f"{figure:,.0f}" if figure >= 1000 else f"{figure:.4g}" if figure >= 10 else f"{figure:.3g}"


@dataclass
class Verdict:
    figure: str
    stoker: float
    peer: str
    target: str
    result: str


class Figures(dict):
    """A measure's figures, by run and then by name. A run that was not made is missing."""

    def judge(self, run, name, peer, target, holds):
        """Yields the verdict of `holds`, which is given the figure of `run` and, if it takes two, that of `peer`."""
        if run not in self:
            return
        both = [self[run][name], self.get(peer, {}).get(name)]
        needed = both[:holds.__code__.co_argcount]
        held = None if None in needed else holds(*needed)
        result = "not judged" if held is None else "met" if held else "MISSED"
        yield Verdict(f"{run}: {name}", both[0], f"{show(both[1])} ({peer})" if peer in self else "-", target, result)


def print_table(rows):
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
