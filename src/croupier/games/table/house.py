"""What the house does next at a table, with nobody asking.

After every event, and whenever `wake_ms` comes, call `next_step` until it gives None.
"""

from dataclasses import dataclass

from croupier.games.deck import Deck
from croupier.games.events import Fact
from croupier.games.game import Hand, Sitting
from croupier.games.physical.hand import PhysicalHand
from croupier.games.table import dealing, play, seating
from croupier.games.table.state import Table
from croupier.v1.events_pb2 import (
    PlayerLeft,
    PlayerSat,
    SatOut,
    SettingsChanged,
    StatusChanged,
    TableEvent,
    TablePrivate,
)
from croupier.v1.table_pb2 import (
    TABLE_STATUS_CLOSED,
    TABLE_STATUS_CLOSING,
    TABLE_STATUS_DRAINING,
    TABLE_STATUS_PAUSED,
)


@dataclass(slots=True)
class NeedsDeck:
    """A hand can start. Answer with `play.start_hand` and a new deck."""

    plan: TableEvent


@dataclass(slots=True)
class NeedsRanks:
    """The showdown is due. Answer with `play.show_down` and these hands' ranks."""

    hand: Hand
    cards: list[bytes]


def next_step(table: Table, deck: Deck, now_ms: int) -> Fact | NeedsDeck | NeedsRanks | None:
    """`deck` is that of the hand in play, and is not looked at between hands."""
    has_chores = table.leavers or table.away_since_ms or table.waiting_list
    if has_chores and (chore := _see_to_seats(table, now_ms)):
        return chore
    if table.hand is None:
        return None if table.settings.tournament_id else _between_hands(table, now_ms)
    if table.status == TABLE_STATUS_PAUSED:
        return None
    return _move_hand_on(table, table.hand, deck, now_ms)


def wake_ms(table: Table, now_ms: int) -> int | None:
    """When time alone next gives the house something to do."""
    if table.status == TABLE_STATUS_PAUSED:
        return None
    times = [table.absence_ends_ms(sitting_id) for sitting_id in table.away_since_ms]
    if table.hand is None:
        times.append(table.next_hand_ms)
    else:
        times += [play.deadline_ms(table, sitting) for sitting in table.hand.waiting_for]
        if isinstance(table.hand, PhysicalHand) and table.hand.wait:
            times.append(dealing.alert_ms(table))
    return min((time for time in times if time > now_ms), default=None)


def untimed(table: Table, now_ms: int) -> list[Sitting]:
    """Those whom no clock will ever move: the waiting list, and all who wait for a hand in vain."""
    if table.status == TABLE_STATUS_PAUSED or table.settings.tournament_id:
        return []
    sittings = [table.sittings[sitting_id] for sitting_id in table.waiting_list]
    if table.hand is None and now_ms >= table.next_hand_ms:
        sittings += [sitting for sitting in table.sittings.values() if sitting.ready]
    return sittings


def _move_hand_on(table: Table, hand: Hand, deck: Deck, now_ms: int) -> Fact | NeedsRanks | None:
    if waiting_for := hand.waiting_for:
        in_time = now_ms < table.clock_ends_ms
        for sitting_id in waiting_for:
            sitting = table.sittings[sitting_id]
            if in_time and sitting.ready:
                continue
            if fact := _choose_for(table, hand, sitting, deck, now_ms):
                return fact
        return None
    if isinstance(hand, PhysicalHand) and hand.wait:
        return dealing.alert(table, hand, now_ms)
    cards = deck.cards(hand)
    event = hand.advance(cards)
    if event is None:
        to_rank = hand.hands_to_rank(cards)
        return NeedsRanks(hand, to_rank) if to_rank else play.show_down(table, hand, deck, ())
    if event.HasField("hand_voided"):
        return play.void_hand(table, table.hand_number, deck, event.hand_voided.cause)
    return Fact(event)


def _choose_for(table: Table, hand: Hand, sitting: Sitting, deck: Deck, now_ms: int) -> Fact | None:
    # Whoever is leaving may play on in a hand, but may not enter one.
    gone = sitting.absent or (sitting.leaving and not hand.holds(sitting.id))
    timed_out = now_ms >= play.deadline_ms(table, sitting.id)
    if not (timed_out or gone):
        return None
    private = None
    if hand.hides_time_outs:
        if not timed_out:
            return None
        private = TablePrivate(timed_out=True)
    elif not gone:
        return Fact(TableEvent(sitting=sitting.id, sat_out=SatOut(timed_out=True)))
    action = hand.default_action(sitting.id, deck.cards(hand), timed_out=timed_out)
    return Fact(play.act(table, sitting.id, hand.decision, action).event, private)


def _see_to_seats(table: Table, now_ms: int) -> Fact | None:
    for sitting_id in table.leavers:
        if fact := _cash_out(table, table.sittings[sitting_id]):
            return fact
    if table.status != TABLE_STATUS_PAUSED:
        for sitting_id in table.away_since_ms:
            overdue = now_ms >= table.absence_ends_ms(sitting_id)
            if overdue and (fact := _cash_out(table, table.sittings[sitting_id])):
                return fact
    if not table.waiting_list:
        return None
    first = table.sittings[table.waiting_list[0]]
    if not table.takes_players:
        return _cash_out(table, first)
    if free := seating.free_seats(table):
        sat = PlayerSat(seat=free[0], post_blind=first.post_blind)
        private = TablePrivate(player_id=first.player_id)
        return Fact(TableEvent(sitting=first.id, player_sat=sat), private)
    return None


def _cash_out(table: Table, sitting: Sitting) -> Fact | None:
    if sitting.buy_in_request or table.hand_needs(sitting.id):
        return None
    left = PlayerLeft(cash_out_cents=sitting.stack_cents, moving_to=sitting.moving_to)
    private = TablePrivate(player_id=sitting.player_id, ticket=sitting.ticket)
    return Fact(TableEvent(sitting=sitting.id, player_left=left), private)


def _between_hands(table: Table, now_ms: int) -> Fact | NeedsDeck | None:
    if table.next_settings is not None:
        return Fact(TableEvent(settings_changed=SettingsChanged(settings=table.next_settings)))
    closes = table.status in (TABLE_STATUS_DRAINING, TABLE_STATUS_CLOSING) and not table.sittings
    if table.croupier_id and (closes or not table.settings.cards):
        return dealing.leave_table(table)
    if closes:
        return Fact(TableEvent(status_changed=StatusChanged(status=TABLE_STATUS_CLOSED)))
    if table.status == TABLE_STATUS_CLOSING:
        return next(filter(None, (_cash_out(table, s) for s in table.sittings.values())), None)
    if table.status == TABLE_STATUS_PAUSED or table.frozen or now_ms < table.next_hand_ms:
        return None
    if table.settings.cards and not table.croupier_id:
        return None
    plan = table.game.plan(table.settings, table.seated)
    return None if plan is None else NeedsDeck(plan)
