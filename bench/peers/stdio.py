"""An MCP client of raw JSON-RPC lines, so that no client library's cost is in the figures."""

import contextlib
import json
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

PROTOCOL = "2025-06-18"
PATIENCE_SECONDS = 300

Command = Sequence[str | Path]
Json = dict[str, Any]


class Fault(Exception):
    """A program failed or answered wrongly, so its figure would mean nothing."""


@dataclass(frozen=True)
class Answer:
    result: Json
    seconds: float

    @property
    def text(self) -> str:
        """What a host shows the model of a tool's result."""
        return "".join(it.get("resource", it).get("text", "") for it in self.result["content"])


class Connection:
    """A running server that has answered `initialize` and `tools/list`."""

    def __init__(self, name: str, command: Command, environment: dict[str, str]) -> None:
        self.name = name
        self._last_id = 0
        self._unread = b""
        with contextlib.ExitStack() as cleanup:
            self._log = cleanup.enter_context(tempfile.TemporaryFile())
            spawned = time.perf_counter()
            # A process group of its own takes in what a launcher starts.
            self._process = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                start_new_session=True,
            )
            cleanup.callback(self._stop)
            assert self._process.stdin and self._process.stdout
            self._input, self._output = self._process.stdin, self._process.stdout
            self._greet()
            self.start_seconds = time.perf_counter() - spawned
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def request(self, method: str, params: Json) -> Answer:
        self._last_id += 1
        message, seconds = self._exchange({"id": self._last_id, "method": method, "params": params})
        if "error" in message or message["result"].get("isError"):
            raise Fault(f"{self.name} refused {method} {params}: {message}")
        return Answer(message["result"], seconds)

    def call(self, tool: str, **arguments: object) -> Answer:
        return self.request("tools/call", {"name": tool, "arguments": arguments})

    def resident_bytes(self) -> int:
        """Summed over the server's processes."""
        pages = 0
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if os.getpgid(int(entry.name)) == self._process.pid:
                    pages += int((entry / "statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE")

    def cpu_seconds(self) -> float:
        """Of the first process's living threads."""
        threads = Path(f"/proc/{self._process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def _exchange(self, request: Json) -> tuple[Json, float]:
        sent = self._send(request)
        while True:
            line = self._read_line()
            seconds = time.perf_counter() - sent
            message = json.loads(line)
            if message.get("id") == request["id"] and "method" not in message:
                return message, seconds

    def _greet(self) -> None:
        client = {"name": "benchmark", "version": "1"}
        greeting = {
            "protocolVersion": PROTOCOL,
            "capabilities": {},
            "clientInfo": client,
        }
        self.request("initialize", greeting)
        self._send({"method": "notifications/initialized"})
        self.tools: list[Json] = self.request("tools/list", {}).result["tools"]
        if not self.tools:
            raise Fault(f"{self.name} listed no tools")

    def _send(self, message: Json) -> float:
        """Gives the time of sending, which leaves out the encoding."""
        line = json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
        sent = time.perf_counter()
        # The read that follows reports a server that has ended, with its log.
        with contextlib.suppress(BrokenPipeError):
            self._input.write(line)
            self._input.flush()
        return sent

    def _read_line(self) -> bytes:
        chunks = [self._unread]
        while b"\n" not in chunks[-1]:
            ready, _, _ = select.select([self._output], [], [], PATIENCE_SECONDS)
            chunk = os.read(self._output.fileno(), 1 << 16) if ready else b""
            if not chunk:
                self._log.seek(0)
                log = self._log.read()[-2000:].decode(errors="replace")
                raise Fault(f"{self.name} gave no answer. Its log ends:\n{log}")
            chunks.append(chunk)
        line, _, self._unread = b"".join(chunks).partition(b"\n")
        return line

    def _stop(self) -> None:
        with contextlib.suppress(BrokenPipeError, subprocess.TimeoutExpired):
            self._input.close()
            self._process.wait(timeout=3)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._output.close()
