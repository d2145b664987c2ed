"""The house's measures against a player: bans and frozen payouts.

A ban is not a self-exclusion. Each has its own events and refusal, and ending one leaves the other.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from croupier.durations import DAY_MS
from croupier.refusals import CallReason, Refused
from croupier.v1.cage_pb2 import Standing
from croupier.v1.ledger_pb2 import LedgerEvent, PlayStopped, Subject
from croupier_wallet.books.player_limits import MAX_EXCLUSION_DAYS, local_time_text
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.records import Ban, LedgerState
from croupier_wallet.books.state import Books
from croupier_wallet.books.timeline import Term

FACTS = (
    *("player_banned", "ban_lifted", "ban_ended", "ban_reinstated"),
    *("payouts_frozen", "payouts_released"),
)


def ban(player_id: str, days: int, reason: str, books: Books, now_ms: int) -> list[LedgerEvent]:
    books.player(player_id)
    if days > MAX_EXCLUSION_DAYS:
        raise Refused(CallReason.BAD_FIELD, f"the term is at most {MAX_EXCLUSION_DAYS:,} days")
    stopped = PlayStopped(until_ms=now_ms + days * DAY_MS if days else 0)
    return [LedgerEvent(player_id=player_id, reason=reason, player_banned=stopped)]


def lift(player_id: str, reason: str, books: Books, now_ms: int) -> list[LedgerEvent]:
    books.player(player_id)
    if not running(books.floor, player_id, now_ms):
        raise Refused(WalletReason.NOT_BANNED)
    return [LedgerEvent(player_id=player_id, reason=reason, ban_lifted=Subject(id=player_id))]


def freeze_payouts(
    player_id: str, reason: str, approver_id: str, books: Books, now_ms: int
) -> list[LedgerEvent]:
    books.open_player(player_id)
    event = LedgerEvent(player_id=player_id, reason=reason, approver_id=approver_id)
    event.payouts_frozen.id = player_id
    return [event]


def release_payouts(
    player_id: str, reason: str, approver_id: str, books: Books, now_ms: int
) -> list[LedgerEvent]:
    books.player(player_id)
    if player_id not in books.floor.frozen_payouts:
        raise Refused(WalletReason.PAYOUTS_NOT_FROZEN)
    event = LedgerEvent(player_id=player_id, reason=reason, approver_id=approver_id)
    event.payouts_released.id = player_id
    return [event]


def running(floor: LedgerState, player_id: str, now_ms: int) -> Ban | None:
    found = floor.bans.get(player_id)
    if found and found.term.length_ms and now_ms >= floor.timeline.end_of(found.term):
        return None
    return found


def is_announced(floor: LedgerState, player_id: str) -> bool:
    """Whether the control log has the player as banned, so that dealers keep them out."""
    return player_id in floor.bans and floor.bans[player_id].announced


def check_not_banned(floor: LedgerState, player_id: str, now_ms: int) -> None:
    """Refuses a banned player. It leaves the ban's reason out, since the player sees refusals."""
    if found := running(floor, player_id, now_ms):
        until_ms = floor.timeline.end_of(found.term)
        detail = f"until {local_time_text(floor, until_ms) if until_ms else 'it is lifted'}"
        raise Refused(CallReason.PLAYER_BANNED, detail, until_ms=str(until_ms))


def check_not_frozen(floor: LedgerState, player_id: str) -> None:
    if player_id in floor.frozen_payouts:
        raise Refused(WalletReason.PAYOUTS_FROZEN)


def standing(books: Books, player_id: str, now_ms: int) -> Standing:
    floor, player = books.floor, books.player(player_id)
    view = Standing(erased=player.erased)
    if now_ms < (until_ms := floor.timeline.end_of(*player.exclusions)):
        view.excluded_until_ms = until_ms
    if found := running(floor, player_id, now_ms):
        view.banned, view.banned_until_ms = True, floor.timeline.end_of(found.term)
        view.ban_reason, view.banned_by = found.reason, found.actor_id
    if player_id in floor.frozen_payouts:
        view.payouts_frozen, view.freeze_reason = True, floor.frozen_payouts[player_id]
    return view


def is_barred(view: Standing) -> bool:
    return view.banned or view.excluded_until_ms > 0


def changes(floor: LedgerState, now_ms: int) -> Iterator[LedgerEvent]:
    """Ends the bans whose terms are over, and reinstates those that a clock set back revives."""
    for player_id, each in floor.bans.items():
        is_running = running(floor, player_id, now_ms) is not None
        if each.announced and not is_running:
            yield LedgerEvent(player_id=player_id, ban_ended=Subject(id=player_id))
        elif is_running and not each.announced:
            stopped = PlayStopped(until_ms=floor.timeline.end_of(each.term))
            yield LedgerEvent(player_id=player_id, ban_reinstated=stopped)


def evolve(floor: LedgerState, fact: str, event: LedgerEvent, now_ms: int) -> None:
    player_id, timeline = event.player_id, floor.timeline
    match fact:
        case "player_banned":
            until_ms = event.player_banned.until_ms
            term = timeline.term(now_ms, until_ms) if until_ms else Term()
            floor.bans[player_id] = Ban(term, event.reason, event.actor_id)
        case "ban_lifted":
            floor.bans.pop(player_id, None)
        case "ban_ended":
            # Keep a ban that would still run if the clock were set back.
            ended = floor.bans.pop(player_id)
            start_ms, length_ms = ended.term
            if start_ms > timeline.surely_before(timeline.steady(now_ms), length_ms):
                floor.bans[player_id] = replace(ended, announced=False)
        case "ban_reinstated":
            floor.bans[player_id].announced = True
        case "payouts_frozen":
            floor.frozen_payouts[player_id] = event.reason
        case "payouts_released":
            floor.frozen_payouts.pop(player_id, None)


def inherit(floor: LedgerState, player_id: str, erased_ids: Iterable[str]) -> None:
    """Gives an account the ban of the same person's erased one, in case that only seems over."""
    for erased_id in erased_ids:
        if found := floor.bans.get(erased_id):
            floor.bans.setdefault(player_id, replace(found, announced=False))
