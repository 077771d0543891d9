"""Results as text: a table for the terminal, tables for the docs, and what changed since an earlier run."""

import itertools

from suite.results import NEAR, Result, Run, Times

SLOWER = 1.2
LARGER = 1.25
LEAST_MEMORY = 16e6


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def amount(value: float, unit: str) -> str:
    """A ratio is rounded down, so that a miss never reads as its target."""
    if unit == "x":
        return f"{int(value)}x" if value >= 10 else f"{int(value * 100 + 1e-9) / 100:.2f}x"
    return duration(value) if unit == "s" else f"{value / 1e6:.0f} MB"


def cells(times: Times) -> str:
    if not times.seconds:
        return f"{times.problem.split(':')[0]:>9}{'':15}"
    spread = f"+{times.median / times.best - 1:.0%}" if len(times.seconds) > 1 else ""
    return f"{duration(times.best):>9} {spread:>5} {amount(times.memory, 'B') if times.memory else '':>8}"


def heading(group: str, threads: int) -> str:
    title = f"{group}, on {threads} thread{'s' * (threads > 1)}"
    return f"\n{title:<46}{'Trivet':>9}{'':15}  {'fastest peer':<42}{'ratio':>7}  target"


def line(result: Result) -> str:
    """Each side has its best time, how much slower its median is, and its peak memory."""
    text = f"  {result.name:<44}{cells(result.trivet)}  "
    if result.peers and result.ratio:
        text += f"{result.peers[0]:<18}{cells(result.sides[result.peers[0]])}{amount(result.ratio, 'x'):>7}"
    if result.target and result.met is not None:
        text = f"{text:<121}  {amount(result.target.amount, result.target.unit)}{'' if result.met else ' MISSED'}"
    if result.met is False and result.over_floor:
        text += f", {result.over_floor:.2f}x its floor"
    problems = (f"\n    {name}: {times.problem}" for name, times in result.sides.items() if times.problem)
    return text.rstrip() + "".join(problems)


def summary(results: list[Result]) -> str:
    judged = [result for result in results if result.met is not None]
    losses = sum(
        not result.met and (result.ratio or 1) < 1 <= result.target.amount
        for result in judged
        if result.target and result.target.unit == "x"
    )
    bound = sum(result.is_bound for result in judged)
    failed = sum(result.failed for result in results)
    return (
        f"{sum(bool(result.met) for result in judged)} of {len(judged)} targets are met. "
        + f"{bound} of the misses are within {NEAR}x of their floor. " * (bound > 0)
        + f"A peer is faster in {losses} rows."
        + f" A side failed in {failed}." * (failed > 0)
    )


def markdown(run: Run) -> str:
    """A table for each group, with a line for each work. Misses are bold, and have † if they are near their floor."""

    def shown(result: Result) -> str:
        if result.figure is None:
            return "none"
        text = amount(result.figure, result.target.unit if result.target else "s")
        return f"**{text}**" + "†" * result.is_bound if result.met is False else text

    text = "".join(f"- {name}: {value}\n" for name, value in run.about.items()) + f"\n{summary(run.results)}\n"
    for (group, threads), some in itertools.groupby(run.results, lambda result: (result.group, result.threads)):
        works: dict[str, dict[str, Result]] = {}
        for result in some:
            works.setdefault(result.work, {})[result.case] = result
        cases = list(dict.fromkeys(case for row in works.values() for case in row))
        lines = [["Work", *(case or "Figure" for case in cases), "Target", "Fastest peers"], ["---"] * (len(cases) + 3)]
        for work, row in works.items():
            targets = (amount(each.target.amount, each.target.unit) for each in row.values() if each.target)
            fastest = (each.peers[0] for each in row.values() if each.peers)
            lists = ("; ".join(dict.fromkeys(names)) for names in (targets, fastest))
            lines.append(
                [
                    f"`{work}`" if "*" in work else work,
                    *(shown(row[case]) if case in row else "" for case in cases),
                    *lists,
                ]
            )
        text += f"\n## {group[0].upper()}{group[1:]}, on {threads} thread{'s' * (threads > 1)}\n\n"
        text += "".join(f"| {' | '.join(each)} |\n" for each in lines)
    return text


def regression(old: Result, new: Result) -> str:
    """A time must be beyond the old spread, and the ratio must fall too: otherwise the machine is slower."""
    if not new.trivet.seconds:
        return new.trivet.problem
    if new.trivet.best > SLOWER * old.trivet.median and not (
        new.ratio and old.ratio and new.ratio * SLOWER > old.ratio
    ):
        return f"{duration(old.trivet.best)} became {duration(new.trivet.best)}"
    if old.trivet.memory and new.trivet.memory > LARGER * old.trivet.memory + LEAST_MEMORY:
        return f"{amount(old.trivet.memory, 'B')} became {amount(new.trivet.memory, 'B')}"
    return ""


def compared(old: Run, new: Run) -> tuple[int, list[str]]:
    """The number of rows that both runs have, with the same input and threads, and the regressions among them."""

    def identity(result: Result) -> tuple[str, str, str, int]:
        return result.group, result.name, result.input, result.threads

    before = {identity(result): result for result in old.results if result.trivet.seconds}
    both = [(before[identity(result)], result) for result in new.results if identity(result) in before]
    return len(both), [f"{b.group}: {b.name}: {change}" for a, b in both if (change := regression(a, b))]
