"""A finished hand step by step, with the cards that one person may see. Pure."""

from collections.abc import Iterator, Mapping, Sequence

from croupier.cards.ranking import describe, rank
from croupier.games.deck import Deck
from croupier.games.table.state import Table
from croupier.games.table.view import public_view
from croupier.narration.games import narrator_of
from croupier.narration.record import arithmetic, narrate
from croupier.tournaments.chips import amounts_at
from croupier.v1.auditor_pb2 import CardCorrection, GetHandResponse, HandPlayer, HandStep, VoidOrder
from croupier.v1.events_pb2 import VOID_CAUSE_MISDEAL, TableEvent, TablePrivate
from croupier_auditor.checks.observer import TableEntry
from croupier_auditor.games.registry import game_name, reporting_for
from croupier_auditor.index.hands import hand_row, summary_of


def recall(
    table: Table,
    hand: Sequence[TableEntry],
    secret: bytes,
    player_id: str = "",
    *,
    reveal: bool = False,
    shows: Sequence[TableEvent] = (),
) -> GetHandResponse:
    """Replays a hand on `table`, which must stand just before it.

    It shows the cards that were public, those of `player_id`, or with `reveal` everyone's.
    `shows` are the events in which players showed their cards of it afterwards, by choice.
    """
    seats: dict[int, int] = {}
    steps: list[HandStep] = []
    seen: dict[int, bytes] = {}
    dealt: list[int] = []
    deck, narrator, amounts = Deck(secret), narrator_of(table.settings), amounts_at(table.settings)
    for recorded in hand:
        event = recorded.fact.event
        table.evolve(recorded.fact)
        seats |= {sitting.id: sitting.seat for sitting in table.sittings.values()}
        if recorded.name == "hand_shown":
            # These cards are of the hand before.
            continue
        dealt += event.cards_dealt.sittings
        # A physical card may be corrected or replaced after the deal.
        for sitting in dealt if table.settings.cards else event.cards_dealt.sittings:
            may_see = reveal or table.sittings[sitting].player_id == player_id != ""
            playing = table.hand if may_see else None
            if playing and (own := playing.cards(sitting, deck.cards(playing))):
                seen[sitting] = own
        seen |= _shown_by(event)
        steps.append(_step(table, event, seen, narrate(event, narrator, seats, amounts)))
    # The table has cleared the board by the last step.
    steps[-1].view.board = steps[-1].event.showdown.board or steps[-2].view.board
    after = []
    for event in shows:
        seen[event.sitting] = event.hand_shown.cards
        text = narrate(event, narrator, seats, amounts)
        after.append(HandStep(event=event, view=steps[-1].view, cards=seen, text=text))
    events = [step.event for step in steps]
    cards_by_seat = {seats[sitting]: cards for sitting, cards in seen.items()}
    return GetHandResponse(
        summary=summary_of(hand_row(table, hand), player_id, only_own_id=bool(player_id)),
        players=_players(table, steps, seen, player_id),
        steps=steps + after,
        arithmetic=arithmetic(steps, seats, amounts),
        receipt=reporting_for(game_name(table)).receipt(events, cards_by_seat),
        void_order=None if player_id else _void_order(hand[-1]),
        croupier_id="" if player_id else (hand[0].fact.private or TablePrivate()).croupier_id,
        corrections=() if player_id else _corrections(hand),
    )


def _corrections(hand: Sequence[TableEntry]) -> Iterator[CardCorrection]:
    """No hand is shown by choice at a table with physical cards, so each entry is a step."""
    for step, recorded in enumerate(hand):
        if recorded.name == "card_corrected" and (order := recorded.fact.private):
            yield CardCorrection(step=step, staff_id=order.staff_id, reason=order.reason)


def _void_order(end: TableEntry) -> VoidOrder | None:
    order = end.fact.private
    if not (end.name == "hand_voided" and order and (order.staff_id or _is_misdeal(end))):
        return None
    staff_id = order.staff_id or order.croupier_id
    return VoidOrder(staff_id=staff_id, approver_id=order.approver_id, reason=order.reason)


def _is_misdeal(end: TableEntry) -> bool:
    return end.fact.event.hand_voided.cause == VOID_CAUSE_MISDEAL


def _shown_by(event: TableEvent) -> dict[int, bytes]:
    shown = {each.sitting: each.cards for each in event.hands_shown.hands}
    shown |= {each.sitting: each.cards for each in event.card_corrected.shown}
    return shown | {each.sitting: each.cards for each in event.showdown.results if each.cards}


def _step(table: Table, event: TableEvent, cards: Mapping[int, bytes], text: str) -> HandStep:
    view = public_view(table)
    pot_cents = sum(sitting.staked_cents for sitting in view.sittings)
    return HandStep(event=event, view=view, cards=cards, pot_cents=pot_cents, text=text)


def _players(
    table: Table, steps: Sequence[HandStep], seen: Mapping[int, bytes], asker_id: str
) -> Iterator[HandPlayer]:
    started, last = steps[0].event.hand_started, steps[-1]
    dealt_in = {sitting.sitting for sitting in steps[-2].view.sittings if sitting.in_hand}
    nets = {each.sitting: each.net_cents + each.held_cents for each in last.event.showdown.results}
    for player in table.game.starters(started):
        if player.sitting not in dealt_in:
            continue
        player_id, own = table.sittings[player.sitting].player_id, seen.get(player.sitting, b"")
        cards = own + last.view.board
        # A fouled deck may have dealt one card twice.
        can_rank = own and len(set(cards)) == len(cards) >= 5
        yield HandPlayer(
            sitting=player.sitting,
            seat=player.seat,
            player_id=player_id if asker_id in ("", player_id) else "",
            cards=own,
            description=describe(rank(cards)) if can_rank else "",
            starting_stack_cents=player.stack_cents,
            net_cents=nets.get(player.sitting, 0),
        )
