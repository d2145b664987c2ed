"""Delivers tables' and tournaments' events on NATS. The journal stays the source of truth."""

from croupier.bus.connection import BusOutage
from croupier.bus.jackpots import keep_publishing
from croupier.bus.listening import Published, wake_on, watch, watch_meters, watch_tournaments
from croupier.bus.publisher import Bus, BusError, BusFull, Message, Publisher
from croupier.bus.stream import NatsBus
from croupier.bus.subjects import MARKER_PREFIX, STREAM, TABLE_PREFIX, jackpot_subject, subject_of

__all__ = [
    "MARKER_PREFIX",
    "STREAM",
    "TABLE_PREFIX",
    "Bus",
    "BusError",
    "BusFull",
    "BusOutage",
    "Message",
    "NatsBus",
    "Published",
    "Publisher",
    "jackpot_subject",
    "keep_publishing",
    "subject_of",
    "wake_on",
    "watch",
    "watch_meters",
    "watch_tournaments",
]
