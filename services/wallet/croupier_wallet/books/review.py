"""A supervisor's decisions on held wins and frozen tables."""

from collections.abc import Mapping
from dataclasses import asdict

from croupier.games.reasons import TableReason
from croupier.jackpots.play import return_prize
from croupier.ledger import accounts
from croupier.ledger.postings import held_account, postings_of
from croupier.money import MAX_CENTS, format_money
from croupier.refusals import CallReason, Refused
from croupier.v1.ledger_pb2 import CashedOut, FreezeLifted, HeldWin, LedgerEvent
from croupier.v1.review_pb2 import DecideHeldWinRequest, FrozenTable, ReleaseTableRequest
from croupier_wallet.books import jackpots
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.records import Win
from croupier_wallet.books.settlement import counted_cents
from croupier_wallet.books.state import Books


def held_win(win: Win) -> HeldWin:
    return HeldWin(**asdict(win))


def players_at_stake(table_id: str, books: Books) -> list[str]:
    """The record keys of the players who have chips at a table, or a win held from it."""
    wins = books.floor.held_wins.values()
    winners = [win.player_id for win in wins if win.table_id == table_id]
    return [accounts.player(each) for each in (*winners, *books.seated(table_id).values())]


def decide_held_win(
    request: DecideHeldWinRequest, approver_id: str, books: Books, now_ms: int
) -> list[LedgerEvent]:
    asked = HeldWin(
        table_id=request.table_id,
        hand=request.hand,
        sitting=request.sitting,
        jackpot_id=request.jackpot_id,
    )
    win = books.floor.held_wins.get(held_account(asked))
    if win is None or win.jackpot_id != request.jackpot_id:
        raise Refused(WalletReason.NO_SUCH_HELD_WIN)
    event = LedgerEvent(table_id=win.table_id, player_id=win.player_id)
    if request.HasField("approve"):
        event.win_approved.CopyFrom(held_win(win))
    else:
        event.win_rejected.CopyFrom(held_win(win))
        event.approver_id, event.reason = approver_id, request.reject.reason
        if win.jackpot_id:
            event.jackpots.append(return_prize(books.floor.jackpots, event.win_rejected))
    return [event]


def release_table(
    request: ReleaseTableRequest, approver_id: str, books: Books, now_ms: int
) -> list[LedgerEvent]:
    table_id, corrected = request.table_id, request.corrected_cents
    freeze = books.floor.frozen.get(table_id)
    if freeze is None:
        raise Refused(WalletReason.TABLE_NOT_FROZEN)
    players = books.seated(table_id)
    for sitting, cents in corrected.items():
        if sitting not in players:
            raise Refused(TableReason.NO_SUCH_SITTING, str(sitting))
        # Only a player who has left can be corrected: the dealer still counts a seated one's chips.
        if sitting not in freeze.left:
            raise Refused(WalletReason.PLAYER_STILL_SEATED, f"remove sitting {sitting} first")
        if not 0 <= cents <= MAX_CENTS:
            raise Refused(CallReason.BAD_AMOUNT, f"a correction is from 0 to {MAX_CENTS} cents")
    final_cents = _final_cents(books, table_id, corrected)
    for sitting, cents in final_cents.items():
        if not 0 <= cents <= MAX_CENTS:
            detail = f"sitting {sitting} would have {format_money(cents)}, so correct it"
            raise Refused(WalletReason.CORRECTION_NEEDED, detail)
    lifted = _lifting(books, table_id, corrected)
    lifted.approver_id, lifted.reason = approver_id, request.reason
    cash_outs = [
        LedgerEvent(
            table_id=table_id,
            player_id=players[sitting],
            cashed_out=CashedOut(sitting=sitting, amount_cents=final_cents[sitting]),
        )
        for sitting in freeze.left
    ]
    return [lifted, *jackpots.after_release(books, table_id), *cash_outs]


def frozen_table(books: Books, table_id: str) -> FrozenTable:
    freeze = books.floor.frozen[table_id]
    errors_cents = dict(postings_of(_lifting(books, table_id, {}))).get(accounts.ERRORS, 0)
    view = FrozenTable(
        table_id=table_id,
        hand=freeze.hand,
        fault=freeze.fault,
        since_ms=freeze.since_ms,
        events_set_aside=freeze.events,
        shortfall_cents=-errors_cents,
        held_wins=map(held_win, freeze.held_wins),
    )
    for sitting, player_id in books.seated(table_id).items():
        view.sittings.add(
            sitting=sitting,
            player_id=player_id,
            booked_cents=books.chips_cents(table_id, sitting),
            counted_cents=counted_cents(books, table_id, sitting),
            left=sitting in freeze.left,
        )
    return view


def _final_cents(books: Books, table_id: str, corrected: Mapping[int, int]) -> dict[int, int]:
    sittings = books.seated(table_id)
    return {sitting: counted_cents(books, table_id, sitting) for sitting in sittings} | {
        **corrected
    }


def _lifting(books: Books, table_id: str, corrected: Mapping[int, int]) -> LedgerEvent:
    freeze = books.floor.frozen[table_id]
    lifted = FreezeLifted(held_wins=map(held_win, freeze.held_wins))
    for sitting, cents in _final_cents(books, table_id, corrected).items():
        change_cents = cents - books.chips_cents(table_id, sitting)
        if change_cents or sitting in corrected:
            lifted.changes.add(
                sitting=sitting, amount_cents=change_cents, corrected=sitting in corrected
            )
    for account, cents in freeze.house_cents.items():
        lifted.house.add(account=account, amount_cents=cents)
    return LedgerEvent(table_id=table_id, freeze_lifted=lifted)
