// Lets the conformance suite, which cannot send a token, test a server that needs one.
//
//     BOOKWHEEL_TOKEN=… node with-token.mjs http://127.0.0.1:PORT/mcp
//
// Requests pass through with the token added. Where `Host` or `Origin` names this proxy, it is
// made to name the server; any other value reaches the server as it is.

import { createServer, request } from "node:http";
import { pipeline } from "node:stream";

const target = new URL(process.argv[2]);

const proxy = createServer((incoming, outgoing) => {
  const own = `127.0.0.1:${proxy.address().port}`;
  const renamed = new Map([[own, target.host], [`http://${own}`, target.origin]]);
  const headers = incoming.rawHeaders.map((text) => renamed.get(text) ?? text);
  headers.push("Authorization", `Bearer ${process.env.BOOKWHEEL_TOKEN}`);
  const forwarded = request(target, { method: incoming.method, headers }, (answer) => {
    outgoing.writeHead(answer.statusCode, answer.rawHeaders).flushHeaders();
    pipeline(answer, outgoing, () => {});
  });
  pipeline(incoming, forwarded, (error) => error && outgoing.destroy());
});

proxy.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${proxy.address().port}/mcp`));
