"""Finds how much of each block of a page is in the page's reference text."""

from collections import defaultdict

from wcxb import tokens

PHRASE = 4
# How many blocks away a short block's neighbour may be, and how many words apart in the reference.
REACH = 8
SLACK = 3


def label_blocks(reference: str, blocks: list[str]) -> list[float]:
    return Alignment(blocks, reference).shares()


class Alignment:
    """Each word of the reference goes to one block, so a repeated block counts once."""

    def __init__(self, blocks: list[str], reference: str) -> None:
        self.blocks = [tokens(block) for block in blocks]
        self.reference = tokens(reference)
        self.free = [True] * len(self.reference)
        self.places: list[list[int]] = [[] for _ in blocks]
        self.starts = defaultdict(list)
        for at in range(len(self.reference)):
            for length in range(1, min(PHRASE, len(self.reference) - at) + 1):
                self.starts[tuple(self.reference[at : at + length])].append(at)

    def shares(self) -> list[float]:
        order = range(len(self.blocks))
        for block in sorted(order, key=lambda block: -len(self.blocks[block])):
            if len(self.blocks[block]) > 3 * PHRASE:
                self.match_phrases(block)
        # A few words may stand anywhere, as in a table of contents, so they must fit their place.
        for block in [*reversed(order), *order]:
            self.match_beside_neighbour(block)
        for block in order:
            if not self.places[block] and len(self.blocks[block]) >= PHRASE:
                self.match_phrases(block)
        for block in [*reversed(order), *order]:
            self.match_beside_neighbour(block)
        return [len(self.places[block]) / max(len(self.blocks[block]), 1) for block in order]

    def free_length(self, words: list[str], at: int) -> int:
        for length, word in enumerate(words):
            here = at + length
            if here == len(self.free) or not self.free[here] or self.reference[here] != word:
                return length
        return len(words)

    def take(self, block: int, at: int, length: int) -> None:
        self.free[at : at + length] = [False] * length
        self.places[block].extend(range(at, at + length))

    def match_phrases(self, block: int) -> None:
        words = self.blocks[block]
        while len(words) >= PHRASE:
            starts = self.starts.get(tuple(words[:PHRASE]), [])
            length, at = max(((self.free_length(words, at), -at) for at in starts), default=(0, 0))
            if length >= PHRASE:
                self.take(block, -at, length)
            words = words[length if length >= PHRASE else 1 :]

    def match_beside_neighbour(self, block: int) -> None:
        words = self.blocks[block]
        if self.places[block] or not words:
            return
        ends = [places[-1] + 1 for places in self.places[max(block - REACH, 0) : block] if places]
        starts = [places[0] for places in self.places[block + 1 : block + REACH] if places]
        beside = [*ends[-1:], *(start - len(words) for start in starts[:1])]
        for at in self.starts.get(tuple(words[:PHRASE]), []):
            is_beside = any(abs(at - place) <= SLACK for place in beside)
            if is_beside and self.free_length(words, at) == len(words):
                self.take(block, at, len(words))
                return
