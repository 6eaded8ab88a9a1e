#!/usr/bin/env python3
"""Compare Bookwheel with trafilatura on main content, and with mcp-server-fetch on a page's time.

DATA holds `html/` and `ground-truth/`; docs/pages.md describes it.
"""

import argparse
import json
import resource
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import fetching
from wcxb import ROOT, Page, print_code_blocks, print_quality, read_pages

TRAFILATURA_VERSION = "2.4.0"
FETCH_VERSION = "2026.10.24"
# mcp-server-fetch can take a second a page, so it gets one page in so many.
FETCH_STEP = 12


def build_bookwheel() -> Path:
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    return ROOT / "target" / "release" / "bookwheel"


def install(package: str, version: str) -> Path:
    """Gives the `bin` folder of an environment that holds the package."""
    environment = ROOT / "target" / "tools" / f"{package}-{version}"
    pip = environment / "bin" / "pip"
    if not pip.exists():
        venv.create(environment, with_pip=True)
    subprocess.run([pip, "install", "--quiet", f"{package}=={version}"], check=True)
    return pip.parent


def run_worker(program: Path, pages: list[Page]) -> tuple[list[str], float]:
    """Each page's Markdown from one worker process, as in a server, and its whole CPU time."""
    markdown = []
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    pipe = subprocess.PIPE
    with subprocess.Popen([program, "convert-worker"], stdin=pipe, stdout=pipe) as worker:
        assert worker.stdin and worker.stdout
        next(line for line in worker.stdout if line.startswith(b"bookwheel-convert"))
        for page in pages:
            html = page.path.read_bytes()
            request = {"page": {"url": page.url}, "memory_bytes": 2**31}
            worker.stdin.write(json.dumps([request, len(html)]).encode() + b"\n" + html)
            worker.stdin.flush()
            _, length = json.loads(worker.stdout.readline())
            markdown.append(worker.stdout.read(length).decode())
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return markdown, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare_extraction(program: Path, pages: list[Page]) -> None:
    python = install("trafilatura", TRAFILATURA_VERSION) / "python"
    script = Path(__file__).with_name("run_trafilatura.py")
    request = json.dumps([[str(page.path), page.url] for page in pages])
    theirs = json.loads(subprocess.check_output([python, script], input=request, text=True))
    markdown, cpu_seconds = run_worker(program, pages)

    print("On the pages that Bookwheel was fitted on, its F1 is too high; fit.py holds some out.\n")
    print_quality(pages, markdown, {"trafilatura": theirs["text"]})
    print_code_blocks("Bookwheel", pages, markdown)
    print_code_blocks("trafilatura", pages, theirs["markdown"])
    ours, peer = (seconds * 1000 / len(pages) for seconds in (cpu_seconds, theirs["cpu_seconds"]))
    print(f"CPU a page: Bookwheel {ours:.1f} ms, trafilatura {peer:.1f} ms ({peer / ours:.1f}x)")


def compare_fetching(program: Path, pages: list[Page]) -> None:
    """mcp-server-fetch runs Readability.js if it finds Node.js, and a simpler filter if not."""
    tools = install("mcp-server-fetch", FETCH_VERSION)
    peer = tools / "mcp-server-fetch"
    fetching.compare("mcp-server-fetch without Node.js", program, peer, str(tools), pages)
    node = shutil.which("node") or sys.exit("put Node.js on PATH, for the other comparison")
    # The peer would fetch these in its first call, which here has no settings for a registry.
    scripts = next(tools.parent.glob("lib/*/site-packages/readabilipy/javascript"))
    if not (scripts / "node_modules").exists():
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts"], cwd=scripts, check=True)
    fetching.compare("mcp-server-fetch with Node.js", program, peer, str(Path(node).parent), pages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--bookwheel", type=Path, help="a built binary, instead of building one")
    arguments = parser.parse_args()

    pages = read_pages(arguments.data)
    program = arguments.bookwheel or build_bookwheel()
    compare_extraction(program, pages)
    compare_fetching(program, pages[::FETCH_STEP])


if __name__ == "__main__":
    main()
