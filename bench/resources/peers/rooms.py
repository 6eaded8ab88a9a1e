"""The `rooms` example on the Python SDK, to compare lengths with."""

from datetime import date, time

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ResourceNotFoundError, ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel


class Room(BaseModel):
    seats: int
    floor: int


class Booking(BaseModel):
    room_id: str
    day: date
    start: time
    end: time


server = MCPServer("rooms", version="1.0.0")
rooms = {"attic": Room(seats=4, floor=3), "hall": Room(seats=9, floor=0)}
bookings: list[Booking] = []
READ_ONLY = ToolAnnotations(
    read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)


@server.resource("rooms://catalog", mime_type="application/json")
@server.tool("get_room_catalog", annotations=READ_ONLY)
async def catalog() -> dict[str, Room]:
    """Every room, by its id."""
    return rooms


@server.resource("rooms://{room_id}/day/{day}", mime_type="application/json")
@server.tool("get_room_day", annotations=READ_ONLY)
async def room_day(room_id: str, day: date) -> list[Booking]:
    """One room's bookings for one day."""
    if room_id not in rooms:
        raise ResourceNotFoundError(f"No room `{room_id}`. See rooms://catalog.")
    return [b for b in bookings if b.room_id == room_id and b.day == day]


@server.resource("policy://cancellation", mime_type="text/markdown")
async def cancellation_policy() -> str:
    """When a booking can be cancelled."""
    return "# Cancelling\n\nTell reception **an hour** before the start, or the room is charged.\n"


@server.tool(annotations=ToolAnnotations(destructive_hint=False))
async def book_room(room_id: str, day: date, start: time, end: time, context: Context) -> str:
    """Books a room, unless it is taken for any part of that time."""
    if start >= end:
        raise ToolError("`end` must be after `start`.")
    for old in await room_day(room_id, day):
        if old.start < end and start < old.end:
            raise ToolError(f"Taken from {old.start} to {old.end}. Move it.")
    bookings.append(Booking(room_id=room_id, day=day, start=start, end=end))
    address = f"rooms://{room_id}/day/{day}"
    await context.notify_resource_updated(address)
    return f"Booked. See {address}."


if __name__ == "__main__":
    server.run()
