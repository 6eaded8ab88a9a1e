"""A search provider and a site on loopback, which answer at once, so that only our share is timed."""

import html
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from corpus import Page

RESULTS = 20


@contextmanager
def serving(pages: list[Page]) -> Iterator[str]:
    """Gives its host and port. `/search` answers as SearXNG does, and `/N` is page N as HTML."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            name = urlsplit(self.path).path.strip("/")
            if name == "search":
                kind, body = "application/json", _results(pages, self.headers["Host"])
            else:
                kind, body = "text/html", _as_html(pages[int(name)])
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_: object) -> None:
            """Says nothing."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def config(host: str) -> str:
    return f"""
        saved_searches.watched = "templates"
        [web]
        enabled = true
        providers = ["searxng"]
        allow_hosts = ["{host}"]
    """


def _results(pages: list[Page], host: str) -> str:
    rows = [
        {"url": f"http://{host}/{number}", "title": page.title(), "content": page.text[-200:]}
        for number, page in enumerate(pages[:RESULTS])
    ]
    return json.dumps({"results": rows})


def _as_html(page: Page) -> str:
    paragraphs = "".join(f"<p>{html.escape(it)}</p>" for it in page.text.split("\n\n"))
    return f"<title>{html.escape(page.title())}</title><article>{paragraphs}</article>"
