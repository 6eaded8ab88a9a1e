"""The rows that score what searches find, and what it costs a model to read."""

import functools
import json
import statistics
from collections.abc import Callable, Iterator

import corpus
import judged
import queries
from products import HITS, Bookwheel, Found, Product
from stdio import Connection, Fault
from table import Row, Table, smaller

from bench import Bench

# nDCG@10 of the top 100 of BM25 and of all-MiniLM-L6-v2, min-max scaled and added half and half.
# It was measured apart from this benchmark.
REFERENCE = {"scifact": 0.727, "cranfield": 0.405, "cisi": 0.446}
MEAN_GAIN = 0.015
KNOWN_ITEMS = 500
# The slowest peer indexes 6 KB a second.
SAMPLED_QUERIES, SAMPLED_ABSTRACTS, SAMPLED_BYTES = 50, 300, 600_000
FACTS = 100
TOOL_LIST_BYTES = 8000


def ndcg(bench: Bench) -> Iterator[Row]:
    gains = []
    for name, theirs in REFERENCE.items():
        data = bench.retrieval / name
        folder = bench.kept_folder(f"abstracts/{name}", functools.partial(judged.pages, data))
        asked = judged.queries(data)
        ours = _mean_ndcg(bench.indexed_bookwheel(folder, name, with_model=True), asked)
        gains.append(ours - theirs)
        figures = f"{ours:.3f}", f"reference: {theirs:.3f}", f"{ours - theirs:+.3f}"
        yield Row(f"nDCG@{HITS}, {name}, {len(asked)} queries", *figures, "+0", ours >= theirs)
    gain = statistics.mean(gains)
    yield Row(f"nDCG@{HITS}, mean", "", "", f"{gain:+.3f}", f"+{MEAN_GAIN}", gain >= MEAN_GAIN)


def known(bench: Bench) -> Iterator[Table]:
    kinds = queries.known_items(bench.pages, KNOWN_ITEMS, bench.random("known"))
    facts = queries.facts(bench.pages, KNOWN_ITEMS, bench.random("sentences"))
    kinds["four words of a sentence"] = {query: path for query, _, path in facts}
    rows = _ranks(bench.by_meaning, kinds)
    sections = queries.sections(bench.pages, KNOWN_ITEMS, bench.random("sections"))
    rows += _ranks(bench.by_meaning, sections, _sections)
    described = queries.descriptions(bench.pages, KNOWN_ITEMS, bench.random("descriptions"))
    rows += _ranks(_without_descriptions(bench), {"a page's description": described})
    yield Table(["The query is", "Queries", "First", "In the top 5"], rows)


def peers(bench: Bench) -> Iterator[Table]:
    rows = []
    for name in REFERENCE:
        sizes = SAMPLED_QUERIES, SAMPLED_ABSTRACTS
        asked, pages = judged.sample(bench.retrieval / name, *sizes, bench.random(name))
        scores = [_mean_ndcg(product, asked) for product in bench.everyone(name, pages)]
        rows.append([f"nDCG@{HITS}, {name}", *(f"{score:.3f}" for score in scores)])
    pages, products = _sample(bench)
    kinds = queries.known_items(pages, KNOWN_ITEMS, bench.random("known"))
    kinds["a page's description"] = queries.descriptions(pages, KNOWN_ITEMS, bench.random("known"))
    for ranks in zip(*(_ranks(product, kinds) for product in products), strict=True):
        label = f"{ranks[0][0]} ({ranks[0][1]}): first, top 5"
        rows.append([label, *(f"{first}, {top}" for _, _, first, top in ranks)])
    yield Table(["", *(product.name for product in products)], rows)


def reading(bench: Bench) -> Iterator[Row | Table]:
    pages, products = _sample(bench)
    facts = queries.facts(pages, FACTS, bench.random("facts"))
    costs, lists = [], []
    for product in products:
        with product.start() as server:
            costs.append([_bytes_to_answer(product, server, *fact) for fact in facts])
            lists.append(len(json.dumps(server.tools, separators=(",", ":"))))
    by_all = [sizes for sizes in zip(*costs, strict=True) if all(sizes)]
    if not by_all:
        raise Fault("no question was answered by every product")
    means = [statistics.mean(sizes) for sizes in zip(*by_all, strict=True)]
    rows = [
        [f"Answered, of {len(facts)}", *(str(sum(map(bool, sizes))) for sizes in costs)],
        [f"Mean bytes, on the {len(by_all)} that all answer", *(f"{it:,.0f}" for it in means)],
        ["Bytes of the tool list", *(f"{size:,}" for size in lists)],
    ]
    yield Table(["", *(product.name for product in products)], rows)
    least, peer = min(zip(means[1:], (it.name for it in products[1:]), strict=True))
    yield smaller("Bytes from a question to its answer", means[0] / 1e3, peer, least / 1e3, "KB")
    is_short = lists[0] < TOOL_LIST_BYTES
    yield Row("Tool list", f"{lists[0]:,} bytes", target=f"{TOOL_LIST_BYTES:,}", is_met=is_short)


def _bytes_to_answer(product: Product, server: Connection, query: str, fact: str, path: str) -> int:
    """The search's text, and as many reads of the right hit as it takes; 0 if none shows the fact."""
    found = product.search(server, query, limit=None)
    if path not in found.paths:
        return 0
    reads = product.reads(server, query, path, found.hits[found.paths.index(path)])
    text = found.answer.text
    while fact not in text:
        if not (read := next(reads, None)):
            return 0
        text += read.text
    return len(text.encode())


def _sample(bench: Bench) -> tuple[list[corpus.Page], list[Product]]:
    pages = corpus.up_to_size(bench.shuffled(bench.pages_in_both, "sample"), SAMPLED_BYTES)
    return pages, bench.everyone("corpus", [page.without_description() for page in pages])


def _without_descriptions(bench: Bench) -> Bookwheel:
    folder = bench.kept_folder(
        "undescribed", lambda: [it.without_description() for it in bench.pages]
    )
    product = bench.new_bookwheel(folder, with_model=True)
    product.run("status")
    # Front matter is not embedded, so the corpus's own vectors serve.
    vectors = bench.by_meaning.vector_file()
    product.give_vectors(vectors.name, vectors.read_bytes())
    product.index()
    return product


def _mean_ndcg(product: Product, asked: list[judged.Query]) -> float:
    with product.start() as server:
        return statistics.mean(it.ndcg(product.search(server, it.text).paths) for it in asked)


def _sections(found: Found) -> list[str]:
    headings = (hit["section"].rpartition(" > ")[2] for hit in found.hits)
    return [f"{path}#{heading}" for path, heading in zip(found.paths, headings, strict=True)]


def _ranks(
    product: Product,
    kinds: dict[str, dict[str, str]],
    places: Callable[[Found], list[str]] = lambda found: found.paths,
) -> list[list[str]]:
    rows = []
    with product.start() as server:
        for kind, items in kinds.items():
            found = [(it, places(product.search(server, query))) for query, it in items.items()]
            if found:
                shares = (statistics.mean(it in hits[:top] for it, hits in found) for top in (1, 5))
                rows.append([kind, str(len(items)), *(f"{share:.1%}" for share in shares)])
    return rows
