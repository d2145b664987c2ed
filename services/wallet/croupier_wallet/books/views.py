"""The books as callers see them."""

from collections.abc import Iterable

from croupier.ledger import accounts
from croupier.ledger.receipts import CASH_KINDS, lost_receipt, receipt_number, replaced_receipt
from croupier.v1.ledger_pb2 import LimitKind, LimitPeriod
from croupier.v1.wallet_pb2 import Balance, GetBooksResponse, GetLimitsResponse, Movement
from croupier_wallet.books import jackpots, player_limits
from croupier_wallet.books.ledger_writer import LedgerRecord
from croupier_wallet.books.state import Books

_SHOWN_ONCE_USED = (accounts.TOURNAMENT_FEES, accounts.OVERLAYS, accounts.JACKPOT_SEEDS)


def balance(books: Books, player_id: str) -> Balance:
    player = books.player(player_id)
    view = Balance(
        player_id=player_id,
        available_cents=player.available_cents,
        held_cents=books.held_cents(player_id),
    )
    for table_id, sittings in player.sittings.items():
        for sitting in sittings:
            cents, frozen = books.chips_cents(table_id, sitting), table_id in books.floor.frozen
            view.chips.add(table_id=table_id, sitting=sitting, amount_cents=cents, frozen=frozen)
            view.at_tables_cents += cents
    view.total_cents = view.available_cents + view.at_tables_cents + view.held_cents
    return view


def movement(outcome: LedgerRecord, *, for_staff: bool = True) -> Movement:
    return fill_movement(Movement(), outcome, for_staff=for_staff)


def fill_movement(view: Movement, outcome: LedgerRecord, *, for_staff: bool = True) -> Movement:
    """Writes into an empty message, which saves a batch from copying each of its receipts."""
    entry, event = outcome
    source, target = event.postings[:]
    cents = target.amount_cents if target.account == entry.stream else source.amount_cents
    after_cents = event.available_cents
    view.number, view.time_ms, view.hash = receipt_number(entry, event), entry.time_ms, entry.hash
    view.player_id, view.kind, view.amount_cents = event.player_id, entry.kind, cents
    view.before_cents, view.after_cents = after_cents - cents, after_cents
    if entry.kind in CASH_KINDS:
        moved = getattr(event, entry.kind)
        view.lost_receipt, view.flagged = moved.lost_receipt, for_staff and moved.flagged
    else:
        view.table_id, view.tournament_id = event.table_id, event.tournament_id
        view.jackpot_id, view.lost_receipt = event.win_approved.jackpot_id, lost_receipt(event)
    if approver_id := event.approver_id:
        view.reverses = event.receipt_reversed.receipt_number
        view.replaces = replaced_receipt(event)
    if for_staff:
        view.actor_id, view.approver_id, view.reason = event.actor_id, approver_id, event.reason
    return view


def mark_reversals(books: Books, player_id: str, movements: Iterable[Movement]) -> None:
    """Shows which of a player's receipts have been reversed since, and clears needless flags."""
    player = books.player(player_id)
    for each in movements:
        each.reversed_by = player.reversed.get(each.number, 0)
        if each.reversed_by or each.number in player.cleared_flags:
            each.flagged = False


def limits(books: Books, player_id: str, now_ms: int) -> GetLimitsResponse:
    player, view = books.player(player_id), GetLimitsResponse()
    timeline = books.floor.timeline
    if now_ms < (until_ms := timeline.end_of(*player.exclusions)):
        view.excluded_until_ms = until_ms
    for kind, by_period in sorted(player.limits.items()):
        for period, limit in sorted(by_period.items()):
            if (most := limit.at(timeline, now_ms)) is None:
                continue
            shown = view.limits.add(
                kind=LimitKind.ValueType(kind),
                period=LimitPeriod.ValueType(period),
                most=most,
                used=player_limits.used(timeline, player, kind, period, now_ms),
            )
            if now_ms < (effective_ms := timeline.end_of(limit.delay)):
                shown.pending.effective_ms = effective_ms
                if limit.next_most is not None:
                    shown.pending.most = limit.next_most
    return view


def totals(books: Books) -> GetBooksResponse:
    floor = books.floor
    balances = floor.balances
    in_tournaments = tournaments_cents(books)
    chips = sum(cents for account, cents in balances.items() if account.startswith(accounts.CHIPS))
    return GetBooksResponse(
        demo=floor.demo,
        shut=floor.restore is not None,
        available_cents=floor.available_cents,
        at_tables_cents=chips + in_tournaments,
        in_tournaments_cents=in_tournaments,
        in_jackpots_cents=jackpots.owed_cents(floor),
        held_cents=sum(balances[account] for account in floor.held_wins),
        accounts=_floor_accounts(balances),
        sum_cents=floor.available_cents + sum(balances.values()),
        players=floor.players,
        hands_settled=floor.hands_settled,
        frozen_tables=len(floor.frozen),
        frozen_cents=frozen_cents(books),
        held_wins=len(floor.held_wins),
    )


def _floor_accounts(balances: dict[str, int]) -> dict[str, int]:
    """The cage's and the house's accounts, with all the places where cash is as one.

    So "cage:cash" is what players paid in less what they were paid, and it gives away the contents
    of no drawer.
    """
    shown = {account: balances.get(account, 0) for account in accounts.FLOOR_ACCOUNTS}
    shown |= {name: balances[name] for name in _SHOWN_ONCE_USED if name in balances}
    variance_cents = balances.get(accounts.VARIANCES, 0)
    cash_cents = sum(cents for account, cents in balances.items() if accounts.is_cash(account))
    shown[accounts.CASH] = cash_cents + variance_cents
    if variance_cents:
        shown |= {"cage:variances": -variance_cents, accounts.VARIANCES: variance_cents}
    return shown


def frozen_cents(books: Books) -> int:
    return sum(
        books.chips_cents(table_id, sitting)
        for table_id in books.floor.frozen
        for sitting in books.seated(table_id)
    )


def tournaments_cents(books: Books) -> int:
    floor = books.floor
    return sum(floor.balances.get(accounts.tournament(each), 0) for each in floor.tournaments)
