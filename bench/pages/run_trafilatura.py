"""Print trafilatura's results for the pages named on stdin, and its CPU time after start-up."""

import json
import sys
import time
from pathlib import Path

from trafilatura import extract  # type: ignore[import-not-found]

pages = [(Path(path).read_bytes(), url) for path, url in json.load(sys.stdin)]
# The first call loads word lists and compiles patterns.
extract(pages[0][0])
start = time.process_time()
text = [extract(html, url=url) or "" for html, url in pages]
cpu_seconds = time.process_time() - start
markdown = [
    (b"<pre" in html and extract(html, url=url, output_format="markdown")) or ""
    for html, url in pages
]
json.dump({"text": text, "markdown": markdown, "cpu_seconds": cpu_seconds}, sys.stdout)
