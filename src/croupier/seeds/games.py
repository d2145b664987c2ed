"""Each game's part of a table's file: its defaults, and which of its keys hold pay tables."""

from collections.abc import Mapping
from typing import NamedTuple

from croupier.games.grand_prix.pay_table import STANDARD_PAYS, Line, ThreeCardLine
from croupier.v1.grand_prix_pb2 import GrandPrixSettings
from croupier.v1.holdem_pb2 import BETTING_LIMIT_NO_LIMIT, HoldemSettings
from croupier.v1.table_pb2 import TableSettings


class SeedGame(NamedTuple):
    defaults: TableSettings
    # The hands that a pay table has odds for, by the dotted key that may name one.
    pay_table_keys: Mapping[str, type[Line | ThreeCardLine]]


SEED_GAMES = {
    "grand_prix": SeedGame(
        TableSettings(seats=7, grand_prix=GrandPrixSettings(pays=STANDARD_PAYS)),
        {"pays": Line, "three_card_bonus.pays": ThreeCardLine},
    ),
    "holdem": SeedGame(
        TableSettings(seats=6, holdem=HoldemSettings(limit=BETTING_LIMIT_NO_LIMIT, max_raises=3)),
        {},
    ),
}
