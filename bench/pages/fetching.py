"""Times `read_page` and mcp-server-fetch over stdio, on pages that a loopback server hands out."""

import functools
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import fmean, median

from wcxb import ROOT, Page

sys.path.append(str(ROOT))
from bench.peers.stdio import Connection, Fault

MAX_CHARACTERS = 15_000
# Bookwheel makes no second request for robots.txt either.
PEER_FLAGS = ["--allow-private-ips", "--ignore-robots-txt"]


class Site(SimpleHTTPRequestHandler):
    extensions_map = {".html": "text/html; charset=utf-8"}  # noqa: RUF012

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not logged."""


@contextmanager
def serve(folder: Path) -> Iterator[str]:
    """Gives the site's host and port."""
    handler = functools.partial(Site, directory=str(folder))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def time_page(ours: Connection, theirs: Connection, url: str) -> tuple[float, float] | None:
    """Gives None if either has no text for the page."""
    try:
        return (
            ours.call("read_page", url=url, max_chars=MAX_CHARACTERS).seconds,
            theirs.call("fetch", url=url, max_length=MAX_CHARACTERS).seconds,
        )
    except Fault as fault:
        print(f"Not counted: {str(fault)[:200]}", file=sys.stderr)
        return None


def compare(label: str, program: Path, peer: Path, peer_path: str, pages: list[Page]) -> None:
    """Each page is read once by each new server. The first only warms them up."""
    with tempfile.TemporaryDirectory() as home, serve(pages[0].path.parent) as host:
        Path(home, "config.toml").write_text(f'[web]\nallow_hosts = ["{host}"]\n')
        settings = {"BOOKWHEEL_HOME": home, "BOOKWHEEL_MODEL": "none"}
        with (
            Connection("Bookwheel", [program, "serve", "--web"], settings) as ours,
            Connection(label, [peer, *PEER_FLAGS], {"PATH": peer_path}) as theirs,
        ):
            times = [time_page(ours, theirs, f"http://{host}/{it.path.name}") for it in pages]
    counted = [pair for pair in times[1:] if pair]
    if len(counted) < len(pages) / 2:
        sys.exit("most pages could not be read")
    for name, average in (("median", median), ("mean", fmean)):
        our_time, their_time = (average(column) * 1000 for column in zip(*counted))
        print(
            f"{label}, {name} of {len(counted)} pages: {their_time:.1f} ms, "
            f"against {our_time:.1f} ms for read_page ({their_time / our_time:.1f}x)"
        )
