"""A PostgreSQL cluster on loopback, and its own ranked full-text search under load."""

import csv
import io
import os
import socket
import statistics
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import install
from corpus import Page

NOBODY = 65534
SETTINGS = "-c shared_buffers=1GB -c jit=off -c max_parallel_workers_per_gather=0 -k ''"
# As Bookwheel does, it ranks, weighs titles above text, and gives a snippet for each of ten hits.
SEARCH = r"""\set n random(1, {count})
SELECT path, ts_headline('english', body, query) FROM (
    SELECT path, body, query FROM documents, (SELECT {column} AS query FROM queries WHERE n = :n) q
    WHERE words @@ query ORDER BY ts_rank(words, query) DESC LIMIT 10) best;
"""


@dataclass(frozen=True)
class Load:
    per_second: float
    median_ms: float
    p99_ms: float


@dataclass(frozen=True)
class Cluster:
    programs: Path
    root: Path
    url: str

    def sql(self, sql: str, rows: list[tuple[str, ...]] | None = None) -> str:
        data = io.StringIO()
        csv.writer(data).writerows(rows or [])
        command = [str(self.programs / "psql"), self.url, "-XAtc", sql]
        return subprocess.check_output(command, input=data.getvalue(), text=True).strip()

    def fill(self, pages: list[Page], queries: list[str]) -> None:
        self.sql(
            """CREATE TABLE documents (path text, title text, body text, words tsvector
                GENERATED ALWAYS AS (setweight(to_tsvector('english', title), 'A')
                    || to_tsvector('english', body)) STORED);
            CREATE TABLE queries (n serial PRIMARY KEY, text text,
                every tsquery, any_one tsquery)"""
        )
        self.sql("COPY documents FROM STDIN CSV", [(it.path, it.title(), it.text) for it in pages])
        self.sql("COPY queries (text) FROM STDIN CSV", [(query,) for query in queries])
        self.sql(
            """SET client_min_messages = warning;
            UPDATE queries SET every = plainto_tsquery('english', text),
                any_one = replace(plainto_tsquery('english', text)::text, '&', '|')::tsquery;
            CREATE INDEX ON documents USING gin (words)"""
        )
        self.sql("VACUUM ANALYZE")

    def load(self, column: str, clients: int, seconds: int) -> Load:
        script, log = self.root / "search.sql", self.root / f"times-{column}"
        count = self.sql("SELECT count(*) FROM queries")
        script.write_text(SEARCH.format(count=count, column=column))
        options = f"-n -M prepared -c {clients} -T {seconds} -f {script} -l --log-prefix {log}"
        command = [str(self.programs / "pgbench"), *options.split(), self.url]
        report = subprocess.check_output(command, text=True)
        lines = next(self.root.glob(f"{log.name}.*")).read_text().splitlines()
        cuts = statistics.quantiles((int(line.split()[2]) / 1000 for line in lines), n=100)
        return Load(float(report.split("tps = ")[1].split()[0]), cuts[49], cuts[98])


@contextmanager
def cluster(root: Path) -> Iterator[Cluster]:
    """`root` must be within any user's reach, since PostgreSQL refuses to run as root."""
    programs = Path(subprocess.check_output([install.ROOT / ".ci/postgres"], text=True).strip())
    user = NOBODY if os.getuid() == 0 else None
    root.chmod(0o777)

    def run(program: str, *arguments: str) -> None:
        command = [str(programs / program), "-D", "data", *arguments]
        subprocess.run(command, cwd=root, user=user, check=True, stdout=subprocess.DEVNULL)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    run("initdb", "-U", "team", "-A", "trust", "-E", "UTF8", "--no-sync")
    run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} {SETTINGS}", "-w", "start")
    try:
        yield Cluster(programs, root, f"postgres://team@127.0.0.1:{port}/postgres")
    finally:
        run("pg_ctl", "-m", "immediate", "-w", "stop")
