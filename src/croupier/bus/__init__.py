"""NATS: delivery of table events, never the truth about them."""

from croupier.bus.connection import Outage
from croupier.bus.listening import Published, wake_on, watch
from croupier.bus.publisher import Bus, BusError, BusFull, Message, Publisher
from croupier.bus.stream import NatsBus
from croupier.bus.subjects import MARKER_PREFIX, STREAM, TABLE_PREFIX

__all__ = [
    "MARKER_PREFIX",
    "STREAM",
    "TABLE_PREFIX",
    "Bus",
    "BusError",
    "BusFull",
    "Message",
    "NatsBus",
    "Outage",
    "Published",
    "Publisher",
    "wake_on",
    "watch",
]
