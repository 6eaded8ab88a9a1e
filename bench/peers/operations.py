"""Every tool, resource, completion, prompt and command on a folder, as things to time."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote

from products import Bookwheel
from stdio import Connection


@dataclass(frozen=True)
class Case:
    """What one turn works on."""

    number: int
    path: str
    words: str
    question: str
    host: str
    """Of the mock of the web."""

    @property
    def url(self) -> str:
        return f"http://{self.host}/{self.number}"

    @property
    def id(self) -> str:
        return f"docs/{self.path}"

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def note(self) -> str:
        return f"docs/turn-{self.number}.md"


Call = Callable[[Connection, Case], float]


def _tool(name: str, arguments: Callable[[Case], dict[str, object]]) -> Call:
    return lambda server, case: server.call(name, **arguments(case)).seconds


def _resource(address: str) -> Call:
    def seconds(server: Connection, case: Case) -> float:
        uri = address.format(quote(case.id), url=quote(case.url, safe=""))
        return server.request("resources/read", {"uri": uri}).seconds

    return seconds


def _completion(template: str, typed: Callable[[Case], str]) -> Call:
    def seconds(server: Connection, case: Case) -> float:
        argument = {"name": re.findall(r"\w+", template)[-1], "value": typed(case)}
        asked = {"ref": {"type": "ref/resource", "uri": template}, "argument": argument}
        return server.request("completion/complete", asked).seconds

    return seconds


def _prompt(server: Connection, case: Case) -> float:
    asked = {"name": "summarize_topic", "arguments": {"topic": case.words}}
    return server.request("prompts/get", asked).seconds


# In this order, each turn leaves the folder as it found it.
CALLS: dict[str, Call] = {
    "search, two words": _tool("search_knowledge", lambda it: {"query": it.words}),
    "search, a question": _tool("search_knowledge", lambda it: {"query": it.question}),
    "search, in a pattern": _tool(
        "search_knowledge", lambda it: {"query": it.words, "path": "*.md"}
    ),
    "search, exact": _tool("search_knowledge", lambda it: {"query": it.words, "exact": True}),
    "read, by id": _tool("read_doc_contents", lambda it: {"doc_id": it.id}),
    "read, lines": _tool("read_doc_contents", lambda it: {"doc_id": f"{it.id}#L3-L9"}),
    "list_documents": _tool("list_documents", lambda _: {}),
    "resources/list": lambda server, _: server.request("resources/list", {}).seconds,
    "doc://": _resource("doc://{}"),
    "docs://original": _resource("docs://original/{}"),
    "docs://outline": _resource("docs://outline/{}"),
    "docs://documents": _resource("docs://documents"),
    "docs://tags": _resource("docs://tags"),
    "docs://status": _resource("docs://status"),
    "complete an id": _completion("doc://{+doc_id}", lambda it: it.name[:6]),
    "complete a tag": _completion("docs://tags/{tag}", lambda _: "d"),
    "a prompt": _prompt,
    "read_commit": _tool("read_commit", lambda _: {"commit": "docs/HEAD"}),
    "commit://": _resource("commit://docs/HEAD"),
    "complete a commit": _completion("commit://{+commit}", lambda _: "docs/"),
    "web_search": _tool("web_search", lambda it: {"query": it.words}),
    "search_news": _tool("search_news", lambda it: {"topic": it.words}),
    "news://": _resource("news://templates"),
    "search://saved": _resource("search://saved/watched"),
    "save_search": _tool("save_search", lambda it: {"name": "turn", "query": it.words}),
    "delete_search": _tool("delete_search", lambda _: {"name": "turn"}),
    "read_page": _tool("read_page", lambda it: {"url": it.url}),
    "page://": _resource("page://web/{url}"),
    "save_page": _tool("save_page", lambda it: {"url": it.url, "path": "docs/saved.md"}),
    "write_section": _tool("write_section", lambda it: {"doc_id": it.id, "content": "Mark one."}),
    "edit_document": _tool(
        "edit_document", lambda it: {"doc_id": it.id, "old_str": "Mark one.", "new_str": "Two."}
    ),
    "docs://history": _resource("docs://history/{}"),
    "restore_document": _tool("restore_document", lambda it: {"doc_id": it.id}),
    "add_document": _tool(
        "add_document", lambda it: {"title": it.words, "content": it.question, "path": it.note}
    ),
    "read, by name": _tool("read_doc_contents", lambda it: {"doc_id": f"turn-{it.number}"}),
    "tag_documents": _tool("tag_documents", lambda it: {"doc_ids": [it.note], "add": ["draft"]}),
    "move_document": _tool("move_document", lambda it: {"doc_id": it.note, "to": "moved.md"}),
    "delete_document": _tool("delete_document", lambda _: {"doc_id": "docs/moved.md"}),
}
COMMANDS: dict[str, Callable[[Case], list[str]]] = {
    "search, two words": lambda it: ["search", it.words],
    "search, exact": lambda it: ["search", "--exact", it.words],
    "read, by id": lambda it: ["read", it.id],
    "docs://outline": lambda it: ["read", f"docs://outline/{quote(it.id)}"],
    "docs://status": lambda _: ["status"],
    "docs://history": lambda _: ["history"],
    "commit://": lambda _: ["read", "commit://docs/HEAD"],
    "web_search": lambda it: ["web", it.words],
    "search_news": lambda it: ["news", it.words],
    "read_page": lambda it: ["read", it.url],
    "restore_document": lambda _: ["restore", "--since", "1h", "--dry-run"],
    "index, with nothing to do": lambda _: ["index"],
    "purge": lambda _: ["purge", "--before", "90d"],
    "install": lambda _: ["install", "cursor"],
    "doctor": lambda _: ["doctor"],
    "uninstall": lambda _: ["uninstall", "cursor"],
}


def through_server(server: Connection, case: Case) -> dict[str, float]:
    times = {name: call(server, case) for name, call in CALLS.items()}
    server.call("restore_document", doc_id=case.id)
    server.call("delete_document", doc_id="docs/saved.md")
    return times


def through_commands(product: Bookwheel, case: Case) -> dict[str, float]:
    return {name: product.run(*words(case)).seconds for name, words in COMMANDS.items()}
