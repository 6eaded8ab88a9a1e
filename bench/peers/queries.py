"""Queries drawn from a corpus."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable
from random import Random

from corpus import Page

PLAIN_WORD = re.compile(r"[a-z]{4,}")
QUESTIONS = (
    "What should I know about {}?",
    "Where is {} explained, with an example?",
    "How do I deal with {} in my own project?",
)


def two_words(pages: list[Page], count: int, random: Random) -> list[str]:
    """Distinct pairs of words that stand side by side in a heading."""
    pairs = {
        " ".join(pair)
        for page in pages
        for heading in page.headings()
        for pair in itertools.pairwise(heading.lower().split())
        if all(PLAIN_WORD.fullmatch(word) for word in pair)
    }
    return _draw(pairs, count, random)


def questions(pages: list[Page], count: int, random: Random) -> list[str]:
    titles = {title for page in pages if len((title := page.title()).split()) >= 3}
    return [random.choice(QUESTIONS).format(title) for title in _draw(titles, count, random)]


def known_items(pages: list[Page], count: int, random: Random) -> dict[str, dict[str, str]]:
    """For each kind, queries and the path of the one page that each names."""
    paths = {page.path for page in pages}
    kinds = {
        "a page's title": [(page.title(), page.path) for page in pages],
        "a link's text": [link for page in pages for link in page.links() if link[1] in paths],
        "a heading and its page's title": [
            (f"{heading} {title}", page.path)
            for page in pages
            if (title := page.title())
            for heading in page.headings(from_level=2)
        ],
    }
    answers = {kind: _unambiguous(pairs) for kind, pairs in kinds.items()}
    return {
        kind: {query: answer[query] for query in _draw(answer, count, random)}
        for kind, answer in answers.items()
    }


def _unambiguous(pairs: list[tuple[str, str]]) -> dict[str, str]:
    targets = defaultdict(set)
    for query, path in pairs:
        targets[query.lower()].add(path)
    return {
        query: path
        for query, path in pairs
        if len(targets[query.lower()]) == 1 and any(map(str.isalpha, query))
    }


def _draw(choices: Iterable[str], count: int, random: Random) -> list[str]:
    ordered = sorted(choices)
    return random.sample(ordered, min(count, len(ordered)))
