"""A tournament's account: checks each event that moves its money, and follows the result.

The wallet does not trust the dealer. It pays only someone who paid in, only what the account holds,
and adds no more than the guarantee. An event that fails a check moves nothing, and the audit names
it. Whether the right player won the right prize is the auditor's to check.
"""

from croupier.ledger import accounts
from croupier.ledger.tournaments import PAYOUT_FACTS, PURCHASE_FACTS
from croupier.money import MAX_CENTS, format_money
from croupier.refusal_message import refusal_of
from croupier.refusals import CallReason, Refused
from croupier.tournaments.reasons import TournamentReason
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.ledger_pb2 import LedgerEvent, Subject
from croupier.v1.tournament_pb2 import TournamentEvent
from croupier_wallet.books import bans, cage, player_limits
from croupier_wallet.books.records import Buyer, LedgerState, PlayerAccount, TournamentAccount
from croupier_wallet.books.rolling_window import LIMIT_WINDOW
from croupier_wallet.books.state import Books


def answer(books: Books, event: TournamentEvent, player_id: str, now_ms: int) -> LedgerEvent:
    """The ledger's one answer to an event of the kind `purse`."""
    answered = LedgerEvent(tournament_id=event.tournament_id)
    account = books.floor.tournaments.get(event.tournament_id)
    if event.HasField("purchase_requested"):
        _answer_purchase(answered, books, event, player_id, now_ms)
    elif fault := _fault(books.floor, account, event, player_id):
        answered.payout_refused.fault = fault
    elif event.HasField("announced"):
        settings = event.announced.settings
        answered.tournament_noted.guarantee_cents = settings.guarantee_cents
    elif event.HasField("paid"):
        money = getattr(answered, PAYOUT_FACTS[event.paid.kind])
        answered.player_id = player_id
        money.entry, money.amount_cents = event.entry, event.paid.amount_cents
    elif event.HasField("overlay_changed"):
        answered.overlay_posted.amount_cents = event.overlay_changed.amount_cents
    else:
        closed, fees_cents = answered.tournament_closed, event.ended.fees_cents
        closed.fees_cents = fees_cents
        closed.unpaid_cents = _balance_cents(books.floor, event.tournament_id) - fees_cents
    return answered


def time_at_play(
    books: Books, tournament_id: str, event: TableEvent, player_id: str
) -> LedgerEvent | None:
    """Notes when a player first gets a tournament's chips, and when they leave its tables."""
    if not books.has_player(player_id):
        return None
    is_playing = tournament_id in books.player(player_id).in_tournaments
    noted = LedgerEvent(tournament_id=tournament_id, player_id=player_id)
    if event.HasField("chips_bought") and not is_playing:
        noted.tournament_joined.CopyFrom(Subject(id=player_id))
    elif event.HasField("player_left") and is_playing and not event.player_left.moving_to:
        noted.tournament_left.CopyFrom(Subject(id=player_id))
    return noted if noted.WhichOneof("fact") else None


def evolve_account(floor: LedgerState, fact: str, event: LedgerEvent) -> None:
    tournament_id = event.tournament_id
    match fact:
        case "tournament_noted":
            guarantee_cents = event.tournament_noted.guarantee_cents
            floor.tournaments[tournament_id] = TournamentAccount(guarantee_cents)
        case "overlay_posted":
            floor.tournaments[tournament_id].overlay_cents += event.overlay_posted.amount_cents
        case "tournament_closed":
            del floor.tournaments[tournament_id]
            floor.balances.pop(accounts.tournament(tournament_id), None)


def evolve_player(
    floor: LedgerState, player: PlayerAccount, fact: str, event: LedgerEvent, steady_ms: int
) -> None:
    timeline, tournament_id = floor.timeline, event.tournament_id
    if fact == "tournament_joined":
        player.begin_playing(steady_ms)
        player.in_tournaments.append(tournament_id)
    elif fact == "tournament_left":
        player.in_tournaments.remove(tournament_id)
        player_limits.count_time_played(timeline, player, steady_ms)
    else:
        cents, buyers = getattr(event, fact).amount_cents, floor.tournaments[tournament_id].buyers
        buyer = buyers.setdefault(event.player_id, Buyer())
        if fact in PURCHASE_FACTS.values():
            buyer.since_ms = buyer.since_ms if buyer.spent_cents else steady_ms
            buyer.spent_cents += cents
            buyer.purchases += 1
            LIMIT_WINDOW.add(player.losses, timeline, steady_ms, cents)
        elif fact == "purchase_refunded":
            buyer.purchases -= 1
            # Take it from the time of the payment, or an old entry's refund would give new room.
            buyer.spent_cents = max(0, buyer.spent_cents - cents)
            LIMIT_WINDOW.add(player.losses, timeline, buyer.since_ms, -cents)
        else:
            LIMIT_WINDOW.add(player.losses, timeline, steady_ms, -cents)


def _answer_purchase(
    answered: LedgerEvent, books: Books, event: TournamentEvent, player_id: str, now_ms: int
) -> None:
    asked, answered.player_id = event.purchase_requested, player_id
    parts = (asked.pool_cents, asked.fee_cents, asked.bounty_cents)
    try:
        if asked.kind not in PURCHASE_FACTS or min(parts) < 0 or sum(parts) > MAX_CENTS:
            raise Refused(CallReason.BAD_AMOUNT)
        if event.tournament_id not in books.floor.tournaments:
            raise Refused(TournamentReason.NO_SUCH_TOURNAMENT)
        cage.check_not_shut(books)
        player = books.open_player(player_id)
        bans.check_not_banned(books.floor, player_id, now_ms)
        player_limits.check_buy_in(books.floor, player, sum(parts), now_ms)
        cage.check_funds(player, sum(parts))
    except Refused as refused:
        answered.purchase_declined.entry = event.entry
        answered.purchase_declined.refusal.CopyFrom(refusal_of(refused))
    else:
        money = getattr(answered, PURCHASE_FACTS[asked.kind])
        money.entry, money.amount_cents = event.entry, sum(parts)


def _fault(
    floor: LedgerState, account: TournamentAccount | None, event: TournamentEvent, player_id: str
) -> str:
    if event.HasField("announced"):
        is_in_range = 0 <= event.announced.settings.guarantee_cents <= MAX_CENTS
        return "" if is_in_range and account is None else "It is announced twice, or wrongly"
    if account is None:
        return "The tournament has no open account"
    held_cents = _balance_cents(floor, event.tournament_id)
    match event.WhichOneof("fact"):
        case "paid":
            if player_id not in account.buyers or event.paid.kind not in PAYOUT_FACTS:
                return f"Entry {event.entry} is paid, and its player had not entered"
            out_cents, least_cents = event.paid.amount_cents, 1
        case "overlay_changed":
            added_cents = account.overlay_cents + event.overlay_changed.amount_cents
            if not 0 <= added_cents <= account.guarantee_cents:
                return "The overlay is not within the guarantee"
            out_cents, least_cents = -event.overlay_changed.amount_cents, -MAX_CENTS
        case "ended":
            out_cents, least_cents = event.ended.fees_cents, 0
        case _:
            return "The event moves no money"
    if not least_cents <= out_cents <= held_cents:
        return f"It takes {format_money(out_cents)}, and the account has {format_money(held_cents)}"
    return ""


def _balance_cents(floor: LedgerState, tournament_id: str) -> int:
    return floor.balances.get(accounts.tournament(tournament_id), 0)
