"""The ratios as a picture: a dot for each row, on a line for each group, or for each work if they are few."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from suite.results import Result

MOST_LINES = 30
COLOURS = {"twice as fast or more": "#1a7f37", "faster": "#bf8700", "slower": "#cf222e"}


def draw(results: list[Result], path: Path) -> bool:
    """Only rows that set Trivet against another system count. Returns whether there are any."""
    rivals = [result for result in results if result.target and result.target.unit == "x" and result.target.amount > 1]
    rivals = [result for result in rivals if result.group != "many cores"]
    by_work = len({result.work for result in rivals}) <= MOST_LINES
    lines: dict[str, list[float]] = {}
    for result in rivals:
        if result.ratio:
            name = f"{result.group}: {result.work}" if by_work else result.group
            lines.setdefault(name + ", 1 thread" * (result.threads == 1), []).append(result.ratio)
    if not lines:
        return False
    figure = Figure((8, 1.2 + 0.3 * len(lines)), layout="constrained")
    axes = figure.subplots()
    dots = [
        (ratio, place + (i % 5 - 2) / 12) for place, some in enumerate(lines.values()) for i, ratio in enumerate(some)
    ]
    for kind, (label, colour) in enumerate(COLOURS.items()):
        own = [(x, y) for x, y in dots if (x < 2) + (x < 1) == kind]
        axes.plot([x for x, _ in own], [y for _, y in own], "o", ms=4, color=colour, label=f"{label} ({len(own)})")
    for ratio, style in ((1, "-"), (2, ":")):
        axes.axvline(ratio, color="grey", linestyle=style, linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(lines)), list(lines))
    axes.set_ylim(len(lines) - 0.5, -0.5)
    axes.set_xlabel("Trivet's speed over the fastest peer's")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "trivet"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
    return True
