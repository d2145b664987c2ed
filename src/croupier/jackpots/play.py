"""The ledger events that follow from play: a hand's claim, and a prize that is rejected."""

from collections.abc import Collection, Mapping

from croupier.games.physical.showdown_check import physical_fault
from croupier.games.registry import game_named
from croupier.jackpots.funds import Funds
from croupier.jackpots.games.registry import jackpot_game, wins_jackpot
from croupier.jackpots.pools import Pools, present_id
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.jackpot_pb2 import JackpotClaim, JackpotMovement, JackpotPrize
from croupier.v1.ledger_pb2 import HeldWin, LedgerEvent
from croupier.v1.table_pb2 import TableSettings


def claim_fault(pools: Pools, claim: JackpotClaim, sittings: Collection[int]) -> str | None:
    """Why a claim cannot be booked, whatever the cards were. `sittings` have bought chips."""
    if (pool := pools.get(claim.jackpot_id)) is None or not pool.game:
        return f"The floor has no jackpot {claim.jackpot_id[:50]!r}"
    game = jackpot_game(pool.settings)
    kinds_fit = all(hit.kind in game.kinds for hit in claim.hits)
    if not (kinds_fit and game.amounts_fit(pool.settings, claim)):
        return f"The claim does not fit the jackpot {claim.jackpot_id}"
    winners = {hit.sitting for hit in claim.hits}
    if len(winners) != len(claim.hits) or not winners.issubset(sittings):
        return "The claim names a sitting twice, or one that had bought no chips"
    return None


def is_borne_out(settings: TableSettings, last_hand: int, event: TableEvent) -> bool:
    """Whether a showdown that is set aside bears out its claim, whatever else is wrong with it."""
    showdown, name = event.showdown, settings.WhichOneof("game")
    if event.hand <= last_hand or name is None or name != showdown.WhichOneof("game"):
        return False
    game = game_named(name)
    return not (physical_fault(settings, showdown) or game.claim_fault(settings, showdown))


def book_claim(
    pools: Pools, table_id: str, hand: int, claim: JackpotClaim, players: Mapping[int, str]
) -> LedgerEvent:
    """The hand's own contribution goes in first, then lesser prizes are paid, then the rest.

    The claim must have no `claim_fault`. `players` is by sitting.
    """
    jackpot_id = present_id(pools, claim.jackpot_id)
    pool, event = pools[jackpot_id], LedgerEvent(table_id=table_id)
    funds, settings = Funds.of(pool.funds), pool.settings
    played = event.jackpot_won if claim.hits else event.jackpot_fed
    played.hand = hand
    played.claim.CopyFrom(claim)
    movement = event.jackpots.add(jackpot_id=jackpot_id)
    game = jackpot_game(settings)
    movement.contributed_cents = funds.contribute(settings, *game.contribution(settings, claim))

    def pay(due: list[JackpotPrize]) -> None:
        for prize in due:
            funds.meter_cents -= prize.amount_cents
            movement.prizes_cents += prize.amount_cents
            played.prizes.append(prize)
            played.held_wins.add(
                table_id=table_id,
                hand=hand,
                sitting=prize.sitting,
                player_id=players[prize.sitting],
                amount_cents=prize.amount_cents,
                jackpot_id=jackpot_id,
            )

    if claim.hits:
        pay(game.lesser_prizes(claim.hits, funds.meter_cents))
        movement.house_cents += funds.top_up(settings)
    if wins_jackpot(claim.hits):
        pay(game.winning_prizes(settings, claim.hits, funds.meter_cents))
        settings = pool.next_settings or settings
        funds.restart(settings)
        movement.house_cents += funds.top_up(settings)
    movement.after.CopyFrom(funds.message())
    return event


def return_prize(pools: Pools, win: HeldWin) -> JackpotMovement:
    """Puts a rejected prize back on the meter. What the house has topped up stays in the pool."""
    jackpot_id = present_id(pools, win.jackpot_id)
    pool = pools[jackpot_id]
    funds = Funds.of(pool.funds)
    funds.add_to_meter(pool.settings, win.amount_cents)
    return JackpotMovement(
        jackpot_id=jackpot_id, prizes_cents=-win.amount_cents, after=funds.message()
    )
