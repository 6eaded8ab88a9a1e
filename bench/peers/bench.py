"""What the rows of one run have in common."""

import functools
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

import corpus
import made_up
from corpus import Page
from products import BasicMemory, Bookwheel, LocalRag, Product, Qmd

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
    model: str | None
    """`None` is the default model."""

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
        return Bookwheel(folder, self.new_folder(), self.binary, self._model(with_model))

    def indexed_bookwheel(self, folder: Path, name: str, with_model: bool) -> Bookwheel:
        home = self.work / "homes" / name if with_model else self.new_folder()
        ours = Bookwheel(folder, home, self.binary, self._model(with_model))
        ours.index()
        return ours

    def _model(self, with_model: bool) -> str | None:
        return self.model if with_model else "none"

    def kept_folder(self, name: str, pages: Callable[[], list[Page]]) -> Path:
        if not (folder := self.work / name).exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            made_up.write(pages(), self.new_folder()).rename(folder)
        return folder

    def everyone(self, name: str, pages: list[Page]) -> list[Product]:
        """Bookwheel and its peers, each with an index of its own copy of the pages."""
        products: list[Product] = []
        for kind in Qmd, BasicMemory, LocalRag:
            place = f"samples/{self.seed}/{name}/{kind.__name__}"
            peer = kind(
                self.kept_folder(f"{place}/docs", lambda: pages), self.work / place / "home"
            )
            if not (finished := self.work / place / "finished").exists():
                shutil.rmtree(peer.home, ignore_errors=True)
                peer.index()
                finished.touch()
            products.append(peer)
        ours = self.new_bookwheel(products[0].folder, with_model=True)
        ours.index()
        return [ours, *products]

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
