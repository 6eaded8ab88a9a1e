#!/usr/bin/env python3
"""Measures Bookwheel beside qmd, mcp-local-rag and basic-memory, and prints a Markdown table.

It installs the pinned peers that the chosen rows need under target/tools. It needs Linux, Python
3.11 and micromamba. The exit status is 1 if a row could not be measured.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import install
import quality
import speed
import table
from stdio import Fault
from table import Row

from bench import Bench

ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "start": speed.start,
    "index": speed.index,
    "search": speed.search,
    "meaning": speed.meaning,
    "read": speed.read,
    "embed": speed.embed,
    "memory": speed.memory,
    "edit": speed.edit,
    "ndcg": quality.ndcg,
    "known": quality.known,
}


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
        help="keeps the vectors from run to run (default: target/peers-bench)",
    )
    add(
        "--keywords-only",
        action="store_true",
        help="score ndcg and known without the model",
    )
    add(
        "--rounds",
        type=int,
        default=3,
        help="of index and embed (default: %(default)s)",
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
        needed = "retrieval" if name == "ndcg" else "corpus"
        if not ((folder := getattr(options, needed)) and folder.is_dir()):
            parser.error(f"the row {name} needs a folder as --{needed}")
    if options.binary and not options.binary.is_file():
        parser.error(f"{options.binary} is not a file")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def measure(bench: Bench, names: list[str]) -> bool:
    """Prints the table, and tells whether every row is in it."""
    rows, is_whole = [], True
    for name in names:
        print(f"Measuring {name}", file=sys.stderr)
        try:
            for row in ROWS[name](bench):
                print(f"  {row.label}: {row.ours} {row.ratio}", file=sys.stderr)
                rows.append(row)
        except Fault as fault:
            print(f"  {fault}", file=sys.stderr)
            rows.append(Row(name, "not measured", is_met=False))
            is_whole = False
    print(table.markdown(rows))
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
            keywords_only=options.keywords_only,
        )
        sys.exit(0 if measure(bench, options.only) else 1)


if __name__ == "__main__":
    main()
