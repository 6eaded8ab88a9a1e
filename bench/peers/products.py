"""How each product is set up, started and asked."""

import functools
import json
import os
import re
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar
from urllib.parse import unquote

import install
import made_up
from stdio import PATIENCE_SECONDS, Answer, Command, Connection, Fault, Json
from streamable import HttpConnection

HITS = 10
QMD_LINES = 30
PASSED_ON = re.compile(r"PATH|LANG|NODE_EXTRA_CA_CERTS|SSL_.*|HF_HUB_.*|(?i:.*_proxy)")


@dataclass(frozen=True)
class Found:
    """The hits' paths within the folder, the best first."""

    paths: list[str]
    answer: Answer
    hits: list[Json]

    @property
    def seconds(self) -> float:
        return self.answer.seconds


@dataclass(frozen=True)
class Output:
    text: str
    seconds: float


@dataclass(frozen=True)
class Product:
    """One product on one folder. Everything that it stores goes to `home`."""

    name: ClassVar[str]
    folder: Path
    home: Path

    def program(self) -> Command:
        raise NotImplementedError

    def environment(self) -> dict[str, str]:
        """Nothing of the user's set-up but what reaches the network."""
        self.home.mkdir(parents=True, exist_ok=True)
        passed = {name: value for name, value in os.environ.items() if PASSED_ON.fullmatch(name)}
        return passed | {"HOME": str(self.home), "DO_NOT_TRACK": "1"}

    def run(self, *arguments: str | Path) -> Output:
        command, environment = [*self.program(), *arguments], self.environment()
        started = time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - started
        if done.returncode:
            raise Fault(
                f"{self.name} {arguments[0]} failed: {(done.stderr or done.stdout)[-2000:]}"
            )
        return Output(done.stdout, seconds)

    def start(self) -> Connection:
        raise NotImplementedError

    def search(self, server: Connection, query: str, limit: int | None = HITS) -> Found:
        """Without a limit, the product's own default applies."""
        raise NotImplementedError

    def reads(self, server: Connection, query: str, path: str, hit: Json) -> Iterator[Answer]:
        """The narrowest read that the hit allows, a search inside its document, and all of that."""
        raise NotImplementedError

    def connect(self, *arguments: str) -> Connection:
        return Connection(self.name, [*self.program(), *arguments], self.environment())


@dataclass(frozen=True)
class Bookwheel(Product):
    name = "Bookwheel"
    binary: Path
    model: str | None
    """`None` is the default model."""
    provider_url: str = ""

    def program(self) -> Command:
        return [self.binary, "--folder", f"docs={self.folder}"]

    def environment(self) -> dict[str, str]:
        model = {"BOOKWHEEL_MODEL": self.model} if self.model else {}
        own = {"BOOKWHEEL_HOME": str(self.home), "SEARXNG_URL": self.provider_url, **model}
        return super().environment() | {"HF_HUB_CACHE": str(made_up.model_cache()), **own}

    def index(self) -> float:
        seconds = self.run("index").seconds
        self._check_complete(json.loads(self.run("status", "--json").text))
        return seconds

    def start(self) -> Connection:
        return self.connect("serve")

    def start_http(self) -> Connection:
        return HttpConnection(self.name, [*self.program(), "serve"], self.environment())

    def vector_file(self) -> Path:
        [file] = self.home.glob("cache/*/*/vectors/*")
        return file

    def give_vectors(self, name: str, content: bytes) -> None:
        """Puts a file of vectors beside its index, which must be there already."""
        [cache] = self.home.glob("cache/*/*")
        (cache / "vectors").mkdir(exist_ok=True)
        (cache / "vectors" / name).write_bytes(content)

    @contextmanager
    def settled(self) -> Iterator[Connection]:
        """A server that has caught up with the folder, and has loaded its model if it has one."""
        with self.start() as server:
            status = server.request("resources/read", {"uri": "docs://status"}).result
            self._check_complete(json.loads(status["contents"][0]["text"]))
            yield server

    def search(self, server: Connection, query: str, limit: int | None = HITS) -> Found:
        answer = server.call("search_knowledge", query=query, **_given(limit=limit))
        found = answer.result["structuredContent"]
        if found["pending"]:
            raise Fault(f"{self.name} had {found['pending']} documents pending for {query!r}")
        addresses = (hit["uri"].partition("#")[0] for hit in found["hits"])
        paths = [unquote(it.removeprefix("doc://docs/")) for it in addresses]
        return Found(paths, answer, found["hits"])

    def reads(self, server: Connection, query: str, path: str, hit: Json) -> Iterator[Answer]:
        yield server.call("read_doc_contents", doc_id=hit["uri"])
        yield server.call("search_knowledge", query=query, path=f"docs/{path}")
        yield server.call("read_doc_contents", doc_id=f"docs/{path}", max_chars=10**6)

    def read(self, server: Connection, path: str) -> Output:
        size = (self.folder / path).stat().st_size
        answer = server.call("read_doc_contents", doc_id=f"docs/{path}", max_chars=size)
        return Output(answer.result["content"][0]["text"], answer.seconds)

    def append(self, server: Connection, path: str, text: str) -> None:
        server.call("write_section", doc_id=f"docs/{path}", content=text)

    def _check_complete(self, status: Json) -> None:
        files = sum(1 for _ in self.folder.rglob("*.md"))
        [folder] = status["folders"]
        has_vectors = status["model"]["state"] == "ready" and not folder["passages_without_vectors"]
        if (status["documents"], status["pending"], has_vectors) != (
            files,
            0,
            self.model != "none",
        ):
            raise Fault(f"{self.name} has not indexed the {files} files as asked: {status}")


class Qmd(Product):
    name = "qmd 2.8.3"

    def program(self) -> Command:
        return [
            install.node(),
            install.npm_package("@tobilu/qmd", _version(self)) / "bin/qmd",
        ]

    def environment(self) -> dict[str, str]:
        return super().environment() | {
            "QMD_FORCE_CPU": "1",
            "HF_ENDPOINT": _dead_end(),
        }

    def index(self) -> tuple[float, int]:
        """Gives the time and the number of files."""
        output = self.run("collection", "add", self.folder, "--name", "docs")
        if not (count := re.search(r"Indexed: ([1-9]\d*) new", output.text)):
            raise Fault(f"{self.name} indexed nothing: {output.text}")
        return output.seconds, int(count[1])

    def start(self) -> Connection:
        return self.connect("mcp")

    def search(self, server: Connection, query: str, limit: int | None = HITS) -> Found:
        searches = [{"type": "lex", "query": query}]
        answer = server.call("query", searches=searches, rerank=False, **_given(limit=limit))
        hits = answer.result["structuredContent"]["results"]
        return Found([hit["file"].removeprefix("docs/") for hit in hits], answer, hits)

    def reads(self, server: Connection, query: str, path: str, hit: Json) -> Iterator[Answer]:
        first = max(1, hit["line"] - QMD_LINES // 2)
        yield server.call("get", file=hit["file"], fromLine=first, maxLines=QMD_LINES)
        yield server.call("get", file=hit["file"])

    def read(self, server: Connection, path: str) -> Output:
        answer = server.call("get", file=f"docs/{path}", lineNumbers=False)
        return Output(answer.result["content"][0]["resource"]["text"], answer.seconds)


class LocalRag(Product):
    name = "mcp-local-rag 0.19.1"

    def program(self) -> Command:
        return [install.node(), self._package() / "dist/index.js"]

    def environment(self) -> dict[str, str]:
        return super().environment() | {
            "BASE_DIR": str(self.folder),
            "DB_PATH": str(self.home / "index"),
            "CACHE_DIR": str(self._package().parents[1] / "models"),
            "ORT_DISABLE_TELEMETRY": "1",
        }

    def index(self) -> float:
        """The time leaves out the server's start."""
        with self.connect() as server:
            started = time.perf_counter()
            job = _json_in_text(server, "sync_start")["jobId"]
            while (status := _json_in_text(server, "sync_status", jobId=job))["state"] == "running":
                if time.perf_counter() - started > 10 * PATIENCE_SECONDS:
                    break
                time.sleep(0.1)
            seconds = time.perf_counter() - started
        files = sum(1 for _ in self.folder.rglob("*.md"))
        if status["state"] != "succeeded" or status["summary"]["upserted"] != files:
            raise Fault(f"{self.name} has not embedded the {files} files: {status}")
        return seconds

    def start(self) -> Connection:
        return self.connect()

    def search(self, server: Connection, query: str, limit: int | None = HITS) -> Found:
        # Its hits are chunks, so it takes the most that it gives to name ten documents.
        answer = server.call("query_documents", query=query, **_given(limit=limit and 20))
        parsed = json.loads(answer.result["content"][0]["text"])
        best: dict[str, Json] = {}
        for hit in parsed["results"] if isinstance(parsed, dict) else parsed:
            best.setdefault(Path(hit["filePath"]).relative_to(self.folder).as_posix(), hit)
        return Found(list(best)[:HITS], answer, list(best.values())[:HITS])

    def reads(self, server: Connection, query: str, path: str, hit: Json) -> Iterator[Answer]:
        chunk = {"filePath": hit["filePath"], "chunkIndex": hit["chunkIndex"]}
        yield server.call("read_chunk_neighbors", **chunk)
        yield server.call("query_documents", query=query, scope=hit["filePath"])
        yield server.call("read_chunk_neighbors", **chunk, before=50, after=50)

    def _package(self) -> Path:
        return install.npm_package("mcp-local-rag", _version(self))


class BasicMemory(Product):
    """It rewrites the files that it indexes, so its folder must be a copy."""

    name = "basic-memory 0.24.1"

    def program(self) -> Command:
        # It has no setting for keywords alone, but without sqlite-vec it makes no vectors.
        programs = install.python_programs("basic-memory", _version(self), without="sqlite-vec")
        return [programs / "basic-memory"]

    def environment(self) -> dict[str, str]:
        return super().environment() | {
            "BASIC_MEMORY_HOME": str(self.folder),
            "BASIC_MEMORY_NO_PROMOS": "1",
            "BASIC_MEMORY_AUTO_UPDATE": "false",
            "BASIC_MEMORY_FORCE_LOCAL": "true",
            "BASIC_MEMORY_DEFAULT_SEARCH_TYPE": "text",
            "BASIC_MEMORY_UMAMI_HOST": _dead_end(),
            "BASIC_MEMORY_CLOUD_HOST": _dead_end(),
            "FASTMCP_CHECK_FOR_UPDATES": "off",
            "HF_HUB_OFFLINE": "1",
            "ORT_DISABLE_TELEMETRY": "1",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }

    def index(self) -> None:
        self.run("project", "list")
        self.run("reindex", "--search")

    def start(self) -> Connection:
        return self.connect("mcp")

    def search(self, server: Connection, query: str, limit: int | None = HITS) -> Found:
        asked = {"query": query, "search_type": "text", **_given(page_size=limit)}
        answer = server.call("search_notes", **asked, output_format="json")
        # It answers a query that its syntax refuses with advice.
        hits = json.loads(answer.text)["results"] if answer.text.startswith("{") else []
        shown = answer if limit else server.call("search_notes", **asked)
        return Found([hit["file_path"] for hit in hits], shown, hits)

    def reads(self, server: Connection, query: str, path: str, hit: Json) -> Iterator[Answer]:
        """Its hits name no section or line."""
        yield server.call("read_note", identifier=path)

    def append(self, server: Connection, path: str, text: str) -> None:
        server.call("edit_note", identifier=path, operation="append", content=text)


def _given(**arguments: int | None) -> dict[str, int]:
    return {name: value for name, value in arguments.items() if value is not None}


def _version(peer: Product) -> str:
    return peer.name.split()[-1]


def _json_in_text(server: Connection, tool: str, **arguments: object) -> Json:
    parsed: Json = json.loads(server.call(tool, **arguments).result["content"][0]["text"])
    return parsed


def _dead_end() -> str:
    """Where a peer's telemetry and downloads are sent, to be refused."""
    return f"http://127.0.0.1:{_held_port().getsockname()[1]}"


@functools.cache
def _held_port() -> socket.socket:
    """Bound and never listening, so that no other program can be on it."""
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held
