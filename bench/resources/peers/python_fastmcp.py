"""The benchmark's resource on FastMCP: `python_fastmcp.py [PORT]`."""

import json
import sys

from fastmcp import FastMCP

server = FastMCP("bench")


@server.resource("bench://shelf/{shelf}/item/{item_id}", mime_type="application/json")
async def item(shelf: str, item_id: int) -> str:
    return json.dumps({"item_id": item_id, "shelf": shelf})


if len(sys.argv) > 1:
    port = int(sys.argv[1])
    server.run("http", show_banner=False, log_level="ERROR", port=port, json_response=True)
else:
    server.run(show_banner=False, log_level="ERROR")
