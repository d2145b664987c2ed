"""python showdowns.py: prints each hand as it ends, as a display board outside the floor would."""

import asyncio
import os
from contextlib import suppress

import nats

from croupier.cards.card import pretty_cards
from croupier.money import format_money
from croupier.v1.events_pb2 import TableEvent


async def follow(url: str) -> None:
    last_versions: dict[str, int] = {}
    async with await nats.connect(url, max_reconnect_attempts=-1) as client:
        showdowns = await client.subscribe("croupier.table.*.showdown")
        # Flush twice, because nats-py's first ping can overtake the subscription.
        await client.flush()
        await client.flush()
        print("Listening", flush=True)
        async for message in showdowns.messages:
            event = TableEvent.FromString(message.data)
            # Skip repeats, since an event may come twice after a fault.
            if event.version > last_versions.get(event.table_id, 0):
                last_versions[event.table_id] = event.version
                print(describe(event), flush=True)


def describe(event: TableEvent) -> str:
    board = pretty_cards(event.showdown.board) or "no board"
    nets = ", ".join(format_money(result.net_cents) for result in event.showdown.results)
    return f"{event.table_id} hand {event.hand}: {board}; nets {nets}"


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        asyncio.run(follow(os.environ["CROUPIER_NATS_URL"]))
