"""The benchmark's resource on the Python SDK: `python_sdk.py [PORT]`."""

import json
import sys

from mcp.server import MCPServer

server = MCPServer("bench", log_level="ERROR")


@server.resource("bench://shelf/{shelf}/item/{item_id}", mime_type="application/json")
async def item(shelf: str, item_id: int) -> str:
    return json.dumps({"item_id": item_id, "shelf": shelf})


if len(sys.argv) > 1:
    server.run("streamable-http", port=int(sys.argv[1]), json_response=True)
else:
    server.run()
