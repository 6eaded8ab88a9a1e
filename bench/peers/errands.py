"""The rows that compare the lesser jobs with basic-memory's, and the status with qmd's."""

import time
from collections import defaultdict
from collections.abc import Iterator

from products import BasicMemory, Bookwheel, Qmd
from speed import EDITED_FOLDER_FILES, REST_SECONDS
from stdio import Connection, Fault
from table import Row, faster

from bench import Bench

TURNS = 9
# The file that each job leaves, of a turn's two names.
LEAVES = {"Add": "new", "Find an exact text": "new", "List": "new", "Move": "moved", "Delete": None}

Calls = dict[str, tuple[str, dict[str, str | bool]]]


def errands(bench: Bench) -> Iterator[Row]:
    sample = bench.shuffled(bench.pages_in_both, "edit")[:EDITED_FOLDER_FILES]
    us = bench.new_bookwheel(bench.copy(sample), with_model=True)
    them = BasicMemory(bench.copy(sample), bench.new_folder())
    us.index()
    them.index()
    ours, theirs = defaultdict(list), defaultdict(list)
    with us.settled() as server, them.start() as peer:
        for turn in range(TURNS):
            for job in LEAVES:
                ours[job].append(_timed(us, server, _ours(turn), job, turn))
                theirs[job].append(_timed(them, peer, _theirs(turn), job, turn))
    for job in LEAVES:
        yield faster(job, ours[job], BasicMemory.name, theirs[job], 1)

    with bench.by_meaning.settled() as server, bench.qmd.start() as peer:
        pairs = [
            (server.call("read_doc_contents", doc_id="docs://status"), peer.call("status"))
            for _ in range(TURNS)
        ]
    our_times, their_times = ([it.seconds for it in side] for side in zip(*pairs, strict=True))
    yield faster("Status", our_times, Qmd.name, their_times, 1)


def _ours(turn: int) -> Calls:
    return {
        "Add": ("add_document", {"title": f"new{turn}", "content": "A heron."}),
        "Find an exact text": ("search_knowledge", {"query": "heron", "exact": True}),
        "List": ("list_documents", {}),
        "Move": ("move_document", {"doc_id": f"docs/new{turn}.md", "to": f"moved{turn}.md"}),
        "Delete": ("delete_document", {"doc_id": f"docs/moved{turn}.md"}),
    }


def _theirs(turn: int) -> Calls:
    return {
        "Add": ("write_note", {"title": f"new{turn}", "content": "A heron.", "directory": "/"}),
        "Find an exact text": ("grep", {"pattern": "heron"}),
        "List": ("list_directory", {}),
        "Move": ("move_note", {"identifier": f"new{turn}", "destination_path": f"moved{turn}.md"}),
        "Delete": ("delete_note", {"identifier": f"moved{turn}.md"}),
    }


def _timed(
    product: Bookwheel | BasicMemory, server: Connection, calls: Calls, job: str, turn: int
) -> float:
    tool, arguments = calls[job]
    answer = server.call(tool, **arguments)
    time.sleep(REST_SECONDS)
    left = [name for name in ("new", "moved") if (product.folder / f"{name}{turn}.md").exists()]
    is_found = "exact" not in job or f"new{turn}" in answer.text
    if left != [name for name in [LEAVES[job]] if name] or not is_found:
        raise Fault(f"{product.name} did not do `{tool}`: {answer.text}")
    return answer.seconds
