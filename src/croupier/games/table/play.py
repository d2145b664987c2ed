"""A hand from its start to its end, whatever the game."""

from collections.abc import Sequence

from croupier.cards.shuffle import commitment
from croupier.games.deck import Deck
from croupier.games.events import Fact
from croupier.games.game import Hand
from croupier.games.reasons import TableReason
from croupier.games.table.state import Table
from croupier.games.versions import NO_SHUFFLE, Versions
from croupier.refusals import Refused
from croupier.v1.action_pb2 import Action
from croupier.v1.events_pb2 import HandVoided, TableEvent, VoidCause
from croupier.v1.table_pb2 import TABLE_STATUS_PAUSED


def start_hand(
    table: Table,
    plan: TableEvent,
    deck: Deck,
    control_position: int = 0,
    versions: Versions | None = None,
) -> Fact:
    """Completes the plan that `house.next_step` gave. Only a replay gives `versions`."""
    plan.hand = table.hand_number + 1
    started = plan.hand_started
    started.settings.CopyFrom(table.settings)
    versions = versions or Versions.newest(table.game)
    # A table never goes back to older rules, so a dealer cannot pick the ones that suit it.
    started.rules_version = max(versions.rules, table.rules_version)
    if table.settings.cards:
        started.shuffle_version = NO_SHUFFLE
    else:
        started.shuffle_version = versions.shuffle
        started.commitment = commitment(deck.secret)
    started.control_position = control_position
    return Fact(plan)


def act(table: Table, sitting_id: int, decision: int, action: Action) -> Fact:
    hand = table.hand
    if hand is None or decision != hand.decision:
        raise Refused(TableReason.DECISION_CLOSED)
    if sitting_id not in hand.waiting_for:
        raise Refused(TableReason.NOT_YOUR_TURN)
    if table.status == TABLE_STATUS_PAUSED:
        raise Refused(TableReason.TABLE_PAUSED)
    event = hand.act(sitting_id, action)
    event.decision = decision
    # As `Fact(event)`, in half the time. Every action comes here.
    return tuple.__new__(Fact, (event, None))


def show_down(table: Table, hand: Hand, deck: Deck, ranks: Sequence[int]) -> Fact:
    event = hand.showdown(deck.cards(hand), ranks)
    if table.timed_out:
        event.showdown.timed_out.extend(table.timed_out)
    if source := table.settings.cards:
        event.showdown.card_source = source
    elif table.game.reveals_secret:
        event.showdown.secret = deck.secret
    return Fact(event)


def void_hand(table: Table, hand_number: int, deck: Deck, cause: VoidCause.ValueType) -> Fact:
    if table.hand is None or hand_number != table.hand_number:
        raise Refused(TableReason.NO_SUCH_HAND)
    secret = deck.secret if reveals_secret(table) else b""
    return Fact(TableEvent(hand_voided=HandVoided(cause=cause, secret=secret)))


def reveals_secret(table: Table) -> bool:
    """A physical hand's secret proves no shuffle. It only opens the cards that a shoe read."""
    return table.game.reveals_secret and not table.settings.cards


def deadline_ms(table: Table, sitting_id: int) -> int:
    return table.clock_ends_ms + table.sittings[sitting_id].time_bank_ms
