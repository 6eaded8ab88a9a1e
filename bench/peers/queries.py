"""Queries drawn from a corpus."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from random import Random

from corpus import Page

PLAIN_WORD = re.compile(r"[a-z]{4,}")
ERROR_CODE = re.compile(r"\b[A-Z]{1,4}\d{4,5}\b")
FUNCTION = re.compile(r"(?:^|, )(_*[a-z]\w+)(?=,|$)")
LONG_WORD = re.compile(r"\b[A-Za-z][a-z]{5,}\b")
# Most descriptions open so, and then repeat the title.
STOCK_OPENING = "Learn more about"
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
    titles = Counter(page.title() for page in pages)
    kinds = {
        "a page's title": [(page.title(), page.path) for page in pages],
        "a link's text": [
            (text, path)
            for page in pages
            for text, path, anchor in page.links()
            if path in paths and not anchor
        ],
        "a heading and its page's title": [
            (f"{heading} {title}", page.path)
            for page in pages
            if (title := page.title())
            for heading in page.headings(from_level=2)
        ],
        "an error code": _in_titles(ERROR_CODE, pages),
        "a function's name": _in_titles(FUNCTION, pages),
        "a title with a typo": [
            (_with_typo(title, random), page.path)
            for page in pages
            if LONG_WORD.search(title := page.title()) and titles[title] == 1
        ],
    }
    return _drawn(kinds, count, random)


def sections(pages: list[Page], count: int, random: Random) -> dict[str, dict[str, str]]:
    """As `known_items`, for queries that name one section. Each answer is `PATH#HEADING`."""
    anchors = {page.path: page.anchors() for page in pages}
    kinds = {
        "a link's text, for its section": [
            (text, f"{path}#{heading}")
            for page in pages
            for text, path, anchor in page.links()
            if (heading := anchors.get(path, {}).get(anchor))
        ],
        "a heading and its page's title, for that section": [
            (f"{heading} {page.title()}", f"{page.path}#{heading}")
            for page in pages
            for heading in page.headings(from_level=2)
        ],
    }
    return _drawn(kinds, count, random)


def descriptions(pages: list[Page], count: int, random: Random) -> dict[str, str]:
    described = ((page.description(), page.path) for page in pages)
    paths = _unambiguous([it for it in described if not it[0].startswith(STOCK_OPENING)])
    return {query: paths[query] for query in _draw(paths, count, random)}


def facts(pages: list[Page], count: int, random: Random) -> list[tuple[str, str, str]]:
    """A query, the sentence that answers it, and its page. The query is the sentence's four longest
    words, so that a product that needs every word to match can find it."""
    paths = _unambiguous([(sentence, page.path) for page in pages for sentence in page.sentences()])

    def query(sentence: str) -> str:
        words = list(dict.fromkeys(re.findall(r"[a-z]+", sentence.lower())))
        longest = sorted(words, key=len)[-4:]
        return " ".join(word for word in words if word in longest)

    return [(query(it), it, paths[it]) for it in _draw(paths, count, random)]


def _drawn(
    kinds: dict[str, list[tuple[str, str]]], count: int, random: Random
) -> dict[str, dict[str, str]]:
    answers = {kind: _unambiguous(pairs) for kind, pairs in kinds.items()}
    return {
        kind: {query: answer[query] for query in _draw(answer, count, random)}
        for kind, answer in answers.items()
    }


def _in_titles(pattern: re.Pattern[str], pages: list[Page]) -> list[tuple[str, str]]:
    return [(name, page.path) for page in pages for name in pattern.findall(page.title())]


def _with_typo(title: str, random: Random) -> str:
    """One letter inside a long word is dropped, doubled, changed or swapped with the next."""
    word = random.choice(list(LONG_WORD.finditer(title)))
    at = random.randrange(word.start() + 1, word.end() - 1)
    one, two = title[at], title[at + 1]
    slips = {two, one + one + two, random.choice("aeiourst") + two, two + one} - {one + two}
    return title[:at] + random.choice(sorted(slips)) + title[at + 2 :]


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
