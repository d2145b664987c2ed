"""The parts of a `TableUpdate`, each encoded by itself.

Encoded protobuf messages merge when joined. So the public part of an update is encoded once, around
the very bytes that the journal holds, and a subscriber's own cards are joined on to it.
"""

from collections.abc import Iterable, Sequence

from croupier.games.deck import Deck
from croupier.games.game import Hand, Option
from croupier.games.table import chips, play
from croupier.games.table.state import Table
from croupier.games.table.view import public_view
from croupier.refusal_message import refusal_of
from croupier.refusals import CallReason, Refused
from croupier.v1.action_pb2 import Turn
from croupier.v1.dealer_pb2 import TableUpdate
from croupier.v1.embedded_pb2 import Embedded, PublicUpdate
from croupier.v1.table_pb2 import TABLE_STATUS_PAUSED
from croupier_dealer.tables.principals import Principals

# A sitting, its player, the hand and the cards.
Dealt = tuple[int, str, int, bytes]

_NO_TURN = Turn()


def embed(messages: Sequence[bytes]) -> bytes:
    """Encodes a message whose repeated field 1 holds these encoded messages."""
    return Embedded(messages=messages).SerializeToString()


def public(table: Table, bodies: Sequence[bytes], now_ms: int) -> bytes:
    # Setting fields is quicker than passing them to a constructor.
    update, hand = PublicUpdate(), table.hand
    update.events.extend(bodies)
    update.table_id, update.version = table.id, table.version
    if hand is not None and table.status != TABLE_STATUS_PAUSED:
        _add_turns(update, table, hand, now_ms)
    return update.SerializeToString()


def _add_turns(update: PublicUpdate, table: Table, hand: Hand, now_ms: int) -> None:
    """Players who decide together mostly have the same time and options, which are then copied."""
    add_turn, last_terms, last_turn = update.turns.add, None, _NO_TURN
    for sitting in hand.waiting_for:
        turn = add_turn()
        terms = deadline_ms, options = play.deadline_ms(table, sitting), hand.options(sitting)
        if terms == last_terms:
            turn.CopyFrom(last_turn)
        else:
            turn.decision = hand.decision
            if deadline_ms > now_ms:
                turn.time_left_ms = deadline_ms - now_ms
            _add_options(turn, options)
            last_terms, last_turn = terms, turn
        turn.sitting = sitting


def _add_options(turn: Turn, options: tuple[Option, ...]) -> None:
    add_legal_action = turn.legal_actions.add
    for kind, min_cents, max_cents, all_in, bet in options:
        legal = add_legal_action()
        legal.kind = kind
        if max_cents:
            legal.min_cents, legal.max_cents, legal.all_in = min_cents, max_cents, all_in
        if bet:
            legal.bet = bet


def view(table: Table) -> bytes:
    return TableUpdate(view=public_view(table)).SerializeToString()


def dealt_to(table: Table, principals: Principals, dealt: Iterable[Dealt]) -> bytes:
    update = TableUpdate()
    for sitting, player_id, hand_number, cards in dealt:
        if principals.sees_cards_of(player_id, table):
            own = update.own.add()
            own.sitting, own.player_id, own.hand, own.cards = sitting, player_id, hand_number, cards
    return update.SerializeToString()


def own_sittings(table: Table, deck: Deck, principals: Principals, now_ms: int) -> bytes:
    update, hand = TableUpdate(), table.hand
    for sitting in table.sittings.values():
        if principals.includes(sitting.player_id):
            own = update.own.add(sitting=sitting.id, player_id=sitting.player_id)
            own.min_buy_in_cents, own.max_buy_in_cents = chips.buy_in_range(table, sitting, now_ms)
            if hand is None or not table.hand_needs(sitting.id):
                continue
            if not principals.sees_cards_of(sitting.player_id, table):
                own.hand_closed.CopyFrom(refusal_of(Refused(CallReason.HAND_PREDATES_RESET)))
            elif hand.holds(sitting.id):
                own.hand, own.cards = table.hand_number, hand.cards(sitting.id, deck.cards(hand))
    return update.SerializeToString()
