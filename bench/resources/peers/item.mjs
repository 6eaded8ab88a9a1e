// The benchmark's resource, for either major version of the TypeScript SDK.

export function benchServer({ McpServer, ResourceTemplate }) {
  const server = new McpServer({ name: "bench", version: "1" });
  const mimeType = "application/json";
  const template = new ResourceTemplate("bench://shelf/{shelf}/item/{item_id}", { list: undefined });
  server.registerResource("item", template, { mimeType }, (uri, { shelf, item_id }) => {
    const text = JSON.stringify({ item_id: Number(item_id), shelf: decodeURIComponent(shelf) });
    return { contents: [{ uri: uri.href, mimeType, text }] };
  });
  return server;
}
