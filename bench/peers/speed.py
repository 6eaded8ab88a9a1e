"""The rows that compare time and memory with a peer's."""

import functools
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import corpus
import install
import judged
import made_up
import queries
from corpus import Page
from products import BasicMemory, Bookwheel, LocalRag, Qmd
from stdio import Connection, Fault
from table import Row, faster, smaller

from bench import Bench

STARTS = 15
COMMANDS = 30
ONNXRUNTIME = "1.32.0"
CALLS = 200
WARM_UPS = 5
EMBEDDED_BYTES = 300_000
EDITED_FOLDER_FILES = 150
EDITS = 30
# Lets the work that an edit leaves behind end before the other side's turn.
REST_SECONDS = 0.3
FINDING_PATIENCE_SECONDS = 30

Case = TypeVar("Case")


def start(bench: Bench) -> Iterator[Row]:
    def seconds(product: Bookwheel | Qmd, _: int) -> float:
        with product.start() as server:
            return server.start_seconds

    sides = [functools.partial(seconds, product) for product in (bench.by_keywords, bench.qmd)]
    ours, theirs = _in_turns(range(1 + STARTS), sides, warm_ups=1)
    yield faster("Start to the first `tools/list` answer", ours, Qmd.name, theirs, 20)


def index(bench: Bench) -> Iterator[Row]:
    # Loading the pages also puts them in the disk cache, for both sides.
    our_files, their_files = len(bench.pages), 0

    def index_ours(_: int) -> float:
        return bench.new_bookwheel(bench.corpus, with_model=False).index()

    def index_theirs(_: int) -> float:
        nonlocal their_files
        seconds, their_files = Qmd(bench.corpus, bench.new_folder()).index()
        return seconds

    ours, theirs = _in_turns(range(bench.rounds), [index_ours, index_theirs], warm_ups=0)
    peer = f"{Qmd.name}, which takes {their_files:,}"
    yield faster(f"Keyword index of {our_files:,} files", ours, peer, theirs, 4)


def search(bench: Bench) -> Iterator[Row]:
    with bench.by_keywords.settled() as server, bench.qmd.start() as peer:
        sides = [_searching(bench.by_keywords, server), _searching(bench.qmd, peer)]
        ours, theirs = _in_turns(_two_words(bench), sides)
    yield faster("Keyword search", ours, Qmd.name, theirs, 5)


def meaning(bench: Bench) -> Iterator[Row]:
    questions = queries.questions(bench.pages_in_both, WARM_UPS + CALLS, bench.random("questions"))
    with bench.by_meaning.settled() as server, bench.qmd.start() as peer:
        ask_ours, ask_theirs = (
            _searching(bench.by_meaning, server),
            _searching(bench.qmd, peer),
        )
        # qmd's keyword search needs every word to match, so it is not given the questions.
        by_words, by_question, theirs = _in_turns(
            list(zip(_two_words(bench), questions, strict=False)),
            [
                lambda it: ask_ours(it[0]),
                lambda it: ask_ours(it[1]),
                lambda it: ask_theirs(it[0]),
            ],
        )
    for kind, ours in ("two words", by_words), ("a question", by_question):
        yield faster(f"Search with meaning, {kind}", ours, f"{Qmd.name}, two keywords", theirs, 2)


def command(bench: Bench) -> Iterator[Row]:
    def seconds(product: Bookwheel | Qmd, query: str) -> float:
        output = product.run("search", query)
        if "://docs/" not in output.text:
            raise Fault(f"{product.name} found nothing for {query!r}")
        return output.seconds

    sides = [functools.partial(seconds, product) for product in (bench.by_meaning, bench.qmd)]
    ours, theirs = _in_turns(_two_words(bench)[: WARM_UPS + COMMANDS], sides)
    yield faster(
        "`search` from a cold process, with meaning", ours, f"{Qmd.name}, keywords", theirs, 5
    )


def read(bench: Bench) -> Iterator[Row]:
    with bench.by_keywords.settled() as server, bench.qmd.start() as peer:
        sides = [_reading(bench.by_keywords, server), _reading(bench.qmd, peer)]
        ours, theirs = _in_turns(_pages_to_read(bench), sides)
    yield faster("Read a whole document", ours, Qmd.name, theirs, 2)


def embed(bench: Bench) -> Iterator[Row]:
    sample = corpus.up_to_size(bench.shuffled(bench.pages_in_both, "embed"), EMBEDDED_BYTES)
    # The warm-up, on one page, downloads each side's model.
    folders = [bench.copy(sample[:1]), *[bench.copy(sample)] * bench.rounds]
    ours, theirs = _in_turns(
        folders,
        [
            lambda folder: bench.new_bookwheel(folder, with_model=True).index(),
            lambda folder: LocalRag(folder, bench.new_folder()).index(),
        ],
        warm_ups=1,
    )
    label = f"Embed {len(sample)} files, {sum(page.size for page in sample) / 1e6:.2f} MB"
    yield faster(label, ours, LocalRag.name, theirs, 8)


def runtime(bench: Bench) -> Iterator[Row]:
    python = install.python_programs("onnxruntime", ONNXRUNTIME, "tokenizers==0.22.1") / "python"

    def theirs(weights: str, folder: Path) -> float:
        script = Path(__file__).with_name("run_onnxruntime.py")
        return float(subprocess.check_output([python, script, folder, f"onnx/{weights}.onnx"]))

    sides: list[Callable[[Path], float]] = [
        lambda folder: bench.new_bookwheel(folder, with_model=True).index(),
        functools.partial(theirs, "model"),
        functools.partial(theirs, "model_quantized"),
    ]
    abstracts = judged.pages(bench.retrieval / "cisi")
    for kind, pages in ("documentation", bench.pages), ("plain prose", abstracts):
        sample = corpus.up_to_size(bench.shuffled(pages, "runtime"), EMBEDDED_BYTES)
        folders = [made_up.write(sample, bench.new_folder())] * bench.rounds
        ours, f32, int8 = _in_turns(folders, sides, warm_ups=0)
        label = f"Embed {EMBEDDED_BYTES / 1e6} MB of {kind}"
        yield faster(label, ours, f"onnxruntime {ONNXRUNTIME}, f32", f32, 2)
        yield faster(label, ours, f"onnxruntime {ONNXRUNTIME}, int8", int8, 1)


def memory(bench: Bench) -> Iterator[Row]:
    us, them = bench.by_meaning, bench.qmd
    with us.settled() as server, them.start() as peer:
        _in_turns(_two_words(bench), [_searching(us, server), _searching(them, peer)])
        _in_turns(_pages_to_read(bench), [_reading(us, server), _reading(them, peer)])
        ours, theirs = server.resident_bytes() / 1e6, peer.resident_bytes() / 1e6
    yield smaller("Resident memory, model loaded", ours, f"{Qmd.name}, no model", theirs, "MB")


def edit(bench: Bench) -> Iterator[Row]:
    sample = bench.shuffled(bench.pages_in_both, "edit")[:EDITED_FOLDER_FILES]
    random = bench.random("new words")
    edits = [
        (page.path, "".join(random.choices("bcdfghjklmnpqrtvwxz", k=12)))
        for page in sample[: WARM_UPS + EDITS]
    ]
    plain, with_model = (bench.new_bookwheel(bench.copy(sample), it) for it in (False, True))
    them = BasicMemory(bench.copy(sample), bench.new_folder())
    for product in plain, with_model, them:
        product.index()
    with plain.settled() as first, with_model.settled() as second, them.start() as peer:
        sides = [
            _editing(plain, first),
            _editing(with_model, second),
            _editing(them, peer),
        ]
        by_keywords, by_meaning, theirs = _in_turns(edits, sides)
    for kind, ours in ("keywords", by_keywords), ("with the model", by_meaning):
        label = f"Edit, then a search that finds it, {kind}"
        yield faster(label, ours, f"{BasicMemory.name}, keywords", theirs, 2)


def _in_turns(
    cases: Sequence[Case],
    sides: Sequence[Callable[[Case], float]],
    warm_ups: int = WARM_UPS,
) -> list[list[float]]:
    """Each side's times. Who goes first rotates, so that other load hits all alike."""
    if len(cases) <= warm_ups:
        raise Fault("the corpus is too small to draw samples from")
    times: list[list[float]] = [[] for _ in sides]
    for number, case in enumerate(cases):
        for turn in range(len(sides)):
            side = (number + turn) % len(sides)
            times[side].append(sides[side](case))
    return [samples[warm_ups:] for samples in times]


def _two_words(bench: Bench) -> list[str]:
    return queries.two_words(bench.pages_in_both, WARM_UPS + CALLS, bench.random("two words"))


def _pages_to_read(bench: Bench) -> list[Page]:
    return bench.shuffled(bench.pages_in_both, "read")[: WARM_UPS + CALLS]


def _searching(product: Bookwheel | Qmd, server: Connection) -> Callable[[str], float]:
    def seconds(query: str) -> float:
        found = product.search(server, query)
        if not found.paths:
            raise Fault(f"{product.name} found nothing for {query!r}")
        return found.seconds

    return seconds


def _reading(product: Bookwheel | Qmd, server: Connection) -> Callable[[Page], float]:
    def seconds(page: Page) -> float:
        answer = product.read(server, page.path)
        if page.text not in answer.text:
            raise Fault(f"{product.name} did not give the whole of {page.path}")
        return answer.seconds

    return seconds


def _editing(
    product: Bookwheel | BasicMemory, server: Connection
) -> Callable[[tuple[str, str]], float]:
    # Bookwheel promises that the very next search finds a write.
    patience = 0 if isinstance(product, Bookwheel) else FINDING_PATIENCE_SECONDS

    def seconds(change: tuple[str, str]) -> float:
        path, word = change
        time.sleep(REST_SECONDS)
        started = time.perf_counter()
        product.append(server, path, f"This page was checked by {word}.")
        while product.search(server, word).paths[:1] != [path]:
            if time.perf_counter() - started > patience:
                raise Fault(f"{product.name} did not find {word!r} after an edit of {path}")
        elapsed = time.perf_counter() - started
        if word not in (product.folder / path).read_text(encoding="utf-8"):
            raise Fault(f"{product.name} did not save its edit of {path}")
        return elapsed

    return seconds
