"""Uses the server through the MCP Inspector's command line, in both protocol eras."""

import json
import os
import subprocess
import sys
from typing import Any

import fixture
from fixture import Fixture, expect

PATIENCE_SECONDS = 60


def inspect(served: Fixture, era: str, method: str, *arguments: str) -> Any:
    # In a config file, the server's flags cannot be taken for the Inspector's.
    program, *flags = served.command
    server = {"command": program, "args": flags, "env": served.environment}
    config = served.scratch / "inspector.json"
    config.write_text(json.dumps({"mcpServers": {"bookwheel": server}}))
    command = [
        "mcp-inspector",
        "--cli",
        "--config",
        str(config),
        "--server",
        "bookwheel",
    ]
    output = subprocess.check_output(
        [*command, "--protocol-era", era, "--method", method, *arguments],
        env={
            **os.environ,
            "HOME": str(served.scratch),
            "MCP_INSPECTOR_SECRET_STORE": "memory",
        },
        timeout=PATIENCE_SECONDS,
    )
    return json.loads(output)


def run_checks(served: Fixture, era: str) -> None:
    tools = inspect(served, era, "tools/list", "--strict")["tools"]
    expect(fixture.MAIN_TOOLS - {tool["name"] for tool in tools}, set())

    [content] = inspect(served, era, "resources/read", "--uri", fixture.CAFE_URI)["contents"]
    expect((content["text"], content["mimeType"]), (fixture.CAFE, "text/markdown"))

    search = (
        "--tool-name",
        "search_knowledge",
        "--tool-arg",
        f"query={fixture.PARENTAL_QUERY}",
    )
    hits = inspect(served, era, "tools/call", *search)["structuredContent"]["hits"]
    expect([hit["uri"] for hit in hits], [fixture.PARENTAL_URI])


def main(binary: str) -> None:
    for era in "legacy", "modern":
        print(f"Inspector, {era}", flush=True)
        with fixture.fixture(binary) as served:
            run_checks(served, era)
        print("  passed")


if __name__ == "__main__":
    main(sys.argv[1])
