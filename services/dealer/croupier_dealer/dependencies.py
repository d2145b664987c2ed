"""All that the dealer needs from outside. A simulator gives it stand-ins."""

import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

from croupier.cards.shuffle import SECRET_BYTES
from croupier.journal import Journal, Writer
from croupier.runtime.control import Control
from croupier.runtime.security.seals import AuditorSeal, DealerSeal
from croupier.runtime.wall_clock import now_ms
from croupier.v1.buy_ins_pb2 import AnswerBuyInsResponse
from croupier.v1.jackpot_pb2 import JackpotMeter
from croupier.v1.journal_pb2 import Citation
from croupier.v1.table_pb2 import TableSettings
from croupier.v1.tournament_pb2 import TournamentSettings
from croupier_dealer.publishing.relay import Relay
from croupier_dealer.storage.snapshots import Snapshots


def _new_secret() -> bytes:
    return secrets.token_bytes(SECRET_BYTES)


@dataclass(frozen=True)
class Dependencies:
    journal: Journal
    connect_writer: Callable[[], AbstractAsyncContextManager[Writer]]
    snapshots: Snapshots
    relay: Relay
    control: Control
    dealer_seal: DealerSeal
    auditor_seal: AuditorSeal
    # These three call other services, and raise `grpc.RpcError` when that fails.
    rank_packed: Callable[[bytes, int], Awaitable[Sequence[int]]]
    answer_buy_ins: Callable[[list[Citation]], Awaitable[Sequence[AnswerBuyInsResponse.Answer]]]
    list_meters: Callable[[], Awaitable[Sequence[JackpotMeter]]]
    seeds: Mapping[str, TableSettings]
    # By series.
    tournament_seeds: Mapping[str, TournamentSettings] = field(default_factory=dict)
    now_ms: Callable[[], int] = now_ms
    new_secret: Callable[[], bytes] = _new_secret
