"""What the benchmarks of conversion share: building Bookwheel, installing peers, and workers."""

import json
import os
import resource
import subprocess
import venv
from collections.abc import Iterable, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

Job = tuple[Mapping[str, object], Path]


def build_bookwheel() -> Path:
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    return ROOT / "target" / "release" / "bookwheel"


def install(package: str, version: str, extras: str = "") -> Path:
    """Gives the `bin` folder of an environment that holds the package."""
    environment = ROOT / "target" / "tools" / f"{package}-{version}"
    pip = environment / "bin" / "pip"
    if not pip.exists():
        venv.create(environment, with_pip=True)
    subprocess.run([pip, "install", "--quiet", f"{package}{extras}=={version}"], check=True)
    return pip.parent


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_worker(program: Path, jobs: Iterable[Job]) -> tuple[list[str], float]:
    """Each file's Markdown from one worker process, as in a server, and its whole CPU time."""
    markdown = []
    before = children_cpu_seconds()
    with subprocess.Popen(
        [program, "convert-worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "RAYON_NUM_THREADS": "1"},
    ) as worker:
        assert worker.stdin and worker.stdout
        next(line for line in worker.stdout if line.startswith(b"bookwheel-convert"))
        for job, path in jobs:
            content = path.read_bytes()
            head = json.dumps([{**job, "memory_bytes": 2**31}, len(content)])
            worker.stdin.write(head.encode() + b"\n" + content)
            worker.stdin.flush()
            _, length = json.loads(worker.stdout.readline())
            markdown.append(worker.stdout.read(length).decode())
    return markdown, children_cpu_seconds() - before
