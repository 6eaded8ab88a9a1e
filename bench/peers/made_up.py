"""A large folder cut from a corpus, and a model that gives it made-up vectors in no time."""

import itertools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from random import Random

from corpus import FRONT_MATTER, TITLE_FIELD, Page

SECTION_START = re.compile(r"^(?=#{1,6} )", re.MULTILINE)
SMALLEST_SECTION = 150
VOCABULARY, DIMENSIONS = 30_522, 384
ONE = b"\0\0\x80\x3f"


def sections(pages: list[Page], count: int) -> list[Page]:
    """Each section as a document under its page's title. They repeat if there are too few."""
    texts = [
        (page.title(), section)
        for page in pages
        for section in SECTION_START.split(FRONT_MATTER.sub("", page.text))
        if len(section) >= SMALLEST_SECTION
    ]
    return [
        Page(f"{number // 1000}/{number}.md", f"# {title} {number // len(texts) or ''}\n\n{text}")
        for number, (title, text) in zip(range(count), itertools.cycle(texts))
    ]


def write(pages: list[Page], folder: Path) -> Path:
    for page in pages:
        (folder / page.path).parent.mkdir(parents=True, exist_ok=True)
        (folder / page.path).write_text(page.text, encoding="utf-8")
    return folder


def repeated(pages: list[Page], count: int) -> list[Page]:
    """Whole pages. Each round of them has its own directory, file names and titles."""

    def again(page: Page, turn: int) -> Page:
        text = TITLE_FIELD.sub(rf'title: "{turn} \1"', page.text.replace(".md", f"-{turn}.md"), 1)
        return Page(f"{turn}/{page.path.removesuffix('.md')}-{turn}.md", text)

    return [again(pages[number % len(pages)], number // len(pages)) for number in range(count)]


def commit(folder: Path, path: str) -> None:
    """Makes the folder a git repository, whose last commit adds a line to one file."""

    def git(*arguments: str) -> None:
        author = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
        settings = ["-c", "core.compression=0", "-c", "gc.auto=0", "-c", "maintenance.auto=false"]
        subprocess.run(["git", *author, *settings, *arguments], cwd=folder, check=True)

    git("init", "--quiet")
    git("add", ".")
    git("commit", "--quiet", "--message", "Add the pages")
    with (folder / path).open("a", encoding="utf-8") as file:
        file.write("\nOne more line.\n")
    git("commit", "--quiet", "--all", "--message", "Add a line")


def model_cache() -> Path:
    home = os.environ.get("HF_HOME", Path.home() / ".cache/huggingface")
    return Path(os.environ.get("HF_HUB_CACHE", Path(home) / "hub"))


def default_model() -> Path:
    """Its folder. It must have been downloaded."""
    repository = model_cache() / "models--Xenova--all-MiniLM-L6-v2"
    return repository / "snapshots" / (repository / "refs/main").read_text().strip()


def model(folder: Path) -> Path:
    """It has no layers, and a random vector of signs for each token."""
    folder.mkdir()
    shutil.copy(default_model() / "tokenizer.json", folder)
    words = bytearray(ONE) * (VOCABULARY * DIMENSIONS)
    words[3::4] = Random(1).randbytes(VOCABULARY * DIMENSIONS).translate(b"\x3f\xbf" * 128)
    zeros = bytes(len(ONE) * DIMENSIONS)
    tensors = {
        "word_embeddings.weight": bytes(words),
        "position_embeddings.weight": zeros * 512,
        "token_type_embeddings.weight": zeros,
        "LayerNorm.weight": ONE * DIMENSIONS,
        "LayerNorm.bias": zeros,
    }
    ends = itertools.pairwise(itertools.accumulate(map(len, tensors.values()), initial=0))
    header = {
        f"embeddings.{name}": {
            "dtype": "F32",
            "shape": [(end - start) // len(zeros), DIMENSIONS],
            "data_offsets": [start, end],
        }
        for name, (start, end) in zip(tensors, ends, strict=True)
    }
    encoded = json.dumps(header).encode()
    parts = [len(encoded).to_bytes(8, "little"), encoded, *tensors.values()]
    (folder / "model.safetensors").write_bytes(b"".join(parts))
    return folder
