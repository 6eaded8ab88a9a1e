"""The rows on folders of 10 to 100,000 files, and on one file of 50 MB."""

import dataclasses
import functools
import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import corpus
import made_up
import mock_web
import operations
import queries
from corpus import Page
from operations import Case
from products import Bookwheel
from stdio import Fault
from table import Row, Table, duration

from bench import Bench

SIZES = (10, 10_000, 100_000)
LARGE_FILE_BYTES = 50_000_000
TURNS, SLOW_TURNS, SEARCHES, STARTS = 7, 3, 100, 9
IDLE_SECONDS = 3

Times = dict[str, float]


@dataclass(frozen=True)
class Measured:
    stdio: Times
    http: Times
    commands: Times
    growing: Times
    """What has a limit to its growth; in seconds, but for the memory."""


# How many times more each may take on ten times the files.
GROWTH = {
    "Keyword index": 12,
    "Resident memory": 12,
    "Keyword search": 4,
    "Search with meaning, two words": 4,
    "Search with meaning, a question": 4,
    "First answer": 1.5,
    "Read": 1.5,
    "Edit": 1.5,
}


def scale(bench: Bench) -> Iterator[Row | Table]:
    shuffled = bench.shuffled(bench.pages, "scale")
    columns = {}
    bodies = (corpus.FRONT_MATTER.sub("", it.text) for it in made_up.repeated(shuffled, SIZES[-1]))
    large = Page("large.md", "".join(bodies).encode()[:LARGE_FILE_BYTES].decode(errors="ignore"))
    with mock_web.serving(shuffled) as host:
        for size in SIZES:
            pages = made_up.repeated(shuffled, size)
            columns[f"{size:,} files"] = _measure(bench, f"{size}", pages, TURNS, host)
        columns["One 50 MB file"] = _measure(bench, "large", [large], SLOW_TURNS, host)

    def cell(name: str, it: Measured) -> str:
        interfaces = it.stdio, it.http, it.commands
        return " / ".join(_milliseconds(times.get(name)) for times in interfaces)

    names = {**operations.CALLS, **operations.COMMANDS}
    rows = [[name, *(cell(name, it) for it in columns.values())] for name in names]
    yield Table(["ms: stdio / HTTP / command", *columns], rows)

    smaller, larger = (columns[f"{size:,} files"].growing for size in SIZES[-2:])
    for name, most in GROWTH.items():
        show = duration if "memory" not in name else lambda size: f"{size / 1e6:.0f} MB"
        ratio = larger[name] / smaller[name]
        figures = show(larger[name]), f"{SIZES[-2]:,} files: {show(smaller[name])}"
        yield Row(
            f"{name}, {SIZES[-1]:,} files", *figures, f"{ratio:.2f}x", f"{most}x", ratio <= most
        )


def quiet(bench: Bench) -> Iterator[Row]:
    """What a server does when nothing is asked of it, and how it answers while it embeds."""
    words = queries.two_words(bench.pages, SEARCHES, bench.random("quiet"))
    with bench.by_meaning.settled() as server:
        at_rest = statistics.median(bench.by_meaning.search(server, it).seconds for it in words)
        time.sleep(1)
        before = server.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        idle = max(0, server.cpu_seconds() - before)
    yield Row(f"CPU in {IDLE_SECONDS} idle seconds", duration(idle), target="0", is_met=idle < 1e-3)

    filling = bench.new_bookwheel(bench.corpus, with_model=True)
    filling.run("status")
    vectors = bench.by_meaning.vector_file()
    filling.give_vectors(vectors.name, vectors.read_bytes()[: vectors.stat().st_size // 2])
    with filling.start() as server:
        found = [filling.search(server, it) for it in words]
    if "found by keywords only" not in found[-1].answer.text:
        raise Fault("the vectors were all made before the searches ended")
    busy = statistics.median(it.seconds for it in found)
    figures = duration(busy), f"at rest: {duration(at_rest)}", f"{busy / at_rest:.2f}x"
    yield Row("Search while half the vectors are being made", *figures, "2x", busy <= 2 * at_rest)


def _measure(bench: Bench, name: str, pages: list[Page], turns: int, host: str) -> Measured:
    folder = bench.kept_folder(f"scale/{bench.seed}/{name}", lambda: pages)
    if not (folder / ".git").exists():
        made_up.commit(folder, pages[0].path)
    times = []
    for _ in range(bench.rounds):
        # Loading the pages puts them in the disk cache.
        corpus.load(folder)
        times.append((plain := bench.new_bookwheel(folder, with_model=False)).index())
    growing = {"Keyword index": statistics.median(times)}
    product = _with_made_up_vectors(bench, plain)
    random = bench.random(f"scale {name}")
    words = queries.two_words(bench.pages, SEARCHES, bench.random("scale words"))
    questions = queries.questions(bench.pages, SEARCHES, bench.random("scale questions"))
    cases = [
        Case(number, random.choice(pages).path, words[number], questions[number], host)
        for number in range(SEARCHES)
    ]

    def median_search(product: Bookwheel, texts: list[str]) -> tuple[float, int]:
        with product.settled() as server:
            seconds = statistics.median(product.search(server, it).seconds for it in texts)
            return seconds, server.resident_bytes()

    def first_answer() -> float:
        with product.start() as server:
            return server.start_seconds

    growing["Keyword search"], _ = median_search(plain, words)
    growing["Search with meaning, two words"], growing["Resident memory"] = median_search(
        product, words
    )
    growing["Search with meaning, a question"], _ = median_search(product, questions)
    growing["First answer"] = statistics.median(first_answer() for _ in range(STARTS))
    (product.home / "config.toml").write_text(mock_web.config(host), encoding="utf-8")
    product = dataclasses.replace(product, provider_url=f"http://{host}")
    with product.settled() as server:
        stdio = _medians(functools.partial(operations.through_server, server), cases[:turns])
    with product.start_http() as server:
        product.search(server, words[0])
        http = _medians(functools.partial(operations.through_server, server), cases[turns:][:turns])
    commands = _medians(
        functools.partial(operations.through_commands, product), cases[-SLOW_TURNS:]
    )
    shutil.rmtree(product.home)
    growing |= {"Read": stdio["read, by id"], "Edit": stdio["edit_document"]}
    return Measured(stdio, http, commands, growing)


def _with_made_up_vectors(bench: Bench, indexed: Bookwheel) -> Bookwheel:
    """Queries and new passages go through the real model. The other vectors only have its name."""
    sample = made_up.write([Page("a.md", "A page.")], bench.new_folder())
    real = bench.new_bookwheel(sample, with_model=True)
    real.index()
    kept = indexed.folder.with_suffix(".vectors")
    if not kept.exists():
        dataclasses.replace(indexed, model=str(made_up.model(bench.new_folder() / "model"))).index()
        indexed.vector_file().rename(kept)
    indexed.give_vectors(real.vector_file().name, kept.read_bytes())
    return dataclasses.replace(indexed, model=real.model)


def _medians(turn: Callable[[Case], Times], cases: list[Case]) -> Times:
    turns = [turn(case) for case in cases]
    return {name: statistics.median(it[name] for it in turns) for name in turns[0]}


def _milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    return f"{seconds * 1000:.2g}" if seconds < 0.01 else f"{seconds * 1000:,.0f}"
