"""Uses the server through the official Python client, on both transports and in both eras."""

import asyncio
import base64
import json
import os
import re
import secrets
import sys
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fixture
import httpx2
import mcp_types as types
from fixture import Fixture, expect, expect_in
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client import Transport
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import ResourceUpdated
from mcp.shared.exceptions import MCPDeprecationWarning

WITH_SESSIONS, STATELESS = "2025-11-25", "2026-07-28"
MODES = {WITH_SESSIONS: "legacy", STATELESS: "auto"}
PATIENCE_SECONDS = 20


@dataclass(frozen=True)
class Host:
    client: Client
    folder: Path
    updated: asyncio.Queue[str]

    async def call(self, tool: str, **arguments: object) -> str:
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result
        return text_of(result)

    async def search(self, query: str) -> list[dict[str, Any]]:
        # The client checks the structure against the tool's output schema.
        result = await self.client.call_tool("search_knowledge", {"query": query})
        assert not result.is_error, result
        expect(result.structured_content["pending"], 0)
        hits: list[dict[str, Any]] = result.structured_content["hits"]
        for hit in hits:
            expect_in(hit["uri"], text_of(result))
        return hits

    async def pages_with(self, query: str) -> list[str]:
        return [hit["uri"].partition("#")[0] for hit in await self.search(query)]

    async def read(self, uri: str) -> types.TextResourceContents:
        [content] = (await self.client.read_resource(uri)).contents
        assert isinstance(content, types.TextResourceContents), content
        return content


def text_of(result: types.CallToolResult) -> str:
    [block] = result.content
    assert isinstance(block, types.TextContent), block
    return block.text


async def lists_tools(host: Host) -> None:
    tools = {tool.name: tool for tool in (await host.client.list_tools()).tools}
    expect(fixture.MAIN_TOOLS - tools.keys(), set())
    search, edit = tools["search_knowledge"], tools["edit_document"]
    assert search.output_schema and search.annotations and edit.annotations
    expect(set(search.output_schema["required"]), {"hits", "pending"})
    expect(
        (search.annotations.read_only_hint, edit.annotations.read_only_hint),
        (True, False),
    )


async def searches_then_reads_the_hit(host: Host) -> None:
    [hit] = await host.search(fixture.PARENTAL_QUERY)
    expect((hit["uri"], hit["section"]), (fixture.PARENTAL_URI, "Leave > Parental leave"))
    expect_in("sixteen weeks", hit["snippet"])
    section = await host.call("read_doc_contents", doc_id=hit["uri"])
    expect_in(fixture.PARENTAL_LEAVE, section)
    assert fixture.SICK_DAYS not in section, section


async def gets_mistakes_as_tool_errors(host: Host) -> None:
    mistakes: list[tuple[str, dict[str, object], str]] = [
        ("read_doc_contents", {"doc_id": "notes/leaev.md"}, "notes/leave.md"),
        ("search_knowledge", {"query": "leave", "limit": "4A"}, "limit"),
    ]
    for tool, arguments, hint in mistakes:
        result = await host.client.call_tool(tool, arguments)
        expect(result.is_error, True)
        expect_in(hint, text_of(result))


async def lists_resources(host: Host) -> None:
    listed = {it.uri: it for it in (await host.client.list_resources()).resources}
    documents = {uri for uri in listed if uri.startswith("doc://")}
    expect(documents, {fixture.LEAVE_URI, fixture.CAFE_URI, fixture.PRICES_URI})
    cafe = listed[fixture.CAFE_URI]
    size = len(fixture.CAFE.encode())
    expect((cafe.title, cafe.mime_type, cafe.size), ("Café menu", "text/markdown", size))
    expect(listed["docs://status"].mime_type, "application/json")
    templates = (await host.client.list_resource_templates()).resource_templates
    wanted = {
        "doc://{+doc_id}",
        "docs://outline/{+doc_id}",
        "docs://original/{+doc_id}",
    }
    expect(wanted - {template.uri_template for template in templates}, set())


async def reads_resources(host: Host) -> None:
    cafe = await host.read(fixture.CAFE_URI)
    expect(
        (cafe.uri, cafe.text, cafe.mime_type),
        (fixture.CAFE_URI, fixture.CAFE, "text/markdown"),
    )
    expect((await host.read(fixture.PARENTAL_URI)).text, fixture.PARENTAL_LEAVE)
    ids = json.loads((await host.read("docs://documents")).text)
    expect(sorted(ids), sorted(f"notes/{path}" for path in fixture.FILES))
    [original] = (await host.client.read_resource("docs://original/notes/prices.txt")).contents
    assert isinstance(original, types.BlobResourceContents), original
    expect(base64.b64decode(original.blob), fixture.PRICES)


async def completes(host: Host) -> None:
    template = types.ResourceTemplateReference(uri="doc://{+doc_id}")
    ids = await host.client.complete(template, {"name": "doc_id", "value": "leav"})
    expect(ids.completion.values, ["notes/leave.md"])
    prompt = types.PromptReference(name="summarize_topic")
    topics = await host.client.complete(prompt, {"name": "topic", "value": "ben"})
    expect(topics.completion.values, ["benefits"])


async def gets_the_prompt(host: Host) -> None:
    prompts = {prompt.name: prompt for prompt in (await host.client.list_prompts()).prompts}
    arguments = prompts["summarize_topic"].arguments or []
    expect([(it.name, it.required) for it in arguments], [("topic", True)])
    [message] = (await host.client.get_prompt("summarize_topic", {"topic": "sick days"})).messages
    assert isinstance(message.content, types.TextContent), message
    for part in "sick days", "search_knowledge", "doc://":
        expect_in(part, message.content.text)


async def adds_edits_and_finds(host: Host) -> None:
    answer = await host.call("add_document", title="Parking", content="Bicycles go in the cellar.")
    uri = answer.removeprefix("Created ")
    expect(await host.pages_with("cellar"), [uri])
    diff = await host.call("edit_document", doc_id=uri, old_str="cellar", new_str="courtyard")
    expect_in("+Bicycles go in the courtyard.", diff)
    expect(await host.pages_with("courtyard"), [uri])
    expect(await host.pages_with("cellar"), [])
    file = host.folder / uri.removeprefix("doc://notes/")
    expect_in("Bicycles go in the courtyard.", file.read_text(encoding="utf-8"))


async def hears_of_an_outside_save(host: Host) -> None:
    uri, saved = fixture.LEAVE_URI, fixture.LEAVE.replace("sixteen", "twenty")

    def save() -> None:
        (host.folder / "leave.md").write_text(saved, encoding="utf-8")

    if host.client.protocol_version == STATELESS:
        async with host.client.listen(resource_subscriptions=[uri]) as events:
            save()
            expect(await anext(events), ResourceUpdated(uri))
    else:
        with warnings.catch_warnings(action="ignore", category=MCPDeprecationWarning):
            await host.client.subscribe_resource(uri)
        save()
        expect(await host.updated.get(), uri)
    expect((await host.read(uri)).text, saved)
    expect(await host.pages_with("twenty"), [uri])


# Those that change the folder come last.
CHECKS = [
    lists_tools,
    searches_then_reads_the_hit,
    gets_mistakes_as_tool_errors,
    lists_resources,
    reads_resources,
    completes,
    gets_the_prompt,
    adds_edits_and_finds,
    hears_of_an_outside_save,
]


@asynccontextmanager
async def stdio(served: Fixture) -> AsyncIterator[Transport]:
    program, *arguments = served.command
    yield stdio_client(
        StdioServerParameters(command=program, args=arguments, env=served.environment)
    )


@asynccontextmanager
async def http(served: Fixture) -> AsyncIterator[Transport]:
    token, log = secrets.token_hex(), served.scratch / "server.log"
    with log.open("w") as stderr:
        server = await asyncio.create_subprocess_exec(
            *served.command,
            "--http=127.0.0.1:0",
            env={**os.environ, **served.environment, "BOOKWHEEL_TOKEN": token},
            stderr=stderr,
        )
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not (url := re.search(r"http://127\.0\.0\.1:\d+/mcp", log.read_text())):
                assert server.returncode is None, log.read_text()
                await asyncio.sleep(0.05)
        headers = {"Authorization": f"Bearer {token}"}
        async with httpx2.AsyncClient(headers=headers, timeout=None, trust_env=False) as web:
            yield streamable_http_client(url[0], http_client=web)
    finally:
        if server.returncode is None:
            server.terminate()
        await server.wait()


async def run_checks(transport: Transport, revision: str, folder: Path) -> None:
    updated = asyncio.Queue[str]()

    async def note_updates(message: object) -> None:
        if isinstance(message, types.ResourceUpdatedNotification):
            updated.put_nowait(message.params.uri)

    async with Client(
        transport,
        mode=MODES[revision],
        message_handler=note_updates,
        read_timeout_seconds=PATIENCE_SECONDS,
    ) as client:
        expect(client.protocol_version, revision)
        for check in CHECKS:
            async with asyncio.timeout(PATIENCE_SECONDS):
                await check(Host(client, folder, updated))


async def main(binary: str) -> None:
    for connect in stdio, http:
        for revision in MODES:
            print(f"Python client, {connect.__name__}, {revision}", flush=True)
            with fixture.fixture(binary) as served:
                async with connect(served) as transport:
                    await run_checks(transport, revision, served.folder)
            print(f"  passed {len(CHECKS)} checks")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
