"""The tables of results."""

import statistics
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """A figure with its target."""

    label: str
    ours: str
    theirs: str = ""
    ratio: str = ""
    target: str = ""
    is_met: bool | None = None
    times_better: float | None = None
    """Than a peer, for the chart."""


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def faster(label: str, ours: list[float], peer: str, theirs: list[float], target: float) -> Row:
    """Compares the medians of times in seconds."""
    ratio = statistics.median(theirs) / statistics.median(ours)
    figures = _times(ours), f"{peer}: {_times(theirs)}"
    return Row(label, *figures, f"{ratio:.3g}x faster", f"{target}x", ratio >= target, ratio)


def smaller(label: str, ours: float, peer: str, theirs: float, unit: str) -> Row:
    ratio = theirs / ours
    figures = f"{ours:.3g} {unit}", f"{peer}: {theirs:.3g} {unit}"
    return Row(label, *figures, f"{ratio:.3g}x smaller", "2x", ratio >= 2, ratio)


def of_rows(rows: list[Row]) -> Table:
    met = {True: "yes", False: "**no**", None: ""}
    cells = [[it.label, it.ours, it.theirs, it.ratio, it.target, met[it.is_met]] for it in rows]
    return Table(["", "Bookwheel", "Compared with", "Ratio", "Target", "Met"], cells)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def _times(samples: list[float]) -> str:
    median = duration(statistics.median(samples))
    if len(samples) < 100:
        return median
    return f"{median} (p95 {duration(statistics.quantiles(samples, n=20)[-1])})"
