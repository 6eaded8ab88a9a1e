#!/usr/bin/env python3
"""Measures what a read of one templated resource costs in this library and in its peers.

It builds the Rust servers, installs the pinned peers under target/tools, and prints Markdown.
It needs Linux, Python 3.11 and Node.js 22 (or micromamba to fetch that).
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PEERS = ROOT / "target/tools/resources-bench"
PYTHON = PEERS / "venv/bin/python"
BINARIES = ROOT / "target/release"

WITH_SESSIONS, STATELESS = "2025-11-25", "2026-07-28"
SETTINGS = [(way, revision) for way in ("stdio", "http") for revision in (WITH_SESSIONS, STATELESS)]
LIBRARY = "bookwheel-resources"

Command = list[str | Path]


@dataclass(frozen=True)
class Run:
    reads: float
    seconds: float
    server_cpu: float
    generator_cpu: float


def build() -> None:
    # The main workspace's lock file, so that the versions measured are the ones that ship.
    shutil.copy(ROOT / "Cargo.lock", HERE)
    command: Command = ["cargo", "build", "--release", "--target-dir", ROOT / "target"]
    subprocess.run(command, cwd=HERE, check=True)


def install_peers() -> None:
    node = subprocess.check_output([ROOT / ".ci/node"], text=True).strip()
    os.environ["PATH"] = node + os.pathsep + os.environ["PATH"]
    os.environ["FASTMCP_CHECK_FOR_UPDATES"] = "off"
    shutil.copytree(HERE / "peers", PEERS, dirs_exist_ok=True)
    steps: list[Command] = [
        [sys.executable, "-m", "venv", "venv"],
        [PYTHON, "-m", "pip", "install", "--quiet", "--requirement", "requirements.txt"],
        ["npm", "install", "--no-audit", "--no-fund", "--ignore-scripts"],
    ]
    for step in steps:
        subprocess.run(step, cwd=PEERS, check=True, stdout=sys.stderr)


def servers(revision: str) -> dict[str, Command]:
    typescript = "typescript-1.mjs" if revision == WITH_SESSIONS else "typescript-2.mjs"
    return {
        LIBRARY: [BINARIES / "library-server", "1"],
        f"{LIBRARY}, 1,000 templates": [BINARIES / "library-server", "1000"],
        "rmcp by hand": [BINARIES / "rmcp-server"],
        "TypeScript SDK": ["node", PEERS / typescript],
        "Python SDK": [PYTHON, PEERS / "python_sdk.py"],
        "FastMCP": [PYTHON, PEERS / "python_fastmcp.py"],
    }


def measure(options: argparse.Namespace) -> dict[str, list[list[Run]]]:
    """Each server's runs, by setting. The servers take turns, so that drift hits them alike."""
    runs: dict[str, list[list[Run]]] = defaultdict(lambda: [[] for _ in SETTINGS])
    for _ in range(options.rounds):
        for column, (way, revision) in enumerate(SETTINGS):
            load: Command = [BINARIES / "load", way, revision]
            load += [str(options.in_flight), str(options.seconds)]
            for name, command in servers(revision).items():
                if name == LIBRARY or re.search(options.only, name):
                    print(f"{way} {revision}: {name}", file=sys.stderr)
                    figures = subprocess.check_output(load + command, text=True)
                    runs[name][column].append(Run(**json.loads(figures)))
    return runs


def rate(runs: list[Run]) -> float:
    return statistics.median(run.reads / run.server_cpu for run in runs)


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |")


def report(runs: dict[str, list[list[Run]]]) -> None:
    print("Reads per second of the server's CPU time (and the library's multiple of that)\n")
    print_row(["Server"] + [f"{way}, {revision}" for way, revision in SETTINGS])
    print_row(["---"] + ["---:"] * len(SETTINGS))
    for name, columns in runs.items():
        cells = [
            f"{rate(own):,.0f}" + ("" if name == LIBRARY else f" ({rate(ours) / rate(own):.2f}x)")
            for own, ours in zip(columns, runs[LIBRARY], strict=True)
        ]
        print_row([name, *cells])
    every_run = [run for columns in runs.values() for column in columns for run in column]
    share = max(run.generator_cpu / run.server_cpu for run in every_run)
    print(f"\nThe load generator used at most {share:.0%} as much CPU time as a server.")


def report_lengths() -> None:
    """Counts what is neither blank nor a comment or one-line docstring."""
    for path in (ROOT / "crates/bookwheel-resources/examples/rooms.rs", HERE / "peers/rooms.py"):
        lines = [line.strip() for line in path.read_text().splitlines()]
        code = [line for line in lines if line and not line.startswith(("//", "# ", '"""'))]
        characters = sum(len("".join(line.split())) for line in code)
        print(f"{path.name}: {len(code)} lines of code, {characters:,} characters without spaces.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seconds", type=float, default=1.5, help="of warm-up, and again of measuring"
    )
    parser.add_argument("--rounds", type=int, default=3, help="the median of these is shown")
    parser.add_argument("--in-flight", type=int, default=16, help="requests open at once")
    parser.add_argument("--only", default="", help="a pattern for the servers to compare with")
    parser.add_argument("--no-build", action="store_true", help="use the last build")
    options = parser.parse_args()
    if not options.no_build:
        build()
    install_peers()
    report(measure(options))
    report_lengths()


if __name__ == "__main__":
    main()
