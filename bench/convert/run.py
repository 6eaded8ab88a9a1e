#!/usr/bin/env python3
"""Compare `bookwheel convert` with markitdown on phrases found, refusals and CPU time.

DATA holds `files/` and `expected.jsonl`; docs/formats.md describes both.
"""

import argparse
import json
import subprocess
import sys
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2]))
from bench.harness import build_bookwheel, children_cpu_seconds, install, run_worker

MARKITDOWN_VERSION = "0.1.10"
MARKITDOWN_EXTRAS = "[docx,outlook,pdf,pptx,xls,xlsx]"

# The names that a worker process takes. It tells Office formats apart by their content.
WORKER_FORMATS = {
    ".txt": "Text",
    ".csv": "Csv",
    ".html": "Html",
    ".ipynb": "Notebook",
    ".eml": "Mail",
    ".msg": "Mail",
    ".pdf": "Pdf",
}

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Case:
    path: Path
    phrases: list[str]
    refusal: str | None


@dataclass(frozen=True)
class Outcome:
    markdown: str
    error: str | None
    cpu_seconds: float

    def missed_phrases(self, case: Case) -> list[str]:
        text = letters_and_digits(self.markdown)
        return [one for one in case.phrases if letters_and_digits(one) not in text]


@dataclass(frozen=True)
class Result:
    case: Case
    ours: Outcome
    theirs: Outcome


def letters_and_digits(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def read_cases(data: Path) -> list[Case]:
    lines = (data / "expected.jsonl").read_text(encoding="utf-8").splitlines()
    return [
        Case(data / "files" / row["file"], row.get("phrases", []), row.get("refuse"))
        for row in map(json.loads, lines)
    ]


def run_bookwheel(program: Path, case: Case) -> Outcome:
    """Each file pays for the start of its processes, which a server pays once."""
    before = children_cpu_seconds()
    done = subprocess.run(
        [program, "convert", case.path],
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    error = done.stderr if done.returncode else None
    return Outcome(done.stdout, error, children_cpu_seconds() - before)


def time_worker(program: Path, results: list[Result]) -> float:
    """CPU seconds for one worker process to convert these files, as in a server."""
    paths = [result.case.path for result in results]
    jobs = (({"format": WORKER_FORMATS.get(path.suffix.lower(), "Word")}, path) for path in paths)
    texts, cpu_seconds = run_worker(program, jobs)
    for result, markdown in zip(results, texts, strict=True):
        if markdown != result.ours.markdown:
            sys.exit(f"the worker and the command differ on {result.case.path}")
    return cpu_seconds


def run_markitdown(python: Path, cases: list[Case]) -> list[Outcome]:
    command = [python, HERE / "run_markitdown.py", *(case.path for case in cases)]
    before = children_cpu_seconds()
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    outcomes = [Outcome(**json.loads(line)) for line in done.stdout.splitlines()]
    counted = sum(outcome.cpu_seconds for outcome in outcomes)
    start_up = children_cpu_seconds() - before - counted
    print(f"Not counted: markitdown's start-up, {start_up * 1000:,.0f} ms of CPU.\n")
    return outcomes


def table_row(program: Path, label: str, results: list[Result]) -> str:
    phrases = sum(len(one.case.phrases) for one in results)
    our_finds = phrases - sum(len(one.ours.missed_phrases(one.case)) for one in results)
    their_finds = phrases - sum(len(one.theirs.missed_phrases(one.case)) for one in results)
    our_cpu = time_worker(program, results)
    command_cpu = sum(one.ours.cpu_seconds for one in results)
    their_cpu = sum(one.theirs.cpu_seconds for one in results)
    return (
        f"| {label} | {len(results)} | {phrases} | {our_finds} | {their_finds} "
        f"| {our_cpu * 1000:,.0f} | {their_cpu * 1000:,.0f} | {their_cpu / our_cpu:.1f}x "
        f"| {command_cpu * 1000:,.0f} |"
    )


def describe_refusal(outcome: Outcome, cause: str) -> str:
    if outcome.error is None:
        return f"not refused ({len(outcome.markdown.strip())} characters)"
    return "refused, naming the cause" if cause in outcome.error else "refused in other words"


def report(program: Path, results: list[Result]) -> None:
    by_format = defaultdict(list)
    for result in results:
        by_format[result.case.path.suffix.lower()].append(result)
    print(
        "| Format | Files | Phrases | Bookwheel finds | markitdown finds "
        "| Bookwheel CPU ms | markitdown CPU ms | Less CPU | Bookwheel as commands, ms |"
    )
    print("| --- |" + " ---: |" * 8)
    for ending, group in sorted(by_format.items()):
        print(table_row(program, f"`{ending}`", group))
    print(table_row(program, "all", results), end="\n\n")

    for result in results:
        name = result.case.path.name
        if cause := result.case.refusal:
            ours, theirs = (describe_refusal(one, cause) for one in (result.ours, result.theirs))
            print(f"{name} ({cause}): Bookwheel {ours}; markitdown {theirs}")
        for phrase in result.ours.missed_phrases(result.case):
            print(f"{name}: Bookwheel missed {phrase!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--bookwheel", type=Path, help="a built binary, instead of building one")
    arguments = parser.parse_args()

    try:
        cases = read_cases(arguments.data)
    except OSError as error:
        sys.exit(f"{error}; DATA must hold files/ and expected.jsonl")
    if missing := [case.path for case in cases if not case.path.is_file()]:
        sys.exit(f"{missing[0]} is missing; put the documents in DATA/files")
    program = arguments.bookwheel or build_bookwheel()
    python = install("markitdown", MARKITDOWN_VERSION, MARKITDOWN_EXTRAS) / "python"
    theirs = run_markitdown(python, cases)
    ours = [run_bookwheel(program, case) for case in cases]
    report(program, [Result(*fields) for fields in zip(cases, ours, theirs, strict=True)])


if __name__ == "__main__":
    main()
