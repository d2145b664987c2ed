"""The ledger events for the pit's orders about jackpots. Check settings before passing them."""

from croupier.jackpots.funds import Funds
from croupier.jackpots.games.registry import jackpot_game
from croupier.jackpots.pools import Pool, Pools
from croupier.jackpots.reasons import JackpotReason
from croupier.jackpots.settings import bad_jackpot_setting, check_jackpot_id, lowers_return
from croupier.money import MAX_CENTS, check_amount, format_money
from croupier.refusals import Refused
from croupier.v1.jackpot_pb2 import JackpotSettings
from croupier.v1.ledger_pb2 import (
    JackpotChanged,
    JackpotCorrected,
    JackpotOpened,
    JackpotRetired,
    LedgerEvent,
)

# Retired ones aside. Every dealer reads all their meters each second.
MAX_JACKPOTS = 100


def open_jackpot(
    pools: Pools, jackpot_id: str, settings: JackpotSettings, meter_cents: int = 0
) -> LedgerEvent:
    check_jackpot_id(jackpot_id)
    if jackpot_id in pools:
        raise Refused(JackpotReason.JACKPOT_EXISTS, jackpot_id)
    if sum(not pool.successor_id for pool in pools.values()) >= MAX_JACKPOTS:
        raise Refused(JackpotReason.TOO_MANY_JACKPOTS, f"{MAX_JACKPOTS}, retired ones aside")
    meter_cents = meter_cents or settings.seed_cents
    if not settings.seed_cents <= meter_cents <= MAX_CENTS:
        allowed = (
            f"from the seed, {format_money(settings.seed_cents)}, to {format_money(MAX_CENTS)}"
        )
        raise bad_jackpot_setting("meter_cents", f"must be {allowed}")
    _check_ceiling(settings, meter_cents)
    opened = JackpotOpened(jackpot_id=jackpot_id, settings=settings, meter_cents=meter_cents)
    event = LedgerEvent(jackpot_opened=opened)
    after = Funds(meter_cents).message()
    event.jackpots.add(jackpot_id=jackpot_id, house_cents=meter_cents, after=after)
    return event


def change_jackpot(pools: Pools, jackpot_id: str, settings: JackpotSettings) -> LedgerEvent:
    pool = _open_pool(pools, jackpot_id)
    if settings.WhichOneof("game") != pool.game:
        raise bad_jackpot_setting("game", "cannot change")
    game = jackpot_game(settings)
    for key, value in game.fixed(pool.settings).items():
        if game.fixed(settings)[key] != value:
            cause = "cannot change: open another jackpot, and retire this one into it"
            raise bad_jackpot_setting(key, cause)
    _check_ceiling(settings, pool.funds.meter_cents)
    waits, funds = lowers_return(pool.settings, settings), Funds.of(pool.funds)
    house_cents = 0 if waits else funds.top_up(settings)
    changed = JackpotChanged(jackpot_id=jackpot_id, settings=settings, waits=waits)
    event = LedgerEvent(jackpot_changed=changed)
    event.jackpots.add(jackpot_id=jackpot_id, house_cents=house_cents, after=funds.message())
    return event


def correct_jackpot(
    pools: Pools, jackpot_id: str, seed_cents: int, take_back_cents: int
) -> LedgerEvent:
    """Takes back house money that no prize has been paid from. Players' contributions stay."""
    pool = _open_pool(pools, jackpot_id)
    check_amount(take_back_cents)
    if not 0 <= seed_cents <= pool.settings.seed_cents:
        allowed = f"from 0.00 to {format_money(pool.settings.seed_cents)}"
        raise bad_jackpot_setting("seed_cents", f"must be {allowed} in a correction")
    funds = Funds.of(pool.funds)
    most_cents = min(pool.correctable_cents, funds.meter_cents - seed_cents)
    if take_back_cents > most_cents:
        detail = f"with that seed, at most {format_money(most_cents)}"
        raise Refused(JackpotReason.NOT_THE_HOUSES_MONEY, detail, most_cents=str(most_cents))
    funds.meter_cents -= take_back_cents
    corrected = JackpotCorrected(
        jackpot_id=jackpot_id, seed_cents=seed_cents, take_back_cents=take_back_cents
    )
    event = LedgerEvent(jackpot_corrected=corrected)
    event.jackpots.add(jackpot_id=jackpot_id, house_cents=-take_back_cents, after=funds.message())
    return event


def retire_jackpot(pools: Pools, jackpot_id: str, successor_id: str) -> LedgerEvent:
    pool, successor = _open_pool(pools, jackpot_id), _open_pool(pools, successor_id)
    if pool is successor or pool.game != successor.game:
        raise Refused(JackpotReason.BAD_SUCCESSOR)
    funds, cents = Funds.of(successor.funds), pool.funds.total_cents
    funds.absorb(successor.settings, pool.funds)
    retired = JackpotRetired(jackpot_id=jackpot_id, successor_id=successor_id)
    event = LedgerEvent(jackpot_retired=retired)
    event.jackpots.add(jackpot_id=jackpot_id, transferred_cents=-cents, after=Funds().message())
    event.jackpots.add(jackpot_id=successor_id, transferred_cents=cents, after=funds.message())
    return event


def decide_again(pools: Pools, fact: str, event: LedgerEvent) -> LedgerEvent:
    """What the order behind a recorded event gives with these pools. Raises if they refuse it."""
    order = getattr(event, fact)
    match fact:
        case "jackpot_opened":
            return open_jackpot(pools, order.jackpot_id, order.settings, order.meter_cents)
        case "jackpot_changed":
            return change_jackpot(pools, order.jackpot_id, order.settings)
        case "jackpot_corrected":
            return correct_jackpot(pools, order.jackpot_id, order.seed_cents, order.take_back_cents)
    return retire_jackpot(pools, order.jackpot_id, order.successor_id)


def _open_pool(pools: Pools, jackpot_id: str) -> Pool:
    if (pool := pools.get(jackpot_id)) is None:
        raise Refused(JackpotReason.NO_SUCH_JACKPOT, repr(jackpot_id[:50]))
    if pool.successor_id:
        raise Refused(JackpotReason.JACKPOT_RETIRED, f"{jackpot_id} went into {pool.successor_id}")
    return pool


def _check_ceiling(settings: JackpotSettings, meter_cents: int) -> None:
    if 0 < settings.ceiling_cents < meter_cents:
        detail = f"it is at {format_money(meter_cents)}"
        raise Refused(JackpotReason.CEILING_BELOW_METER, detail, meter_cents=str(meter_cents))
