"""The table of results."""

import statistics
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    label: str
    ours: str
    theirs: str = ""
    ratio: str = ""
    target: str = ""
    is_met: bool | None = None


def faster(label: str, ours: list[float], peer: str, theirs: list[float], target: float) -> Row:
    """Compares the medians of times in seconds."""
    ratio = statistics.median(theirs) / statistics.median(ours)
    figures = _times(ours), f"{peer}: {_times(theirs)}"
    return Row(label, *figures, f"{ratio:.2f}x faster", f"{target}x", ratio >= target)


def markdown(rows: list[Row]) -> str:
    lines = [["", "Bookwheel", "Compared with", "Ratio", "Target", "Met"], ["---"] * 6]
    met = {True: "yes", False: "**no**", None: ""}
    lines += [[it.label, it.ours, it.theirs, it.ratio, it.target, met[it.is_met]] for it in rows]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def _times(samples: list[float]) -> str:
    median = _duration(statistics.median(samples))
    if len(samples) < 100:
        return median
    return f"{median} (p95 {_duration(statistics.quantiles(samples, n=20)[-1])})"


def _duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"
