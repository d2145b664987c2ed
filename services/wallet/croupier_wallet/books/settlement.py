"""Checks one table event and gives the ledger event that answers it.

The wallet does not trust the dealer. A showdown or cash-out that fails a check is set aside, which
moves no money and freezes its table.
"""

from contextlib import suppress
from functools import lru_cache

from croupier.games.physical.showdown_check import physical_fault
from croupier.games.reasons import TableReason
from croupier.games.registry import UnknownGame, game_named, game_of
from croupier.jackpots.play import claim_fault, is_borne_out
from croupier.ledger import accounts
from croupier.ledger.postings import Postings, house_account, showdown_postings, total
from croupier.money import MAX_CENTS, check_amount, format_money
from croupier.refusal_message import refusal_of
from croupier.refusals import Refused
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.ledger_pb2 import (
    BuyInDeclined,
    BuyInGranted,
    CashedOut,
    EventSetAside,
    HeldWin,
    LedgerEvent,
)
from croupier.v1.table_pb2 import TableSettings
from croupier_wallet.books import bans, cage, player_limits
from croupier_wallet.books.records import TableAccount
from croupier_wallet.books.state import Books

_settings = lru_cache(maxsize=20_000)(TableSettings.FromString)


def answer_buy_in(
    books: Books, table_id: str, event: TableEvent, player_id: str, now_ms: int
) -> LedgerEvent:
    sitting, cents = event.sitting, event.buy_in_requested.amount_cents
    try:
        _check_buy_in(books, table_id, sitting, player_id, cents, now_ms)
    except Refused as refused:
        declined = BuyInDeclined(sitting=sitting, amount_cents=cents, refusal=refusal_of(refused))
        return LedgerEvent(player_id=player_id, buy_in_declined=declined)
    granted = BuyInGranted(sitting=sitting, amount_cents=cents)
    return LedgerEvent(player_id=player_id, buy_in_granted=granted)


def settle_hand(books: Books, table_id: str, event: TableEvent) -> tuple[LedgerEvent, Postings]:
    """Settles a showdown, or sets it aside if it fails a check or its table is frozen."""
    hand, showdown = event.hand, event.showdown
    table = books.table(table_id) or TableAccount()
    if table_id in books.floor.frozen:
        return _hand_set_aside(books, table_id, table, event, ""), []
    if fault := _hand_fault(table, hand, showdown):
        return _hand_set_aside(books, table_id, table, event, fault), []
    has_claim = showdown.HasField("jackpot")
    if has_claim and (fault := claim_fault(books.floor.jackpots, showdown.jackpot, table.players)):
        return _hand_set_aside(books, table_id, table, event, fault), []
    postings = showdown_postings(table_id, hand, showdown)
    if fault := _posting_fault(books, postings):
        return _hand_set_aside(books, table_id, table, event, fault), []
    settled = LedgerEvent()
    settled.hand_settled.hand = hand
    if has_claim:
        settled.hand_settled.jackpot.CopyFrom(showdown.jackpot)
    if game_of(showdown).holds_wins:
        settled.hand_settled.held_wins.extend(_held_wins(table_id, table, event))
    return settled, postings


def cash_out(books: Books, table_id: str, event: TableEvent, player_id: str) -> LedgerEvent | None:
    """Pays a leaving player, or sets the event aside. None if the sitting never had chips."""
    sitting, cents = event.sitting, event.player_left.cash_out_cents
    table = books.table(table_id) or TableAccount()
    buyer_id, freeze = table.players.get(sitting), books.floor.frozen.get(table_id)
    if buyer_id is None and not cents:
        return None
    if buyer_id is None:
        fault = f"Sitting {sitting} left with {format_money(cents)}, and had bought no chips"
    elif buyer_id != player_id:
        fault = f"Sitting {sitting} was cashed out to someone who did not buy its chips"
    elif cents != (booked_cents := books.chips_cents(table_id, sitting)):
        amounts = f"{format_money(cents)}, and had {format_money(booked_cents)}"
        fault = f"Sitting {sitting} left with {amounts}"
    elif not freeze:
        cashed_out = CashedOut(sitting=sitting, amount_cents=cents)
        return LedgerEvent(player_id=player_id, cashed_out=cashed_out)
    aside = EventSetAside(hand=table.last_hand, fault="" if freeze else fault)
    if buyer_id and not (freeze and sitting in freeze.left):
        aside.counts.add(sitting=sitting, chips_cents=_bounded(cents), left=True)
    return LedgerEvent(event_set_aside=aside)


def counted_cents(books: Books, table_id: str, sitting: int) -> int:
    """A sitting's chips by the table's own count. At a frozen table the ledger's may differ."""
    freeze = books.floor.frozen.get(table_id)
    if freeze and sitting in freeze.counted_cents:
        return freeze.counted_cents[sitting]
    return books.chips_cents(table_id, sitting)


def _check_buy_in(
    books: Books, table_id: str, sitting: int, player_id: str, cents: int, now_ms: int
) -> None:
    check_amount(cents)
    cage.check_not_shut(books)
    player, table = books.open_player(player_id), books.table(table_id)
    if table is None or table.players.get(sitting, player_id) != player_id:
        raise Refused(TableReason.NO_SUCH_SITTING)
    if table_id in books.floor.frozen:
        raise Refused(TableReason.TABLE_FROZEN)
    bans.check_not_banned(books.floor, player_id, now_ms)
    player_limits.check_buy_in(books.floor, player, cents, now_ms)
    cage.check_funds(player, cents)


def _hand_fault(table: TableAccount, hand: int, showdown: Showdown) -> str | None:
    if hand <= table.last_hand:
        return f"Hand {hand} ended after hand {table.last_hand} had"
    settings = _settings(table.settings)
    name = settings.WhichOneof("game")
    if name is None or name != showdown.WhichOneof("game"):
        return "The showdown is not of the table's game"
    game = game_named(name)
    # A held win needs an owner, and only a buy-in tells the wallet whose a sitting is.
    if game.holds_wins and (
        strangers := {result.sitting for result in showdown.results} - table.players.keys()
    ):
        return f"Sitting {min(strangers)} played, and had bought no chips"
    return physical_fault(settings, showdown) or game.showdown_fault(settings, showdown)


def _posting_fault(books: Books, postings: Postings) -> str | None:
    balances = books.floor.balances
    if sum_cents := total(postings):
        return f"The hand is out of balance by {format_money(sum_cents)}"
    if len(dict(postings)) != len(postings):
        return "A sitting has two results"
    for account, cents in postings:
        if account.startswith(accounts.CHIPS):
            if account not in balances:
                return f"Sitting {_sitting(account)} played, and had bought no chips"
            if balances[account] + cents < 0:
                amounts = f"{format_money(-cents)}, and had {format_money(balances[account])}"
                return f"Sitting {_sitting(account)} lost {amounts}"
    return None


def _sitting(chips_account: str) -> str:
    return chips_account.rpartition(":")[2]


def _hand_set_aside(
    books: Books, table_id: str, table: TableAccount, event: TableEvent, fault: str
) -> LedgerEvent:
    showdown = event.showdown
    aside = EventSetAside(
        hand=event.hand, fault=fault, held_wins=_held_wins(table_id, table, event)
    )
    # With no known game, the house's part has no account. The release then posts it to the errors
    # account, with whatever else does not add up.
    with suppress(UnknownGame):
        aside.house.account = house_account(showdown)
        aside.house.amount_cents = _bounded(showdown.house_cents)
    fits = not claim_fault(books.floor.jackpots, showdown.jackpot, table.players)
    if fits and is_borne_out(_settings(table.settings), table.last_hand, event):
        aside.jackpot.CopyFrom(showdown.jackpot)
    counts: dict[int, int] = {}
    for result in showdown.results:
        if (sitting := result.sitting) in table.players:
            before_cents = counts.get(sitting, counted_cents(books, table_id, sitting))
            counts[sitting] = _bounded(before_cents + result.net_cents)
    for sitting, cents in counts.items():
        aside.counts.add(sitting=sitting, chips_cents=cents)
    return LedgerEvent(event_set_aside=aside)


def _held_wins(table_id: str, table: TableAccount, event: TableEvent) -> list[HeldWin]:
    return [
        HeldWin(
            table_id=table_id,
            hand=event.hand,
            sitting=result.sitting,
            player_id=table.players[result.sitting],
            amount_cents=_bounded(result.held_cents),
        )
        for result in event.showdown.results
        if result.held_cents > 0 and result.sitting in table.players
    ]


def _bounded(cents: int) -> int:
    """Clamps an unchecked amount from a table to 1,000 times `MAX_CENTS`, either way.

    Sums of such amounts then fit in 64 bits. A clamped count is still out of range, so
    `review.release_table` asks for its correction.
    """
    return max(-1_000 * MAX_CENTS, min(cents, 1_000 * MAX_CENTS))
