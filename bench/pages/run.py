#!/usr/bin/env python3
"""Compare Bookwheel with trafilatura on main content, and with mcp-server-fetch on a page's time.

DATA holds `html/` and `ground-truth/`; docs/pages.md describes it.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path

import fetching
from wcxb import ROOT, Page, print_code_blocks, print_quality, read_pages

sys.path.append(str(ROOT))
from bench.harness import build_bookwheel, install, run_worker

TRAFILATURA_VERSION = "2.4.0"
FETCH_VERSION = "2026.10.24"
# mcp-server-fetch can take a second a page, so it gets one page in so many.
FETCH_STEP = 12


def compare_extraction(program: Path, pages: list[Page]) -> None:
    python = install("trafilatura", TRAFILATURA_VERSION) / "python"
    script = Path(__file__).with_name("run_trafilatura.py")
    request = json.dumps([[str(page.path), page.url] for page in pages])
    theirs = json.loads(subprocess.check_output([python, script], input=request, text=True))
    jobs = (({"page": {"url": page.url}}, page.path) for page in pages)
    markdown, cpu_seconds = run_worker(program, jobs)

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
