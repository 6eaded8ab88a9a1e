"""A small folder for the clients to work on, and the command that serves it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SICK_DAYS = "## Sick days\n\nTell your team before ten.\n"
PARENTAL_LEAVE = "## Parental leave\n\nEach parent gets sixteen weeks at full pay.\n"
LEAVE = f"---\ntags: [benefits]\n---\n# Leave\n\n{SICK_DAYS}\n{PARENTAL_LEAVE}"
CAFE = "# Café menu\n\nSoup is served at noon.\n"
# Not UTF-8, so it can only arrive whole as a blob.
PRICES = "Crème brûlée costs four euros.\n".encode("cp1252")

FILES = {
    "leave.md": LEAVE.encode(),
    "office/Café menu.md": CAFE.encode(),
    "prices.txt": PRICES,
}
LEAVE_URI = "doc://notes/leave.md"
CAFE_URI = "doc://notes/office/Caf%C3%A9%20menu.md"
PRICES_URI = "doc://notes/prices.txt"

PARENTAL_QUERY = "how many weeks does a parent get?"
PARENTAL_URI = f"{LEAVE_URI}#parental-leave"
MAIN_TOOLS = {
    "search_knowledge",
    "read_doc_contents",
    "list_documents",
    "add_document",
    "edit_document",
    "write_section",
}


@dataclass(frozen=True)
class Fixture:
    scratch: Path
    folder: Path
    command: list[str]
    environment: dict[str, str]


@contextmanager
def fixture(binary: str) -> Iterator[Fixture]:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        folder = scratch / "notes"
        for path, content in FILES.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        command = [str(Path(binary).resolve()), "serve", "--folder", str(folder)]
        environment = {
            "BOOKWHEEL_HOME": str(scratch / "home"),
            "BOOKWHEEL_MODEL": "none",
        }
        yield Fixture(scratch, folder, command, environment)


def expect(actual: object, expected: object) -> None:
    if actual != expected:
        raise AssertionError(f"expected {expected!r}, but got {actual!r}")


def expect_in(part: str, whole: str) -> None:
    if part not in whole:
        raise AssertionError(f"expected {part!r} in {whole!r}")
