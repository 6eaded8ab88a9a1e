"""What the rows of one run have in common."""

import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path
from random import Random

import corpus
from corpus import Page
from products import Bookwheel, Qmd

# qmd or basic-memory leaves out directories of these names, whatever they hold.
SKIPPED_BY_PEERS = {"build", "dist", "node_modules", "vendor"}


@dataclass
class Bench:
    binary: Path
    corpus: Path
    retrieval: Path
    work: Path
    """Keeps what takes long to embed, from run to run."""
    scratch: Path
    seed: int
    rounds: int
    keywords_only: bool

    def random(self, purpose: str) -> Random:
        """One for each purpose, so that a row's sample does not depend on which others run."""
        return Random(f"{self.seed} {purpose}")

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def shuffled(self, pages: list[Page], purpose: str) -> list[Page]:
        return self.random(purpose).sample(pages, len(pages))

    def copy(self, pages: list[Page]) -> Path:
        return corpus.copy(pages, self.corpus, self.new_folder() / "docs")

    def new_bookwheel(self, folder: Path, with_model: bool) -> Bookwheel:
        return Bookwheel(folder, self.new_folder(), self.binary, with_model)

    def indexed_bookwheel(self, folder: Path, name: str, with_model: bool) -> Bookwheel:
        home = self.work / "homes" / name if with_model else self.new_folder()
        ours = Bookwheel(folder, home, self.binary, with_model)
        ours.index()
        return ours

    @functools.cached_property
    def pages(self) -> list[Page]:
        return corpus.load(self.corpus)

    @functools.cached_property
    def pages_in_both(self) -> list[Page]:
        return [page for page in self.pages if SKIPPED_BY_PEERS.isdisjoint(page.path.split("/"))]

    @functools.cached_property
    def by_keywords(self) -> Bookwheel:
        return self.indexed_bookwheel(self.corpus, "corpus", with_model=False)

    @functools.cached_property
    def by_meaning(self) -> Bookwheel:
        return self.indexed_bookwheel(self.corpus, "corpus", with_model=True)

    @functools.cached_property
    def qmd(self) -> Qmd:
        theirs = Qmd(self.corpus, self.new_folder())
        theirs.index()
        return theirs
