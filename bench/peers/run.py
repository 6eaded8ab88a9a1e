#!/usr/bin/env python3
"""Measures Bookwheel beside qmd, mcp-local-rag and basic-memory, and prints Markdown tables.

It installs the pinned peers that the chosen rows need under target/tools. It needs Linux, Python
3.11 and micromamba. The exit status is 1 if a row could not be measured.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import chart
import errands
import install
import quality
import scale
import speed
import table
from stdio import Fault
from table import Row, Table

from bench import Bench

ROWS: dict[str, Callable[[Bench], Iterator[Row | Table]]] = {
    "start": speed.start,
    "index": speed.index,
    "search": speed.search,
    "meaning": speed.meaning,
    "command": speed.command,
    "read": speed.read,
    "edit": speed.edit,
    "errands": errands.errands,
    "embed": speed.embed,
    "runtime": speed.runtime,
    "memory": speed.memory,
    "reading": quality.reading,
    "ndcg": quality.ndcg,
    "known": quality.known,
    "peers": quality.peers,
    "quiet": scale.quiet,
    "scale": scale.scale,
}
NEED_RETRIEVAL = {"ndcg", "peers", "runtime"}


def parse_options() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "--corpus",
        type=path,
        metavar="DIR",
        help="Markdown files; for every row but ndcg",
    )
    add(
        "--retrieval",
        type=path,
        metavar="DIR",
        help="scifact/, cranfield/ and cisi/, as in BEIR",
    )
    add("--only", default=",".join(ROWS), metavar="ROWS", help="some of %(default)s")
    add(
        "--binary",
        type=path,
        metavar="PATH",
        help="a built bookwheel, instead of building one",
    )
    add(
        "--work",
        type=path,
        default=install.ROOT / "target/peers-bench",
        metavar="DIR",
        help="keeps folders and vectors from run to run (default: target/peers-bench)",
    )
    add("--model", help="in place of the default; give each model its own --work")
    add("--chart", type=path, metavar="FILE", help="draw the ratios to peers, as SVG")
    add(
        "--rounds",
        type=int,
        default=3,
        help="of index, embed, runtime and scale (default: %(default)s)",
    )
    add(
        "--seed",
        type=int,
        default=1,
        help="for the queries and samples (default: %(default)s)",
    )
    options = parser.parse_args()

    options.only = options.only.split(",")
    for name in options.only:
        if name not in ROWS:
            parser.error(f"no row is named {name!r}; choose from {','.join(ROWS)}")
        for option, is_needed in ("corpus", name != "ndcg"), ("retrieval", name in NEED_RETRIEVAL):
            if is_needed and not ((folder := getattr(options, option)) and folder.is_dir()):
                parser.error(f"the row {name} needs a folder as --{option}")
    if options.binary and not options.binary.is_file():
        parser.error(f"{options.binary} is not a file")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def measure(bench: Bench, names: list[str], chart_file: Path | None) -> bool:
    """Prints the tables, and tells whether every row is in them."""
    rows, tables, is_whole = [], [], True
    for name in names:
        print(f"Measuring {name}", file=sys.stderr)
        try:
            for result in ROWS[name](bench):
                if isinstance(result, Row):
                    print(f"  {result.label}: {result.ours} {result.ratio}", file=sys.stderr)
                    rows.append(result)
                else:
                    tables.append(result)
        except Fault as fault:
            print(f"  {fault}", file=sys.stderr)
            rows.append(Row(name, "not measured", is_met=False))
            is_whole = False
    print("\n\n".join(it.markdown() for it in [table.of_rows(rows), *tables] if it.rows))
    if chart_file:
        chart_file.write_text(chart.svg(rows), encoding="utf-8")
    return is_whole


def main() -> None:
    options = parse_options()
    binary = options.binary or install.release_binary()
    options.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=options.work) as scratch:
        bench = Bench(
            # A copy, so that a build during the run cannot change what is measured.
            binary=Path(shutil.copy(binary, scratch)),
            corpus=options.corpus or Path(),
            retrieval=options.retrieval or Path(),
            work=options.work,
            scratch=Path(scratch),
            seed=options.seed,
            rounds=options.rounds,
            model=options.model,
        )
        sys.exit(0 if measure(bench, options.only, options.chart) else 1)


if __name__ == "__main__":
    main()
