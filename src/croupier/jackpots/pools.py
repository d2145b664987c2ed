"""The floor's pools, as the fold of the ledger's entries. Only `follow` changes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from croupier.jackpots.funds import Funds
from croupier.jackpots.games.registry import wins_jackpot
from croupier.typed_json import BYTES_AS_HEX
from croupier.v1.jackpot_pb2 import JackpotMeter, JackpotSettings, JackpotTerms, JackpotWin
from croupier.v1.jackpot_service_pb2 import Jackpot
from croupier.v1.ledger_pb2 import LedgerEvent

PLAYED_FACTS = ("jackpot_fed", "jackpot_won")
ORDERED_FACTS = ("jackpot_opened", "jackpot_changed", "jackpot_corrected", "jackpot_retired")
# The facts after which a pool's settings may be new.
TERMS_FACTS = (*ORDERED_FACTS, "jackpot_won")
FACTS = frozenset((*PLAYED_FACTS, *ORDERED_FACTS))

_WINS_KEPT = 10

_settings = lru_cache(maxsize=1_024)(JackpotSettings.FromString)


@dataclass(slots=True)
class Pool:
    """As the `Jackpot` message. Its messages are kept encoded, so that it can be saved as JSON."""

    __pydantic_config__ = BYTES_AS_HEX

    encoded_settings: bytes = b""
    encoded_next_settings: bytes = b""
    funds: Funds = field(default_factory=Funds)
    successor_id: str = ""
    contributed_cents: int = 0
    house_cents: int = 0
    prizes_cents: int = 0
    transferred_cents: int = 0
    correctable_cents: int = 0
    times_won: int = 0
    encoded_wins: list[bytes] = field(default_factory=list)

    @property
    def settings(self) -> JackpotSettings:
        """It is shared, so copy it before changing it."""
        return _settings(self.encoded_settings)

    @property
    def next_settings(self) -> JackpotSettings | None:
        return _settings(self.encoded_next_settings) if self.encoded_next_settings else None

    @property
    def game(self) -> str:
        return self.settings.WhichOneof("game") or ""

    @property
    def wins(self) -> list[JackpotWin]:
        return list(map(JackpotWin.FromString, self.encoded_wins))


Pools = dict[str, Pool]


def present_id(pools: Mapping[str, Pool] | Mapping[str, JackpotTerms], jackpot_id: str) -> str:
    """The id of the jackpot that now has this one's money: its own, unless it is retired."""
    # The bound matters only to an audit of a ledger whose retirements form a circle.
    for _ in pools:
        if jackpot_id not in pools or not pools[jackpot_id].successor_id:
            break
        jackpot_id = pools[jackpot_id].successor_id
    return jackpot_id


def follow(pools: Pools, fact: str, event: LedgerEvent, time_ms: int) -> None:
    """Applies a ledger event that has movements. It takes their figures as they are."""
    for movement in event.jackpots:
        pool = pools.setdefault(movement.jackpot_id, Pool())
        pool.funds = Funds.of(movement.after)
        pool.contributed_cents += movement.contributed_cents
        pool.house_cents += movement.house_cents
        pool.prizes_cents += movement.prizes_cents
        pool.transferred_cents += movement.transferred_cents
        if fact in ORDERED_FACTS:
            pool.correctable_cents += movement.house_cents
    # The first movement is of the pool that the event is about.
    pool = pools[event.jackpots[0].jackpot_id]
    match fact:
        case "jackpot_won":
            _note_win(pool, event, time_ms)
        case "jackpot_opened":
            pool.encoded_settings = event.jackpot_opened.settings.SerializeToString()
        case "jackpot_changed" if event.jackpot_changed.waits:
            pool.encoded_next_settings = event.jackpot_changed.settings.SerializeToString()
        case "jackpot_changed":
            pool.encoded_settings = event.jackpot_changed.settings.SerializeToString()
            pool.encoded_next_settings = b""
        case "jackpot_corrected":
            seed_cents = event.jackpot_corrected.seed_cents
            pool.encoded_settings = _with_seed_at_most(pool.encoded_settings, seed_cents)
            pool.encoded_next_settings = _with_seed_at_most(pool.encoded_next_settings, seed_cents)
        case "jackpot_retired":
            pool.successor_id = event.jackpot_retired.successor_id
            pool.encoded_next_settings, pool.correctable_cents = b"", 0


def terms_of(jackpot_id: str, pool: Pool) -> JackpotTerms:
    return JackpotTerms(
        jackpot_id=jackpot_id, settings=pool.settings, successor_id=pool.successor_id
    )


def meters_of(pools: Pools) -> list[JackpotMeter]:
    """What anyone may see of the jackpots that are not retired, by id."""
    return [
        JackpotMeter(
            jackpot_id=jackpot_id,
            settings=pool.settings,
            meter_cents=pool.funds.meter_cents,
            wins=pool.wins,
        )
        for jackpot_id, pool in sorted(pools.items())
        if not pool.successor_id
    ]


def staff_view(jackpot_id: str, pool: Pool) -> Jackpot:
    return Jackpot(
        jackpot_id=jackpot_id,
        settings=pool.settings,
        next_settings=pool.next_settings,
        funds=pool.funds.message(),
        successor_id=pool.successor_id,
        contributed_cents=pool.contributed_cents,
        house_cents=pool.house_cents,
        prizes_cents=pool.prizes_cents,
        transferred_cents=pool.transferred_cents,
        wins=pool.wins,
        correctable_cents=pool.correctable_cents,
    )


def _note_win(pool: Pool, event: LedgerEvent, time_ms: int) -> None:
    won = event.jackpot_won
    pool.times_won += 1
    pool.correctable_cents = 0
    win = JackpotWin(
        jackpot_id=event.jackpots[0].jackpot_id,
        number=pool.times_won,
        table_id=event.table_id,
        hand=won.hand,
        time_ms=time_ms,
        prizes=won.prizes,
    )
    pool.encoded_wins = [*pool.encoded_wins, win.SerializeToString()][-_WINS_KEPT:]
    if pool.encoded_next_settings and wins_jackpot(won.claim.hits):
        pool.encoded_settings, pool.encoded_next_settings = pool.encoded_next_settings, b""


def _with_seed_at_most(encoded: bytes, seed_cents: int) -> bytes:
    settings = JackpotSettings.FromString(encoded)
    settings.seed_cents = min(settings.seed_cents, seed_cents)
    return settings.SerializeToString()
