#!/usr/bin/env python3
"""Measures a team's server beside PostgreSQL's own full-text search, and prints Markdown tables.

It needs Linux, Python 3.11 and wrk. The load, the server and the database share the machine.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

import corpus
import install
import made_up
import postgres
import queries
from postgres import Cluster, Load
from stdio import Fault, Json

CLIENTS = 64
QUERIES = 1000
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def tool_call(name: str, **arguments: object) -> str:
    params = {"name": name, "arguments": arguments, "_meta": META}
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})


@dataclass(frozen=True)
class Replica:
    url: str
    pid: int
    token: str

    def headers(self, tool: str) -> dict[str, str]:
        return {
            "Authorization": f"Bearer {self.token}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": "2026-07-28",
            "Mcp-Method": "tools/call",
            "Mcp-Name": tool,
        }

    def call(self, tool: str, **arguments: object) -> Json:
        body = tool_call(tool, **arguments).encode()
        request = urllib.request.Request(self.url, body, self.headers(tool))
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        result: Json = json.load(direct.open(request))["result"]
        if result["isError"]:
            raise Fault(f"{tool} failed: {result}")
        return result

    def await_index(self) -> None:
        def is_waiting() -> bool:
            found = self.call("search_knowledge", query="template")["structuredContent"]
            return bool(found["pending"]) or "until" in found.get("note", "")

        while is_waiting():
            time.sleep(0.5)

    def load(self, bodies: Path, seconds: int) -> Load:
        headers = [f"-H{name}: {it}" for name, it in self.headers("search_knowledge").items()]
        script = Path(__file__).with_suffix(".lua")
        options = f"-t1 -c{CLIENTS} -d{seconds} --timeout 30 -s {script}".split()
        report = subprocess.check_output(["wrk", *options, *headers, self.url, bodies], text=True)
        rate, median, p99, failures = map(float, report.splitlines()[-1].split())
        if failures > rate * seconds / 100:
            raise Fault(f"{failures} searches failed or found nothing")
        print(f"{rate:.0f} a second, of which {failures:.0f} in all gave no hit", file=sys.stderr)
        return Load(rate, median, p99)

    def resident_megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) / 1000


@dataclass(frozen=True)
class Team:
    binary: Path
    cluster: Cluster

    def environment(self, home: str, model: str) -> dict[str, str]:
        directory = self.cluster.root / home
        directory.mkdir(exist_ok=True)
        (directory / "config.toml").write_text("team.requests_per_minute = 10000000")
        own = {"HOME": str(directory), "MODEL": model, "DATABASE_URL": self.cluster.url}
        return os.environ | {f"BOOKWHEEL_{name}": value for name, value in own.items()}

    def run(self, *arguments: str | Path, model: str = "") -> str:
        environment = self.environment("commands", model)
        return subprocess.check_output([self.binary, *arguments], env=environment, text=True)

    @contextmanager
    def replica(self, token: str, model: str) -> Iterator[Replica]:
        log = self.cluster.root / "replica.log"
        command = [str(self.binary), "serve", "--http", "0"]
        environment = self.environment("replica", model)
        with log.open("w") as out, subprocess.Popen(command, env=environment, stderr=out) as server:
            try:
                while not (url := re.search(r"http://\S+", log.read_text())):
                    if server.poll() is not None:
                        raise Fault(log.read_text())
                    time.sleep(0.01)
                yield Replica(url[0], server.pid, token)
            finally:
                server.terminate()

    def make_up_vectors(self, real_key: str) -> None:
        self.run("index", model=str(made_up.model(self.cluster.root / "model")))
        self.cluster.sql(f"DELETE FROM bookwheel.vectors WHERE model = {real_key}")
        self.cluster.sql(f"UPDATE bookwheel.vectors SET model = {real_key}")
        self.cluster.sql("VACUUM FULL ANALYZE bookwheel.vectors")


@contextmanager
def timed(costs: dict[str, str], label: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    costs[label] = f"{time.perf_counter() - began:.3g} s"
    print(f"{label}: {costs[label]}", file=sys.stderr)


def write_milliseconds(replica: Replica, number: int) -> float:
    began = time.perf_counter()
    replica.call("write_section", doc_id=f"docs/0/{number}.md", content="One more line.")
    return (time.perf_counter() - began) * 1000


def measure(team: Team, pages: list[corpus.Page], count: int, seconds: int) -> None:
    cluster, documents = team.cluster, made_up.sections(pages, count)
    words = queries.two_words(documents, QUERIES, Random(1))
    megabytes = sum(document.size for document in documents) / 1e6
    costs = {"Documents": f"{count:,}, {megabytes:.0f} MB"}

    # One real vector tells under which key the default model's are kept.
    team.run("import", made_up.write(documents[:1], cluster.root / "one"))
    team.run("index")
    real_key = cluster.sql("SELECT DISTINCT model FROM bookwheel.vectors")
    made_up.write(documents, cluster.root / "docs")
    for label in "First import", "Import with nothing changed":
        with timed(costs, label):
            team.run("import", cluster.root / "docs")
    with timed(costs, "Export"):
        team.run("export", cluster.root / "exported")
    with timed({}, "Making up vectors"):
        team.make_up_vectors(real_key)
    costs["Passages"] = f"{int(cluster.sql('SELECT count(*) FROM bookwheel.vectors')):,}"
    size = "SELECT pg_database_size(current_database()) / 1000000"
    costs["Database, with vectors"] = f"{cluster.sql(size)} MB"
    with timed(costs, "PostgreSQL's own index"):
        cluster.fill(documents, words)

    with timed(costs, "Making, listing and revoking a token"):
        for action in ["create", "gone", "--read", "docs"], ["list"], ["revoke", "gone"]:
            team.run("token", *action)
    token = team.run("token", "create", "bench", "--write", "docs").strip()
    bodies = cluster.root / "bodies"
    bodies.write_text("\n".join(tool_call("search_knowledge", query=it, limit=10) for it in words))
    loads = {}
    with team.replica(token, model="") as replica:
        with timed(costs, "A new replica's cache"):
            replica.await_index()
        loads["Bookwheel, with meaning"] = replica.load(bodies, seconds)
        costs["Its memory under load"] = f"{replica.resident_megabytes():.0f} MB"
    cache = sum(it.stat().st_size for it in (cluster.root / "replica/cache").rglob("*"))
    costs["Its cache on disk"] = f"{cache / 1e6:.0f} MB"
    with team.replica(token, model="none") as replica:
        replica.await_index()
        loads["Bookwheel, keywords"] = replica.load(bodies, seconds)
        loads["PostgreSQL, any of the words"] = cluster.load("any_one", CLIENTS, seconds)
        loads["PostgreSQL, all of the words"] = cluster.load("every", CLIENTS, seconds)
        median = statistics.median(write_milliseconds(replica, number) for number in range(30))
        costs["A write, with its indexing"] = f"{median:.0f} ms"

    print(f"| {CLIENTS} clients | Searches a second | Median | p99 |\n| --- | --- | --- | --- |")
    for label, it in loads.items():
        print(f"| {label} | {it.per_second:,.0f} | {it.median_ms:,.0f} ms | {it.p99_ms:,.0f} ms |")
    print("\n| Cost | |\n| --- | --- |", *(f"| {a} | {b} |" for a, b in costs.items()), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True, help="a folder of Markdown files")
    parser.add_argument("--binary", type=Path, help="a built bookwheel, instead of building one")
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--seconds", type=int, default=15, help="of load on each side")
    options = parser.parse_args()
    binary = (options.binary or install.release_binary()).resolve()
    with tempfile.TemporaryDirectory() as root, postgres.cluster(Path(root)) as cluster:
        pages = corpus.load(options.corpus)
        measure(Team(binary, cluster), pages, options.documents, options.seconds)


if __name__ == "__main__":
    main()
