// Version 2 of the TypeScript SDK, which speaks 2026-07-28: `… [PORT]`.

import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import * as sdk from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { benchServer } from "./item.mjs";

const port = process.argv[2];
const factory = () => benchServer(sdk);
if (port) {
  createServer(toNodeHandler(sdk.createMcpHandler(factory))).listen(port, "127.0.0.1");
} else {
  serveStdio(factory);
}
