"""Reads the Web Content eXtraction Benchmark's pages, and scores text by its rules."""

import json
import re
import sys
from collections import Counter
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from statistics import fmean

ROOT = Path(__file__).resolve().parents[2]

FENCED = re.compile(r"^[ >\d.-]*(`{3,})[^`\n]*\n(.*?)\n[ >]*\1$", re.MULTILINE | re.DOTALL)
LINK_TARGET = re.compile(r"(?<!\\)\]\([^ )]*\)")
MIN_CODE_LETTERS = 20


@dataclass(frozen=True)
class Page:
    path: Path
    url: str
    kind: str
    reference: str


def read_pages(data: Path) -> list[Page]:
    pages = []
    for path in sorted(data.glob("ground-truth/*.json")):
        row = json.loads(path.read_text(encoding="utf-8"))
        kind = row["_internal"]["page_type"]["primary"]
        reference = row["ground_truth"].get("main_content") or ""
        pages.append(Page(data / "html" / f"{path.stem}.html", row["url"], kind, reference))
    return pages or sys.exit(f"{data} holds no pages; it must have html/ and ground-truth/")


def tokens(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def plain_text(markdown: str) -> str:
    """Drops the marks that would count as words. The title and list numbers stay."""
    text = FENCED.sub(r"\2", markdown)
    return LINK_TARGET.sub("", text).replace("<br>", " ").replace("\\_", "_")


def f1(text: str, reference: str) -> float:
    found, wanted = Counter(tokens(text)), Counter(tokens(reference))
    total = found.total() + wanted.total()
    return 2 * (found & wanted).total() / total if total else 1.0


class Listings(HTMLParser):
    """Collects the text of each `<pre>`."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: list[str] = []
        self._is_within = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag == "pre":
            self._is_within = True
            self.texts.append("")

    def handle_endtag(self, tag: str) -> None:
        self._is_within &= tag != "pre"

    def handle_data(self, data: str) -> None:
        if self._is_within:
            self.texts[-1] += data


def code_blocks(page: Page) -> list[str]:
    """The letters and digits of each `<pre>` that the reference holds."""
    html = page.path.read_text(encoding="utf-8")
    listings = Listings()
    if "<pre" in html:
        listings.feed(html)
    reference = "".join(tokens(page.reference))
    blocks = ("".join(tokens(text)) for text in listings.texts)
    return [block for block in blocks if len(block) >= MIN_CODE_LETTERS and block in reference]


def lost_code_blocks(blocks: list[str], markdown: str) -> list[str]:
    fenced = ["".join(tokens(code)) for _, code in FENCED.findall(markdown)]
    return [block for block in blocks if not any(block in code for code in fenced)]


def print_quality(pages: list[Page], markdown: list[str], others: dict[str, list[str]]) -> None:
    """Prints F1 by kind of page, for Bookwheel's Markdown and for others' plain text."""
    texts = {"Bookwheel": list(map(plain_text, markdown)), **others}
    scores = [
        [f1(*pair) for pair in zip(it, (p.reference for p in pages))] for it in texts.values()
    ]
    print(f"| Pages | Count | {' | '.join(f'{name} F1' for name in texts)} |")
    print("| --- |" + " ---: |" * (len(texts) + 1))
    for kind in [*(kind for kind, _ in Counter(p.kind for p in pages).most_common()), "all"]:
        group = [index for index, page in enumerate(pages) if kind in (page.kind, "all")]
        means = (f"{fmean(column[index] for index in group):.3f}" for column in scores)
        print(f"| {kind} | {len(group)} | {' | '.join(means)} |")
    print()


def print_code_blocks(name: str, pages: list[Page], markdown: list[str]) -> None:
    blocks = list(map(code_blocks, pages))
    total = sum(map(len, blocks))
    lost = sum(map(len, map(lost_code_blocks, blocks, markdown)))
    print(f"{name} keeps {total - lost} of {total} code blocks as fenced blocks.")
