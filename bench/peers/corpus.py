"""A folder of Markdown pages, and samples of it."""

import posixpath
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
TITLE_FIELD = re.compile(r"^title: *[\"']?(.+?)[\"']? *$", re.MULTILINE)
DESCRIPTION_FIELD = re.compile(r"^description: *[\"']?(.+?)[\"']? *\r?\n", re.MULTILINE)
SENTENCE = re.compile(r"(?:^|(?<=\. ))[A-Z][a-z]*(?:,? [a-z]+){9,24}\.", re.MULTILINE)
CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)
HEADING = re.compile(r"^(#{1,6}) +(.+)$", re.MULTILINE)
LINK = re.compile(r"(?<!!)\[([^\[\]\n]+)\]\(([^()\s:#]+\.md)#?([^()\s]*)\)")
ANCHOR = re.compile(r'<a name="([^"]+)"')
MARKUP = re.compile(r"</?a\b[^>]*>|\]\([^)]*\)|[\[\]`*\\\"]")


@dataclass(frozen=True)
class Page:
    path: str
    text: str

    @property
    def size(self) -> int:
        return len(self.text.encode())

    def title(self) -> str:
        """The front matter's, or else the first heading."""
        front_matter = FRONT_MATTER.match(self.text)
        field = front_matter and TITLE_FIELD.search(front_matter[0])
        return _plain(field[1]) if field else next(iter(self.headings()), "")

    def description(self) -> str:
        front_matter = FRONT_MATTER.match(self.text)
        field = front_matter and DESCRIPTION_FIELD.search(front_matter[0])
        return _plain(field[1]) if field else ""

    def without_description(self) -> "Page":
        return Page(self.path, DESCRIPTION_FIELD.sub("", self.text, 1))

    def sentences(self) -> list[str]:
        """Those of 10 to 25 plain words."""
        return SENTENCE.findall(self._prose())

    def headings(self, from_level: int = 1) -> list[str]:
        found = HEADING.findall(self._prose())
        return [_plain(text) for marks, text in found if len(marks) >= from_level]

    def anchors(self) -> dict[str, str]:
        """The heading that each of the author's anchors stands in."""
        found = HEADING.findall(self._prose())
        return {name: _plain(text) for _, text in found for name in ANCHOR.findall(text)}

    def links(self) -> Iterator[tuple[str, str, str]]:
        """The text, the target's path and any anchor of each link to a page."""
        for text, target, anchor in LINK.findall(self._prose()):
            yield _plain(text), posixpath.normpath(posixpath.join(self.path, "..", target)), anchor

    def _prose(self) -> str:
        return CODE_BLOCK.sub("", FRONT_MATTER.sub("", self.text))


def load(folder: Path) -> list[Page]:
    return [
        Page(file.relative_to(folder).as_posix(), file.read_bytes().decode("utf-8-sig"))
        for file in sorted(folder.rglob("*.md"))
    ]


def up_to_size(pages: Iterable[Page], size: int) -> list[Page]:
    """Passes over any page that would be more than a tenth of the sample."""
    taken, left = [], size
    for page in pages:
        if page.size <= min(left, size // 10):
            taken.append(page)
            left -= page.size
    return taken


def copy(pages: Iterable[Page], source: Path, destination: Path) -> Path:
    for page in pages:
        (destination / page.path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / page.path, destination / page.path)
    return destination


def _plain(markdown: str) -> str:
    return " ".join(MARKUP.sub("", markdown).split())
