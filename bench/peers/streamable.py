"""The same client over Streamable HTTP, on one connection that is kept open."""

import http.client
import json
import socket
import time

from stdio import PATIENCE_SECONDS, PROTOCOL, Command, Connection, Fault, Json

TOKEN = "the-benchmark-s-own-token"


class HttpConnection(Connection):
    def __init__(self, name: str, command: Command, environment: dict[str, str]) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self._http = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)
        self._headers = {
            "Authorization": f"Bearer {TOKEN}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": PROTOCOL,
        }
        command = [*command, "--http", f"127.0.0.1:{port}"]
        super().__init__(name, command, environment | {"BOOKWHEEL_TOKEN": TOKEN})

    def _greet(self) -> None:
        while self._process.poll() is None:
            try:
                self._http.connect()
            except ConnectionRefusedError:
                time.sleep(0.0005)
            else:
                return super()._greet()
        raise Fault(f"{self.name} ended before it listened")

    def _send(self, message: Json) -> float:
        body = json.dumps({"jsonrpc": "2.0", **message})
        sent = time.perf_counter()
        self._http.request("POST", "/mcp", body, self._headers)
        answer = self._http.getresponse()
        self._unread = answer.read()
        if session := answer.getheader("Mcp-Session-Id"):
            self._headers["Mcp-Session-Id"] = session
        return sent

    def _exchange(self, request: Json) -> tuple[Json, float]:
        sent = self._send(request)
        seconds = time.perf_counter() - sent
        lines = (line.removeprefix(b"data:").strip() for line in self._unread.splitlines())
        return json.loads([line for line in lines if line.startswith(b"{")][-1]), seconds

    def _stop(self) -> None:
        self._http.close()
        self._process.terminate()
        super()._stop()
