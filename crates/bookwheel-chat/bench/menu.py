"""Times the `@` menu in a pseudo-terminal, against the real server on generated documents.

Usage: menu.py BOOKWHEEL [DOCUMENTS]
"""

from __future__ import annotations

import os
import pty
import random
import re
import select
import socket
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

WORDS = ["budget", "hiring", "roadmap", "security", "travel", "design", "incident", "vendor"]
STYLES = re.compile(rb"\x1b\[[0-9;]*m")
CHOSEN = "› ".encode()
QUERIES = 30


class Terminal:
    """The chat, with a model that is named but never asked."""

    def __init__(self, command: list[str], environment: dict[str, str]) -> None:
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            termios.tcsetwinsize(0, (40, 120))
            os.execve(command[0], command, environment)

    def press(self, keys: bytes, until: bytes) -> float:
        """Gives the milliseconds until the terminal has been sent `until`."""
        began, seen = time.perf_counter(), b""
        os.write(self.fd, keys)
        while until not in STYLES.sub(b"", seen):
            if not select.select([self.fd], [], [], 120)[0]:
                raise TimeoutError(f"{until!r} is not in {seen[-500:]!r}")
            seen += os.read(self.fd, 65536)
            if seen.endswith(b"\x1b[6n"):
                os.write(self.fd, b"\x1b[3;1R")
        return (time.perf_counter() - began) * 1000

    def settle(self) -> None:
        """Reads until nothing more is painted, as at the end of the listing."""
        while select.select([self.fd], [], [], 0.5)[0]:
            os.read(self.fd, 65536)

    def leave(self) -> None:
        os.write(self.fd, b"\x15\x04")
        os.waitpid(self.pid, 0)


def generate(folder: Path, count: int) -> list[str]:
    chance = random.Random(1)
    paths = []
    for number in range(count):
        area, topic, kind = chance.choices(WORDS, k=3)
        paths.append(f"{area}/{2000 + number % 27}/{topic}-{kind}-{number:06}.md")
        (folder / paths[-1]).parent.mkdir(parents=True, exist_ok=True)
        (folder / paths[-1]).write_text(f"# {topic} {kind}\n\n## Summary\n\nText.\n")
    return paths


def report(what: str, times: list[float]) -> None:
    print(f"{what}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


def main() -> None:
    program = str(Path(sys.argv[1]).resolve())
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 100_000
    with tempfile.TemporaryDirectory() as root, socket.socket() as unused:
        # A port of our own, on which nothing listens.
        unused.bind(("127.0.0.1", 0))
        model = ["--base-url", f"http://127.0.0.1:{unused.getsockname()[1]}/v1"]
        paths = generate(Path(root, "notes"), count)
        environment = {"BOOKWHEEL_HOME": f"{root}/home", "BOOKWHEEL_MODEL": "none"}
        environment |= {"TERM": "xterm", "HOME": root}
        folder = ["--folder", f"{root}/notes"]
        subprocess.run([program, "index", *folder], env=environment, check=True)

        terminal = Terminal([program, "chat", *folder, *model], environment)
        print(f"start to prompt: {terminal.press(b'', b'> '):.0f} ms")
        print(f"first `@` to menu: {terminal.press(b'@', CHOSEN + b'notes/'):.0f} ms")
        oldest = terminal.press(b"-000000.md", CHOSEN + f"notes/{paths[0]}".encode())
        print(f"then to the oldest document: {oldest:.0f} ms")
        terminal.settle()

        broad, narrow, sections = [], [], []
        for path in random.Random(2).sample(paths, QUERIES):
            name, chosen = Path(path).stem.encode(), CHOSEN + f"notes/{path}".encode()
            terminal.press(b"\x15x", b"> x")
            broad.append(terminal.press(b"\x15@" + name[:2], CHOSEN))
            # A burst of keys is waited out as a paste, so only the last, a Backspace, is timed.
            terminal.press(b"\x15@" + name + b"~", name + b"~")
            terminal.settle()
            narrow.append(terminal.press(b"\x7f", chosen))
            sections.append(terminal.press(b"\t#sum", chosen + b"#summary"))
        report("two letters", broad)
        report("a whole name", narrow)
        report("Tab, then a section", sections)
        terminal.leave()


if __name__ == "__main__":
    main()
