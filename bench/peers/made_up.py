"""A large folder cut from a corpus, and a model that gives it made-up vectors in no time."""

import itertools
import os
import re
import shutil
from pathlib import Path
from random import Random

from corpus import FRONT_MATTER, Page

SECTION_START = re.compile(r"^(?=#{1,6} )", re.MULTILINE)
SMALLEST_SECTION = 150
VOCABULARY, DIMENSIONS = 30_522, 384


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


def model(folder: Path) -> Path:
    """Each token has a random vector of signs. The default model must have been downloaded."""
    home = os.environ.get("HF_HOME", Path.home() / ".cache/huggingface")
    hub = Path(os.environ.get("HF_HUB_CACHE", Path(home) / "hub"))
    tokenizer = next(hub.glob("models--Xenova--all-MiniLM-L6-v2/snapshots/*/tokenizer.json"))
    folder.mkdir()
    shutil.copy(tokenizer, folder)

    floats = bytearray(b"\0\0\x80\x3f") * (VOCABULARY * DIMENSIONS)
    floats[3::4] = Random(1).randbytes(VOCABULARY * DIMENSIONS).translate(b"\x3f\xbf" * 128)
    # The fields of onnx.proto, by their numbers.
    table = _message((1, VOCABULARY), (1, DIMENSIONS), (2, 1), (8, b"table"), (9, bytes(floats)))
    node = _message((1, b"table"), (1, b"input_ids"), (2, b"states"), (4, b"Gather"))
    ends = [_message((1, name)) for name in (b"input_ids", b"states")]
    graph = _message((1, node), (5, table), (11, ends[0]), (12, ends[1]))
    (folder / "model.onnx").write_bytes(_message((1, 8), (7, graph), (8, _message((2, 17)))))
    return folder


def _message(*fields: tuple[int, int | bytes]) -> bytes:
    return b"".join(
        _varint(number << 3) + _varint(value)
        if isinstance(value, int)
        else _varint(number << 3 | 2) + _varint(len(value)) + value
        for number, value in fields
    )


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
