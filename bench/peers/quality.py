"""The rows that score what searches find."""

import csv
import json
import math
import shutil
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import queries
from products import HITS
from stdio import Json
from table import Row

from bench import Bench

# nDCG@10 of reference rankings, measured apart from this benchmark. "Fused" is the top 100 of BM25
# and of all-MiniLM-L6-v2, min-max scaled and added half and half.
FUSED = {"scifact": 0.727, "cranfield": 0.405, "cisi": 0.446}
STEMMED_BM25 = {"scifact": 0.684, "cranfield": 0.358, "cisi": 0.369}
TOLERANCE = 0.005
KNOWN_ITEMS = 500


def ndcg(bench: Bench) -> Iterator[Row]:
    reference, figures = ("BM25", STEMMED_BM25) if bench.keywords_only else ("fused", FUSED)
    for name, theirs in figures.items():
        data = bench.retrieval / name
        folder = _as_markdown(data / "corpus.jsonl", bench.work / "abstracts" / name)
        product = bench.indexed_bookwheel(folder, name, with_model=not bench.keywords_only)
        texts = {query["_id"]: query["text"] for query in _json_lines(data / "queries.jsonl")}
        with product.settled() as server:
            scores = [
                _ndcg(product.search(server, texts[query]).paths, gains)
                for query, gains in _judgements(data / "qrels/test.tsv").items()
            ]
        ours = statistics.mean(scores)
        yield Row(
            f"nDCG@{HITS}, {name}, {len(scores)} queries{_mode(bench)}",
            f"{ours:.4f}",
            f"reference, {reference}: {theirs:.3f}",
            f"{ours - theirs:+.4f}",
            f"{-TOLERANCE} or better",
            ours - theirs >= -TOLERANCE,
        )


def known(bench: Bench) -> Iterator[Row]:
    product = bench.by_keywords if bench.keywords_only else bench.by_meaning
    kinds = queries.known_items(bench.pages, KNOWN_ITEMS, bench.random("known"))
    with product.settled() as server:
        for kind, items in kinds.items():
            if not items:
                continue
            found = [(path, product.search(server, query).paths) for query, path in items.items()]
            first, top_five = (
                statistics.mean(path in hits[:depth] for path, hits in found) for depth in (1, 5)
            )
            label = f"Known item by {kind}, {len(items)} queries{_mode(bench)}"
            yield Row(label, f"{first:.1%} first, {top_five:.1%} in the top 5")


def _mode(bench: Bench) -> str:
    return ", keywords only" if bench.keywords_only else ""


def _ndcg(paths: list[str], gains: dict[str, int]) -> float:
    def discounted(ranked: Iterable[int]) -> float:
        return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(ranked, start=1))

    ideal = sorted(gains.values(), reverse=True)[:HITS]
    return discounted(gains.get(path, 0) for path in paths) / discounted(ideal)


def _judgements(file: Path) -> dict[str, dict[str, int]]:
    """For each judged query, the gain of each relevant file."""
    gains: dict[str, dict[str, int]] = defaultdict(dict)
    with file.open(encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            if (gain := int(row["score"])) > 0:
                gains[row["query-id"]][f"{row['corpus-id']}.md"] = gain
    return gains


def _as_markdown(abstracts: Path, folder: Path) -> Path:
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        for it in _json_lines(abstracts):
            text = f"# {it['title']}\n\n{it['text']}\n"
            (partial / f"{it['_id']}.md").write_text(text, encoding="utf-8")
        partial.rename(folder)
    return folder


def _json_lines(file: Path) -> list[Json]:
    with file.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
