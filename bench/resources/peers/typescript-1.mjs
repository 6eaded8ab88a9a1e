// Version 1 of the TypeScript SDK, which speaks the revisions with sessions: `… [PORT]`.

import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import * as sdk from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { benchServer } from "./item.mjs";

const port = process.argv[2];
if (port) {
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    enableJsonResponse: true,
  });
  await benchServer(sdk).connect(transport);
  createServer((request, response) => transport.handleRequest(request, response)).listen(port, "127.0.0.1");
} else {
  await benchServer(sdk).connect(new StdioServerTransport());
}
