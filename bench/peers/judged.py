"""A set of judged queries in BEIR's layout, with its abstracts as Markdown pages."""

import csv
import json
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from corpus import Page
from products import HITS
from stdio import Json

RELEVANT_A_SAMPLED_QUERY = 4


@dataclass(frozen=True)
class Query:
    text: str
    gains: dict[str, int]
    """Of each relevant page."""

    def ndcg(self, paths: list[str]) -> float:
        def discounted(ranked: Iterable[int]) -> float:
            return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(ranked, start=1))

        ideal = sorted(self.gains.values(), reverse=True)[:HITS]
        return discounted(self.gains.get(path, 0) for path in paths) / discounted(ideal)


def pages(folder: Path) -> list[Page]:
    abstracts = _json_lines(folder / "corpus.jsonl")
    return [Page(f"{it['_id']}.md", f"# {it['title']}\n\n{it['text']}\n") for it in abstracts]


def queries(folder: Path) -> list[Query]:
    gains: dict[str, dict[str, int]] = defaultdict(dict)
    with (folder / "qrels/test.tsv").open(encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            if (gain := int(row["score"])) > 0:
                gains[row["query-id"]][f"{row['corpus-id']}.md"] = gain
    texts = {query["_id"]: query["text"] for query in _json_lines(folder / "queries.jsonl")}
    return [Query(texts[name], relevant) for name, relevant in gains.items()]


def sample(folder: Path, count: int, size: int, random: Random) -> tuple[list[Query], list[Page]]:
    """`count` queries, some relevant pages of each, and others up to `size` pages."""
    asked, all_pages = random.sample(queries(folder), count), pages(folder)
    needed = {path for it in asked for path in list(it.gains)[:RELEVANT_A_SAMPLED_QUERY]}
    random.shuffle(all_pages)
    kept = sorted(all_pages, key=lambda page: page.path not in needed)[:size]
    paths = {page.path for page in kept}
    return [Query(it.text, {p: g for p, g in it.gains.items() if p in paths}) for it in asked], kept


def _json_lines(file: Path) -> list[Json]:
    with file.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
